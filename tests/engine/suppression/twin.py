"""Suppression as the papers write it: one box at a time, in plain Python."""

import math


def overlap(a, b, method):
    one = 1 if method.startswith("soft") else 0
    width, height = (max(0, min(a[i + 2], b[i + 2]) - max(a[i], b[i]) + one) for i in (0, 1))
    areas = [max(0, box[2] - box[0] + one) * max(0, box[3] - box[1] + one) for box in (a, b)]
    whole = min(areas) if method == "containment" else sum(areas) - width * height
    share = width * height / whole if whole else 0
    if method != "diou" or not share:
        return share
    apart = sum(((a[i] + a[i + 2] - b[i] - b[i + 2]) / 2) ** 2 for i in (0, 1))
    return share - apart / sum((max(a[i + 2], b[i + 2]) - min(a[i], b[i])) ** 2 for i in (0, 1))


def suppress(pred, method, threshold, agnostic):
    """The final score of each kept box, and the suppressor of each other one."""
    boxes, scores = pred.xyxy.tolist(), pred.score.tolist()
    waiting = sorted(range(len(boxes)), key=lambda row: -scores[row])
    kept, by, worst = {}, {}, {}
    while waiting:
        best = max(waiting, key=scores.__getitem__)
        waiting.remove(best)
        kept[best] = scores[best]
        for row in list(waiting):
            if pred.image[row] != pred.image[best] or (
                not agnostic and pred.class_index[row] != pred.class_index[best]
            ):
                continue
            amount = overlap(boxes[best], boxes[row], method)
            if amount <= (0 if method == "soft-gaussian" else threshold):
                continue
            worst[row] = max(worst.get(row, (0, 0)), (amount, best))
            scores[row] *= {"soft-linear": 1 - amount, "soft-gaussian": math.exp(-(amount**2) / threshold)}.get(
                method, 0
            )
            if scores[row] < 0.001:
                waiting.remove(row)
                by[row] = worst[row][1]
    return kept, by
