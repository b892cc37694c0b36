"""Conditions that a release must meet. A missed one ends the command with 1, and one that cannot be judged with 2."""

import math
from collections.abc import Iterator, Sequence

from boxlens.api.evaluation import Result
from boxlens.cli.output import say
from boxlens.core.dataset import Dataset
from boxlens.core.errors import InputError
from boxlens.core.protocols import Protocol
from boxlens.engine.metrics.official import TOOLS, definitions, gate_name
from boxlens.features.comparison.difference import Difference

GATE_MISSED = 1
_RATES = ("precision", "recall", "f1", "map")
_NOISE = "noise"
# So that 0.5999999999999999 reaches 0.6, and a drop from 0.8 to 0.7 is not more than 0.1.
_DECIMALS = 12


def official_names(protocol: Protocol) -> list[str]:
    return [gate_name(protocol, key) for key in definitions(protocol)]


def _names(protocol: Protocol) -> tuple[str, ...]:
    return (*_RATES, *official_names(protocol))


def _entries(options: Sequence[str] | None) -> Iterator[tuple[str, str, str]]:
    for text in (text for option in options or () for text in option.split(",")):
        name, _, written = text.strip().lower().partition("=")
        yield text, name, written


def _number(written: str) -> float:
    try:
        return float(written)
    except ValueError:
        return math.nan


def floors(options: Sequence[str] | None, protocol: Protocol) -> list[tuple[str, float]]:
    """What `--fail-under` asks for."""
    names, found = _names(protocol), []
    for text, name, written in _entries(options):
        if name not in names or not 0 <= _number(written) <= 1:
            raise InputError(f"--fail-under {text}: expected NAME=VALUE, with 0 to 1 for one of {', '.join(names)}.")
        found.append((name, _number(written)))
    return found


def require_whole(*datasets: Dataset) -> None:
    """A gate that passed on some of the records would say nothing about the others."""
    if unreadable := [notice.text for data in datasets for notice in data.notices if notice.unreadable]:
        raise InputError(f"No gate can pass while records are unreadable. {unreadable[0]} Mend or remove them.")


def _defined(value: float | None, what: str) -> float:
    if value is None:
        raise InputError(
            f"{what} is undefined on this data, so its gate cannot be judged. Precision needs predictions, recall "
            "needs objects, AP needs scores, and a figure by size needs objects of that size and the images' sizes."
        )
    return value


def reaches_floor(result: Result, name: str, least: float) -> bool:
    value = _defined(getattr(result, name) if name in _RATES else result.official[name], name)
    if round(value - least, _DECIMALS) < 0:
        say(f"failed: {name} is {value:.6g}, and must reach {least:g}.")
        return False
    return True


def allowed_drops(options: Sequence[str] | None, protocol: Protocol) -> list[tuple[str, float | None]]:
    """What `--fail-on-drop` asks for. None allows whatever is within noise."""
    names, found = _names(protocol), list[tuple[str, float | None]]()
    resampled = [*_RATES, *([TOOLS[protocol.official].headline] if protocol.official else [])]
    for text, name, written in _entries(options):
        if written == _NOISE and name in resampled:
            found.append((name, None))
        elif name in names and 0 <= (most := _number(written or "0")) <= 1:
            found.append((name, most))
        else:
            raise InputError(
                f"--fail-on-drop {text}: expected NAME or NAME=VALUE, with 0 to 1 for one of {', '.join(names)}; "
                f"or NAME={_NOISE} for one of {', '.join(resampled)}."
            )
    return found


def holds_up(difference: Difference, name: str, most: float | None) -> bool:
    drop = _defined(difference.a, f"A's {name}") - _defined(difference.b, f"B's {name}")
    if round(drop - (most or 0), _DECIMALS) <= 0 or (most is None and difference.within_noise):
        return True
    noise = "which is beyond noise" if difference.interval else "and there are too few images to call that noise"
    limit = noise if most is None else f"and may drop by {most:g} at most" if most else "and may not drop"
    say(f"failed: {name} drops from {difference.a:.6g} to {difference.b:.6g}, {limit}.")
    return False
