"""Tables for the terminal, and the readable output of `boxlens eval`."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest
from operator import add

import numpy as np
from rich.cells import cell_len
from rich.console import Console

from boxlens.api.result import Result
from boxlens.core.wording import number_of, ratio_text, threshold_text
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.metrics.breakdown import GROUP_COLUMNS, Group, by_class, by_size
from boxlens.engine.metrics.confusion import commonest_mix_ups, confusion
from boxlens.engine.metrics.curves import curve, simplest_conf
from boxlens.engine.metrics.error_costs import FIXES, error_costs
from boxlens.engine.metrics.official import OfficialFigures, official_figures
from boxlens.engine.reasons import ERRORS
from boxlens.render.sentences import TITLES, slice_sentence

_MIX_UPS = 10
_FIGURES_A_ROW = 6


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Rich would end the program with status 1, which means a missed gate."""
        raise BrokenPipeError


def print_line(text: str) -> None:
    _Console(markup=False, highlight=False, emoji=False).print(text, soft_wrap=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Names on the left and figures on the right. Rich's own tables take a second for each thousand classes."""
    if len(table := [header, *rows]) == 1:
        return
    columns = list[list[str]]()
    for cells in zip_longest(*table, fillvalue=""):
        widths = [*map(cell_len, cells)]
        widest = max(widths)
        padding = (" " * (widest - width) for width in widths)
        columns.append([*(map(add, padding, cells) if columns else map(add, cells, padding))])
    titles, *lines = (" " + "  ".join(cells) for cells in zip(*columns, strict=True))
    rule = " " + ("-" if _Console().options.ascii_only else "─") * (cell_len(titles) - 1)
    print_line("\n".join(["", titles, rule, *lines, ""]))


def _print_official(official: OfficialFigures) -> None:
    keys, titles = list(official.values), official.titles
    rows: dict[str, Mapping[str, float | None]] = {
        "All": official.values,
        **{f" {name}": figures for name, figures in official.by_class.items()},
    }
    for part in (keys[start : start + _FIGURES_A_ROW] for start in range(0, len(keys), _FIGURES_A_ROW)):
        cells = ((name, *(ratio_text(figures[key]) for key in part)) for name, figures in rows.items())
        print_table((official.tool.title, *(titles[key] for key in part)), cells)
    for note in official.notes:
        print_line(note)


def print_tables(result: Result, evaluation: Evaluation) -> None:
    data = evaluation.data
    print_line(str(evaluation.settings))
    sizes = ((len(data.images), "image"), (len(data.gt), "object"), (len(data.pred), "prediction"))
    print_line(", ".join(number_of(*size) for size in sizes) + ". AP is over all scores.")
    print_line(str(data.images.coverage()))
    if data.slice.where:
        print_line(slice_sentence(data))
    print_table(("Overall", *GROUP_COLUMNS), [Group(0, "All", result.counts, result.map).cells])
    if official := official_figures(evaluation):
        _print_official(official)
    print_table(("Class", *GROUP_COLUMNS), (group.cells for group in by_class(evaluation)))
    print_table(("Size", *GROUP_COLUMNS), (group.cells for group in by_size(evaluation)))

    reasons = np.concatenate([evaluation.pred.reason, evaluation.gt.reason])
    print_table(("Error", "Boxes"), ((TITLES[reason], f"{(reasons == reason).sum():,}") for reason in ERRORS))
    print_table(
        ("Fixed alone", "AP gained"), ((FIXES[key], f"{gain:+.3f}") for key, gain in error_costs(evaluation).items())
    )
    mix_ups = commonest_mix_ups(confusion(evaluation), _MIX_UPS)
    print_table(
        ("Labelled → predicted", "Boxes"), ((f"{data.classes[a]} → {data.classes[b]}", f"{n:,}") for a, b, n in mix_ups)
    )

    points = curve(evaluation)
    if (best := points.best_point()) is not None:
        counts, at = points.counts(best), threshold_text(simplest_conf(evaluation, points.conf[best]))
        rates = f"precision {ratio_text(counts.precision)}, recall {ratio_text(counts.recall)}"
        print_line(f"Best F1 is {ratio_text(counts.f1)}, with --conf {at} ({rates}).")
