"""What `--fail-under`, `--fail-over` and `--fail-on-drop` ask for: `[CLASS:|*:|CONDITIONS:]NAME=VALUE`."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from boxlens.core.class_settings import ANY_CLASS
from boxlens.core.conditions import Conditions, parse_conditions
from boxlens.core.errors import InputError
from boxlens.core.protocols import Protocol
from boxlens.core.settings import Settings
from boxlens.engine.classes import judged_class
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.metrics.breakdown import ERROR_KEYS
from boxlens.engine.metrics.official import TOOLS, definitions, gate_name
from boxlens.engine.slices.checking import checked_conditions

Kind = Literal["under", "over", "on-drop"]
Given = Mapping[str, float | str] | Iterable[str] | str | None
RATES = ("precision", "recall", "f1", "map")
COUNTS = ("tp", "fp", "fn", "ignored", "duplicates", *ERROR_KEYS)
_NOISE = "noise"


@dataclass(frozen=True)
class Gate:
    kind: Kind
    figure: str
    """The name of what is judged."""
    limit: float | None
    """None allows a drop that is within noise."""
    title: str
    """As it was written, without its value."""
    scope: str
    """What stands before the colon, if anything."""
    class_index: int | None
    where: Conditions
    """The whole slice that is judged, with the settings' own conditions."""

    @property
    def is_for_every_class(self) -> bool:
        return self.scope == ANY_CLASS


def read_gates(evaluations: Sequence[Evaluation], under: Given, over: Given, on_drop: Given = None) -> list[Gate]:
    """The gates on one run, or on two that are aligned. Raises `InputError` for one that cannot be meant."""
    asked: dict[Kind, Given] = {"on-drop": on_drop, "under": under, "over": over}
    gates = []
    for kind, given in asked.items():
        for text in _entries(given, evaluations[0].protocol):
            if not evaluations[0].data.has_labels:
                raise InputError("A gate needs the labels (--gt). Without them, no box is right or wrong.")
            try:
                gates.append(_gate(kind, text, evaluations))
            except InputError as error:
                raise InputError(f"--fail-{kind} {text}: {error}") from None
    return gates


def _official_names(protocol: Protocol) -> list[str]:
    return [gate_name(protocol, key) for key in definitions(protocol)]


def _parts(text: str) -> tuple[str, str, str]:
    """The scope, the name and the value. Only a scope can hold a colon."""
    scope, _, rest = text.rpartition(":")
    name, _, written = rest.lower().partition("=")
    return scope.strip(), name.strip(), written.strip()


def _entries(given: Given, protocol: Protocol) -> Iterator[str]:
    """A comma divides gates, unless it is in a scope."""
    if isinstance(given, Mapping):
        given = [f"{name}={value}" for name, value in given.items()]
    elif given is not None and (isinstance(given, str) or not isinstance(given, Iterable)):
        given = [given]
    names = {*RATES, *COUNTS, *_official_names(protocol), "ap"}
    for option in given or ():
        start: list[str] = []
        for piece in str(option).split(","):
            start.append(piece)
            if _parts(text := ",".join(start))[1] in names:
                yield text.strip()
                start = []
        if start:
            yield ",".join(start)


def _gate(kind: Kind, text: str, evaluations: Sequence[Evaluation]) -> Gate:
    (scope, name, written), first = _parts(text), evaluations[0]
    class_index, where = None, first.settings.where
    if scope not in first.data.classes and any(sign in scope for sign in "=<>"):
        where = _narrowed(where, scope, evaluations)
    elif scope not in ("", ANY_CLASS):
        class_index = judged_class(scope, [each.data for each in evaluations], "judge")
    by_class = class_index is not None or scope == ANY_CLASS
    # A class's `ap` is the one that every table and `eval --json` show for it.
    figure = "map" if by_class and name == "ap" else name
    limit = _limit(kind, figure, written, first.protocol, by_class)
    return Gate(kind, figure, limit, f"{scope}:{name}" if scope else name, scope, class_index, where)


def _narrowed(outer: Conditions, scope: str, evaluations: Sequence[Evaluation]) -> Conditions:
    runs = [each.unsliced.data for each in evaluations]
    inner = checked_conditions(Settings(where=parse_conditions(scope.split(","))), runs).where
    # Several values of one field are alternatives, so adding the gate's to those of --where would widen the slice.
    fields = {each.field for each in inner if each.operator == "="}
    replaced = [each for each in outer if each.operator == "=" and each.field in fields]
    for each in inner:
        if each.operator == "=" and each not in outer and any(other.field == each.field for other in replaced):
            raise InputError(f"{each} lies outside the slice that --where chooses.")
    kept = (each for each in outer if each not in replaced)
    return checked_conditions(Settings(where=(*kept, *inner)), runs).where


def _limit(kind: Kind, figure: str, written: str, protocol: Protocol, by_class: bool) -> float | None:
    shares = [*RATES, *_official_names(protocol)]
    resampled = [*RATES, *([TOOLS[protocol.official].headline] if protocol.official and not by_class else [])]
    if kind == "on-drop" and written == _NOISE and figure in resampled:
        return None
    try:
        number = float(written or ("0" if kind == "on-drop" else ""))
    except ValueError:
        number = math.nan
    is_count = kind != "on-drop" and figure in COUNTS and number >= 0 and number.is_integer()
    if is_count or (figure in shares and 0 <= number <= 1):
        return number
    usual = f"NAME=VALUE, with 0 to 1 for one of {', '.join(shares)}"
    if kind == "on-drop":
        raise InputError(f"expected NAME or {usual}; or NAME={_NOISE} for one of {', '.join(resampled)}.")
    raise InputError(f"expected {usual}; or a whole number for one of {', '.join(COUNTS)}.")
