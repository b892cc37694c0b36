"""How often "Who is at fault?" names what a service really did. A number as argument sets the first seed.

Services are imitated on real raw candidates, with a plain loop for NMS that shares no code with boxlens.
"""

import sys
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

import boxlens
from boxlens.features.duplicates.fault.service import infer_service
from boxlens.features.duplicates.fault.tracing import trace_returned

SAMPLES = Path(__file__).parent.parent / "sample_images"
RUNS = ("raw-candidates.csv", "detr-first-layer.csv", "detr-final.csv")
CAUSES = ("nms", "no-nms", "by-tile", "wrong-notation")
# Other post-processing, for which boxlens has no name. The right answer is "unknown".
DECOYS = ("soft-nms", "threshold-by-class", "random-loss")
MISREADINGS = {
    ("xyxy", "ltwh"): lambda x1, y1, x2, y2: (x1, y1, x1 + x2, y1 + y2),
    ("ltwh", "xyxy"): lambda x1, y1, x2, y2: (x1, y1, x2 - x1, y2 - y1),
    ("cxcywh", "xyxy"): lambda x1, y1, x2, y2: ((x1 + x2) / 2, (y1 + y2) / 2, x2 - x1, y2 - y1),
    ("cxcywh", "ltwh"): lambda x1, y1, x2, y2: ((x1 + x2) / 2, (y1 + y2) / 2, 1.5 * x2 - x1 / 2, 1.5 * y2 - y1 / 2),
}


@dataclass(frozen=True)
class Imitation:
    cause: str
    threshold: float = 0.5
    agnostic: bool = False
    conf: float = -np.inf
    cap: int | None = None
    rounding: str | None = None
    """Whether coordinates become whole numbers "before" or "after" NMS. Scores then get two decimals."""
    notation: tuple[str, str] = ("xyxy", "ltwh")
    tile: int = 256
    fast: bool = False
    seed: int = 0


def drawn(cause, pred, seed):
    rng = np.random.default_rng(seed)

    def one_of(*options):
        return options[rng.integers(len(options))]

    return Imitation(
        cause,
        one_of(0.3, 0.4, 0.45, 0.5, 0.6, 0.7, 0.8),
        one_of(False, True),
        one_of(-np.inf, round(float(np.quantile(pred.score, rng.uniform(0.1, 0.5))), 2)),
        one_of(None, None, 10, 20),
        one_of(None, None, "after", "before"),
        one_of(*MISREADINGS),
        one_of(128, 256, 320),
        cause == "nms" and one_of(False, False, False, True),
        seed,
    )


def ious(boxes):
    low, high = np.maximum(boxes[:, None, :2], boxes[:, :2]), np.minimum(boxes[:, None, 2:], boxes[:, 2:])
    common, area = (high - low).clip(0).prod(axis=2), (boxes[:, 2:] - boxes[:, :2]).clip(0).prod(axis=1)
    return common / np.maximum(area[:, None] + area - common, 1e-9)


def kept_of_image(boxes, classes, service):
    """`boxes` are in order of falling score. Returns the kept positions, and a factor for each score."""
    measured = boxes.round() if service.rounding == "before" else boxes
    if service.cause == "wrong-notation":
        measured = np.transpose(MISREADINGS[service.notation](*measured.T))
    overlaps = ious(measured) * (service.agnostic | (classes[:, None] == classes))
    if service.cause == "by-tile":
        tiles = (boxes[:, :2] + boxes[:, 2:]) / 2 // service.tile
        overlaps *= (tiles[:, None] == tiles).all(axis=2)
    threshold = service.threshold + (classes[:, None] % 2) * 0.15 * (service.cause == "threshold-by-class")
    acts, kept = (overlaps > threshold) & (service.cause != "no-nms"), []
    if service.cause == "soft-nms":
        return list(range(len(boxes)))[: service.cap], (1 - np.tril(overlaps * acts, -1)).prod(axis=1)
    for box in range(len(boxes)):
        if not acts[box, range(box) if service.fast else kept].any():
            kept.append(box)
    if service.cause == "random-loss":
        rng = np.random.default_rng(service.seed)
        kept = [box for box in kept if rng.random() > 0.2]
    return kept[: service.cap], np.ones(len(boxes))


def served_by(data, service):
    pred, rows, scores = data.pred, [], []
    for image in np.unique(pred.image):
        own = np.flatnonzero((pred.image == image) & (pred.score >= service.conf))
        own = own[np.argsort(-pred.score[own], kind="stable")]
        kept, factor = kept_of_image(pred.xyxy[own], pred.class_index[own], service)
        rows += own[kept].tolist()
        scores += (pred.score[own] * factor)[kept].tolist()
    out = replace(pred[np.array(rows, np.intp)], score=np.array(scores))
    if service.rounding:
        xyxy = out.xyxy.round()
        out = replace(out, xyxy=xyxy, area=(xyxy[:, 2:] - xyxy[:, :2]).prod(axis=1), score=out.score.round(2))
    return replace(data, pred=out)


def outcome(data, service):
    """Right means the cause, and with it the threshold, class mode, notation, cut and cap, as far as any is stated."""
    served = served_by(data, service)

    def same_as(cause, **changes):
        other = served_by(data, replace(service, cause=cause, **changes)).pred
        return np.array_equal(other.row, served.pred.row) and np.array_equal(other.score, served.pred.score)

    found = infer_service(data.pred, trace_returned(data, served))
    if found.cause == "unknown":
        return "unknown"
    # A fault that changes no box cannot be seen, and does no harm.
    holds = [found.cause == service.cause or (found.cause in ("nms", "no-nms") and same_as(found.cause))]
    if found.cause in ("nms", "wrong-notation"):
        modes = [fit for fit in found.fits if fit.agnostic == service.agnostic]
        holds.append(any(fit.low <= service.threshold <= fit.high for fit in modes))
        names = [(each.method.name, each.fast, each.notation) for each in found.variants]
        fast = service.fast and not same_as("nms", fast=False)
        holds.append(("greedy", fast, service.notation if found.cause == "wrong-notation" else None) in names)
    conf_holds = not found.conf or found.conf[0] < service.conf <= found.conf[1]
    cap_holds = found.cap in (None, service.cap)
    holds.append(conf_holds or cap_holds if found.conf_or_cap else conf_holds and cap_holds)
    return "right" if all(holds) else "wrong"


def main(first_seed=1000, draws=100):
    tally = defaultdict(Counter)
    for name in RUNS:
        data = boxlens.load(SAMPLES / "labels.json", SAMPLES / name)
        for cause in (*CAUSES, *DECOYS):
            for seed in range(int(first_seed), int(first_seed) + draws):
                tally[cause][outcome(data, drawn(cause, data.pred, seed))] += 1
    tally["all four causes"] = sum((tally[cause] for cause in CAUSES), Counter())
    for cause, counts in tally.items():
        print(
            f"{cause}: "
            + ", ".join(f"{counts[key] / counts.total():.0%} {key}" for key in ("right", "unknown", "wrong"))
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
