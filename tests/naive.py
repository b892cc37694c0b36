"""The matching rules and the reasons, written as plainly as possible, to check the fast ones against."""


def overlap(data, p, g, plus_one):
    (a1, b1, a2, b2), (c1, d1, c2, d2) = data.pred.xyxy[p].tolist(), data.gt.xyxy[g].tolist()
    if data.pred.image[p] != data.gt.image[g]:
        return 0.0
    common = max(0, min(a2, c2) - max(a1, c1) + plus_one) * max(0, min(b2, d2) - max(b1, d1) + plus_one)
    own, other = (a2 - a1 + plus_one) * (b2 - b1 + plus_one), (c2 - c1 + plus_one) * (d2 - d1 + plus_one)
    return common / (own if data.gt.crowd[g] else own + other - common) if common else 0.0


def match(data, protocol, threshold, conf):
    """For each prediction that has one, the object that it took or that absorbed it."""
    rule, gt, pred = protocol.rule, data.gt, data.pred

    def best(p, objects):
        scored = [
            (overlap(data, p, g, protocol.plus_one), g) for g in objects if gt.class_index[g] == pred.class_index[p]
        ]
        scored = [(iou, g) for iou, g in scored if iou >= threshold]
        return max(scored, key=lambda pair: (pair[0], pair[1] if rule.last_on_ties else -pair[1]), default=(0, None))

    everything = range(len(gt))
    singles = [g for g in everything if not gt.crowd[g]]
    order = sorted((p for p in range(len(pred)) if pred.score[p] >= conf), key=lambda p: -pred.score[p])
    if rule.priority == "file":
        order.sort()
    elif rule.priority == "iou":
        order.sort(key=lambda p: -best(p, singles)[0])
    found, taken = {}, set()
    for p in order:
        if rule.second_choice:
            choice = best(p, [g for g in everything if not gt.ignored[g] and g not in taken])[1]
            spare = [g for g in everything if gt.ignored[g]]
        else:
            choice = best(p, singles)[1]
            spare = [g for g in everything if gt.crowd[g] or (g == choice and gt.difficult[g])]
        if choice is not None and choice not in taken and not gt.ignored[choice]:
            taken.add(choice)
        else:
            choice = best(p, spare)[1]
        if choice is not None:
            found[p] = choice
    return found


def false_positive_reason(data, p, protocol, threshold):
    def best(same):
        objects = [g for g in range(len(data.gt)) if (data.gt.class_index[g] == data.pred.class_index[p]) == same]
        return max((overlap(data, p, g, protocol.plus_one) for g in objects if not data.gt.crowd[g]), default=0)

    tests = {
        "duplicate": best(True) >= threshold,
        "wrong_class": best(False) >= threshold,
        "loose": best(True) >= 0.1,
        "loose_wrong_class": best(False) >= 0.1,
        "background": True,
    }
    return next(reason for reason, holds in tests.items() if holds)
