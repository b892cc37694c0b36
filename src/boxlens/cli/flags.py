"""Makes a command of a function, with a flag for each parameter. Typer would do it, and take a tenth of a second."""

import inspect
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, is_dataclass
from pathlib import Path
from types import UnionType
from typing import Any, get_args, get_origin

import click

from boxlens.core.settings import DEFAULTS, SETTINGS, flag_of

_SETTINGS = "given_settings"
"""A field of this name stands for a flag for each of `Settings`, and gets those that were given."""


@dataclass(frozen=True)
class Option:
    """For a parameter's `Annotated` type, which is bool, str, int, float or Path, or a list of one."""

    flag: str | None = None
    """By default, the parameter's name with hyphens."""
    help: str = ""
    metavar: str | None = None
    within: tuple[int, int] | None = None


def command_of(
    function: Callable[..., None], only: Collection[str] = (), without: Collection[str] = ()
) -> click.Command:
    """The docstring is the help. A parameter that is a dataclass has a flag for each of its fields.

    Args:
        function: Does the command's work.
        only: If given, the only fields of those dataclasses to show.
        without: The settings that make no sense for this command.
    """
    declared = inspect.signature(function).parameters.values()
    groups = {p.name: p.annotation for p in declared if is_dataclass(p.annotation) and isinstance(p.annotation, type)}
    fields = {
        name: [each for each in inspect.signature(group).parameters.values() if not only or each.name in only]
        for name, group in groups.items()
    }

    def run(**parsed: Any) -> None:
        given = {name: list(value) if isinstance(value, tuple) else value for name, value in parsed.items()}
        given = {name: value for name, value in given.items() if value not in (None, [])}
        if any(each.name == _SETTINGS for own in fields.values() for each in own):
            given[_SETTINGS] = {name: given.pop(name) for name in SETTINGS if name in given}
        filled = {
            name: groups[name](**{each.name: given.pop(each.name) for each in own if each.name in given})
            for name, own in fields.items()
        }
        function(**filled, **given)

    options = [_option(each) for each in declared if each.name not in groups]
    for each in (each for own in reversed(fields.values()) for each in own):
        options += _setting_options(without) if each.name == _SETTINGS else [_option(each)]
    return click.Command(None, callback=run, params=[*options], help=inspect.getdoc(function))


def _option(parameter: inspect.Parameter) -> click.Option:
    kind, option = get_args(parameter.annotation)
    kind = get_args(kind)[0] if get_origin(kind) is UnionType else kind
    is_repeated = get_origin(kind) is list
    kind = get_args(kind)[0] if is_repeated else kind
    is_required = parameter.default is parameter.empty
    return click.Option(
        [option.flag or f"--{parameter.name.replace('_', '-')}", parameter.name],
        type=click.IntRange(*option.within) if option.within else click.Path(path_type=Path) if kind is Path else kind,
        is_flag=kind is bool,
        multiple=is_repeated,
        required=is_required,
        metavar=option.metavar,
        help=option.help + _default_note("" if is_required else str(parameter.default or "")),
    )


def _setting_options(without: Collection[str]) -> Iterator[click.Option]:
    """So a new setting needs no code here."""
    for name, info in SETTINGS.items():
        if name not in without:
            text = info.help + " Repeatable." * info.repeated
            text += _default_note(" ".join(info.texts(getattr(DEFAULTS, name))))
            yield click.Option(
                [flag_of(name), name], type=info.text_type, multiple=info.repeated, metavar=info.metavar, help=text
            )


def _default_note(default: str) -> str:
    """Click is told of no default, since the app and `--best-f1` must know whether a flag was given."""
    return f"  [default: {default}]" if default else ""
