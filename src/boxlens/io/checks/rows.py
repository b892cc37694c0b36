"""Faults of whole files: appended copies, the column and the scale of the scores, and nothing left to judge."""

from collections.abc import Iterator

import numpy as np

from boxlens.core.arrays import Floats
from boxlens.core.notices import Fix, Question, Repair
from boxlens.core.wording import number_of
from boxlens.io.checks.interpretation import ROLES, Interpretation
from boxlens.io.checks.notation import inverted_and_outside
from boxlens.io.pairing.repeats import appended_rows


def check_appended(reading: Interpretation) -> Iterator[Repair]:
    for role in ROLES:
        raw, source = reading.raw[role], reading.sources[role]
        if source.arrays is not None or "drop-appended" in source.fixes or not _may_be_doubled(raw.numbers):
            continue
        copies = int(appended_rows(raw).sum())
        # One box twice is what a duplicate looks like, so it takes more than that, and in most of the files.
        if copies >= max(2, len(raw) / 3) and len(raw) - copies >= 2:
            evidence = f"{source.shown}: each file holds its rows more than once, as a run that appends leaves it."
            done = f"One copy was read, and {number_of(copies, 'row')} left out"
            yield Repair(evidence, Fix("Read one copy", (role,), "drop-appended"), done)


def _may_be_doubled(numbers: Floats) -> bool:
    """A quick test, since the exact one goes file by file."""
    with np.errstate(over="ignore", invalid="ignore"):
        digests = np.sort(numbers[:, 0] + np.pi * numbers[:, 3])
    return bool((digests[1:] == digests[:-1]).sum() >= len(digests) / 3 > 0)


def check_score_column(reading: Interpretation) -> Iterator[Repair]:
    """A table with no column called score, and just one that holds numbers from 0 to 1."""
    found = [
        (notice, notice.fix)
        for notice in reading.raw["pred"].notices
        if notice.fix and notice.fix.option == "columns" and _are_shares(reading.with_fix(notice.fix).raw["pred"].score)
    ]
    if len(found) == 1:
        yield Repair(found[0][0].text, found[0][1], "It was read as the score")


def _are_shares(score: Floats) -> bool:
    return bool(((score >= 0) & (score <= 1)).all())


def check_percent(reading: Interpretation) -> Iterator[Repair]:
    score = reading.data.pred.score
    # Margins and logits also pass 1, but they do not run up to tens.
    if len(score) and score.min() >= 0 and 10 < score.max() <= 100 and not reading.data.scores_were_percent:
        evidence = f"The scores run from {score.min():g} to {score.max():g}, as percentages do."
        yield Repair(evidence, Fix("Divide them by 100", ("pred",), "percent"), "They were divided by 100")


def check_outside(reading: Interpretation) -> Iterator[Question]:
    """Even a bad detector keeps to the image, so these are in another scale, though no known one explains them."""
    for role in ROLES:
        outside, source = inverted_and_outside(reading, role, 0.5)[1], reading.sources[role]
        if outside.sum() >= max(3, len(outside) / 2):
            first = reading.raw[role].place(int(reading.boxes(role).row[outside].min()))
            evidence = (
                f"{int(outside.sum()):,} of the {len(outside):,} boxes of the {source.noun} lie outside their image, "
                f"the first at {first}. They may be in another unit, or made on images of another size "
                f"({source.flag('fix')} resized=WxH)."
            )
            in_pixels = Fix("Read them as pixels", (role,), "pixels")
            fits = reading.raw[role].fractions and not inverted_and_outside(reading.with_fix(in_pixels), role)[1].any()
            yield Question(evidence, (role,), (in_pixels,) if fits else ())


def check_objects_left(reading: Interpretation) -> Iterator[Question]:
    """Flags that a program passes in arrays are meant. Those in a file may be its exporter's habit."""
    data, source = reading.data, reading.sources["gt"]
    if source.arrays is not None or not len(reading.raw["gt"]) or not len(data.pred) or not data.gt.ignored.all():
        return
    if len(data.gt):
        evidence = f"{source.shown}: every label is marked as a crowd, as difficult or as ignored."
        as_objects = (Fix("Read the crowds as objects", ("gt",), "crowds-as-objects"),) * bool(data.gt.crowd.any())
        yield Question(f"{evidence} That leaves nothing to judge.", ("gt",), as_objects)
    elif not np.isfinite(reading.raw["gt"].numbers).all(axis=1).any():
        yield Question(f"{source.shown}: none of its boxes can be read, which leaves nothing to judge.", ("gt",))
