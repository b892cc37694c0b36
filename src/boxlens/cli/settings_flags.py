"""The flags that shape a result. They are made from the fields of `Settings`, so a new setting needs no code here."""

import inspect
from collections.abc import Collection, Mapping
from typing import Annotated, Any

from typer import Option

from boxlens.core.settings import DEFAULTS, SETTINGS, SettingInfo, flag_of


def settings_parameters(without: Collection[str] = ()) -> list[inspect.Parameter]:
    """For Typer. Each is None unless it is given, since the app and `--best-f1` must know whether it was."""
    return [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=_annotation(name, info))
        for name, info in SETTINGS.items()
        if name not in without
    ]


def _annotation(name: str, info: SettingInfo) -> Any:
    default = " ".join(info.texts(getattr(DEFAULTS, name)))
    text = info.help + " Repeatable." * info.repeated + f"  [default: {default}]" * bool(default)
    kind = list[info.text_type] if info.repeated else info.text_type  # type: ignore[name-defined]
    return Annotated[kind | None, Option(flag_of(name), help=text, metavar=info.metavar)]


def take_settings(arguments: dict[str, Any]) -> Mapping[str, object]:
    """Removes the settings from a command's arguments, and returns those that were given."""
    taken = {name: arguments.pop(name, None) for name in SETTINGS}
    return {name: value for name, value in taken.items() if value not in (None, [])}
