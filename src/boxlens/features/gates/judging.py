"""Which gates are missed. One that cannot be judged is an error, and never passes."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from typing import TYPE_CHECKING

from boxlens.core.conditions import Conditions
from boxlens.core.errors import InputError
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.metrics.average_precision import class_aps, mean_of_known
from boxlens.engine.metrics.breakdown import ERROR_KEYS, by_class, errors_by_class
from boxlens.engine.metrics.counts import Counts, count
from boxlens.engine.metrics.methods import figure
from boxlens.engine.metrics.official import definitions, gate_name
from boxlens.features.gates.parsing import COUNTS, Gate

if TYPE_CHECKING:
    from boxlens.features.comparison.differences import Differences

# So that 0.5999999999999999 reaches 0.6, and a drop from 0.8 to 0.7 is not more than 0.1.
_DECIMALS = 12
_NEEDS = (
    "Precision needs predictions or objects, recall needs objects, AP needs scores, and a figure by size needs objects "
    "of that size and the images' sizes."
)


class _Figures:
    """Of one run in one slice, over all classes or for one."""

    def __init__(self, evaluation: Evaluation) -> None:
        self.evaluation, protocol = evaluation, evaluation.protocol
        official = definitions(protocol, evaluation.settings.max_dets)
        self._official = {gate_name(protocol, key): method for key, (_, method) in official.items()}
        self._groups = cache(lambda: by_class(evaluation))

    def counts(self, class_index: int | None) -> Counts:
        return count(self.evaluation) if class_index is None else self._groups()[class_index].counts

    @cached_property
    def _errors(self) -> dict[str, list[int]]:
        return dict(zip(ERROR_KEYS, errors_by_class(self.evaluation).T.tolist(), strict=True))

    def predicts_nothing(self, class_index: int | None) -> bool:
        """Though there are objects to find."""
        counts = self.counts(class_index)
        return self.evaluation.data.slice.has_precision and counts.fn > 0 and counts.tp + counts.fp == 0

    def value(self, name: str, class_index: int | None) -> float | None:
        if name in self._official:
            return figure(self.evaluation, self._official[name], class_index)
        if name == "map":
            return mean_of_known(class_aps(self.evaluation)) if class_index is None else self._groups()[class_index].ap
        if name == "precision" and self.predicts_nothing(class_index):
            # Were it left undefined, a model that has lost a class would pass `*:precision`.
            return 0.0
        chosen, name = self.evaluation.data.slice, "duplicate" if name == "duplicates" else name
        is_miss = name == "fn" or name.startswith("missed_")
        if name in COUNTS and name != "tp" and not (chosen.has_recall if is_miss else chosen.has_precision):
            return None
        if name in ERROR_KEYS:
            return sum(self._errors[name]) if class_index is None else self._errors[name][class_index]
        value: float | None = getattr(self.counts(class_index), name)
        return value

    def text(self, class_index: int | None) -> str:
        counts = self.counts(class_index)
        start = "nothing predicted; " * self.predicts_nothing(class_index)
        return f"{start}TP {counts.tp:,}, FP {counts.fp:,}, FN {counts.fn:,}"


def missed_gates(
    gates: Sequence[Gate],
    evaluations: Sequence[Evaluation],
    differences_in: Callable[[Conditions], "Differences"] | None = None,
) -> Iterator[str]:
    """A sentence for each gate and class that is missed.

    Args:
        gates: From `read_gates`.
        evaluations: One run, or A and B. Floors and bounds are on the last.
        differences_in: Gives the intervals of a slice, for a gate on noise.

    Raises:
        InputError: Records are unreadable; or, after the sentences, a gate's figure is undefined.
    """
    unreadable = [notice.text for each in evaluations for notice in each.data.notices if notice.unreadable]
    if gates and unreadable:
        raise InputError(f"No gate can pass while records are unreadable. {unreadable[0]} Mend or remove them.")
    figures_in = cache(lambda where: [_Figures(each.within(where)) for each in evaluations])
    classes, undefined = evaluations[0].data.classes, []
    for gate in gates:
        runs, is_judged = figures_in(gate.where)[0 if gate.kind == "on-drop" else -1 :], False
        for class_index in range(len(classes)) if gate.is_for_every_class else [gate.class_index]:
            values = [value for run in runs if (value := run.value(gate.figure, class_index)) is not None]
            if len(values) < len(runs):
                continue
            is_judged = True
            if shortfall := _shortfall(gate, values, class_index, differences_in):
                is_one_of_many = gate.is_for_every_class and class_index is not None
                title = classes[class_index or 0] + gate.title[1:] if is_one_of_many else gate.title
                letters = ("A: ", "B: ")[-len(runs) :] if len(evaluations) > 1 else ("",)
                counts = " · ".join(letter + run.text(class_index) for letter, run in zip(letters, runs, strict=True))
                yield f"{title} {shortfall} ({counts})."
        if not is_judged:
            note = runs[0].evaluation.data.slice.note or _NEEDS
            undefined.append(f"{gate.title} is undefined on this data, so its gate cannot be judged. {note}")
    if undefined:
        raise InputError(undefined[0])


def _shortfall(
    gate: Gate,
    values: Sequence[float],
    class_index: int | None,
    differences_in: Callable[[Conditions], "Differences"] | None,
) -> str | None:
    first, last, limit = values[0], values[-1], gate.limit or 0
    excess = {"under": limit - last, "over": last - limit, "on-drop": first - last - limit}[gate.kind]
    if round(excess, _DECIMALS) <= 0:
        return None
    if gate.kind != "on-drop":
        value, bound = (f"{each:,.0f}" if gate.figure in COUNTS else f"{each:.6g}" for each in (last, limit))
        return f"is {value}, and " + (f"must reach {bound}" if gate.kind == "under" else f"may be {bound} at most")
    drop = f"drops from {first:.6g} to {last:.6g}"
    if gate.limit is not None or not differences_in:
        return f"{drop}, and may drop by {limit:g} at most" if limit else f"{drop}, and may not drop"
    differences = differences_in(gate.where)
    difference = (differences.rates(class_index) | differences.official)[gate.figure]
    if difference.within_noise:
        return None
    is_few = difference.too_few_images
    return f"{drop}, {'and there are too few images to call that noise' if is_few else 'which is beyond noise'}"
