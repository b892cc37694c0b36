"""Seeded draws of settings: the command line, Python, a link and the report's command agree, or all refuse."""

import json
import os
import re
import shlex
from pathlib import Path

import pytest

import boxlens
from boxlens.api.comparison import comparison_dict, differences_for, disagreement_dict
from boxlens.api.result import result_of
from boxlens.app.pages import compare, duplicates
from boxlens.app.pages.compare.choice import comparison_of
from boxlens.app.server import launch
from boxlens.app.state.compare import AFTER_NMS
from boxlens.app.state.links import query_of
from boxlens.features.report.document import comparison_report, run_report
from boxlens.features.report.provenance import command
from tests.app.test_classes import app_with
from tests.app.test_pages import TABS
from tests.cli.combined import SETS, Files, link_to
from tests.reports import command_in

pytestmark = pytest.mark.slow
TIMES = int(os.environ.get("BOXLENS_DRAWS", "1"))
"""For a longer search than the usual one."""
SCREENS = [
    *((page, "") for page in ("inspect", "explore", "review", "data")),
    *(("metrics", tab) for tab in (*TABS, "By field", "Weak slices")),
    *(("duplicates", tab) for tab in duplicates.TABS),
    *(("compare", tab) for tab in compare.TABS),
]


@pytest.fixture(scope="module", params=SETS)
def files(request, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp(request.param))
        patch.setattr(launch.current, "data_dir", folder / "data")
        yield Files(folder, request.param)


class Draw:
    """One draw for one run or for a comparison, as flags, as a view that a link has set, and as Python's result."""

    def __init__(self, files, seed, is_comparison):
        self.settings = settings = files.draw(seed)
        query, runs = link_to(settings), len(files.preds) if is_comparison else 1
        if is_comparison and seed % 2:
            settings["conf_b"], query["conf_b"] = 0.4, "0.4"
        if is_comparison and runs == 1:
            # On the page, B is then A after the setting that is being tried, and A is not suppressed.
            settings["nms_b"] = settings.pop("nms", "greedy_0.5")
            query |= {"b": AFTER_NMS, "try": "greedy_0.5"} if not query["nms"] else {"b": AFTER_NMS}
        self.flags, self.runs = files.flags(runs, settings), [*files.workspace.runs.values()][:runs]
        self.view, self.refused = files.followed("compare" if is_comparison else "", query)
        try:
            self.result = (boxlens.compare if is_comparison else boxlens.evaluate)(*files.data[:runs], **settings)
        except boxlens.InputError as error:
            self.result, self.error = None, f"error: {error}"


def plain(result):
    """A warning names where the boxes came from, which differs for those of a model."""
    text = result if isinstance(result, str) else json.dumps(result)
    return json.loads(text, object_hook=lambda each: {key: each[key] for key in each if key != "warnings"})


def shown_by(view):
    if view.navigation.page != "compare":
        return [view.evaluation], result_of(view.evaluation).to_dict()
    both = comparison_of(view)
    shown = comparison_dict(differences_for(both, [])) if both.data.has_labels else disagreement_dict(both)
    return both.evaluations, shown


@pytest.mark.parametrize("name", ["eval", "compare"])
def test_every_way_in_gives_one_answer(files, run, name):
    if name == "eval" and not files.gt:
        assert "Name the labels with --gt" in run(name, *files.flags(1, {})).err
        return
    answered, seeds = 0, range((20 if name == "eval" else 10) * TIMES)
    for draw in (Draw(files, seed, name == "compare") for seed in seeds):
        printed = run(name, *draw.flags, "--json")
        if not draw.result:
            said = printed.status, printed.err.splitlines()[-1], bool(draw.refused)
            assert said == (2, draw.error, True), draw.settings
            continue
        answered, expected = answered + 1, plain(draw.result.to_dict())
        assert (printed.status, draw.refused) == (0, []), (draw.settings, printed.err)
        assert plain(printed.out) == expected, draw.settings

        # The address that the app then writes, opened in another browser.
        view, refused = files.followed(draw.view.navigation.page, query_of(draw.view))
        evaluations, shown = shown_by(view)
        assert (refused, plain(shown)) == ([], expected), draw.settings

        reported = command([draw.runs[0], draw.runs[-1]][: len(evaluations)], evaluations)
        again = run(name, *shlex.split(reported.text)[2:-2], "--data-dir", "data", "--json")
        assert (again.status, plain(again.out or "null")) == (0, expected), (reported.text, again.err)
    assert answered >= len(seeds) / 3


def answerable(files, is_comparison, amount):
    draws = (Draw(files, seed, is_comparison) for seed in range(1000, 2000))
    return [next(draw for draw in draws if draw.result) for _ in range(amount * TIMES)]


def figures_in(report):
    """Those of its tables and tiles, without the list of files."""
    rest = re.sub(r'(?s)<table class="facts">.*?</table>|<script.*?</script>', "", report)
    cells = re.findall(r"<(?:td|dd)[^>]*>([^<]*\d[^<]*)</", rest)
    assert cells
    return cells


@pytest.mark.parametrize("is_comparison", [False, True], ids=["one run", "two runs"])
def test_every_report_holds_the_same_figures(files, run, is_comparison):
    for draw in answerable(files, is_comparison, 1):
        if is_comparison:
            from_app = comparison_report((draw.runs[0], draw.runs[-1]), comparison_of(draw.view)).decode()
        else:
            from_app = run_report(draw.runs[0], draw.view.evaluation).decode()
        assert run(*command_in(from_app), "--data-dir", "data").status == 0, draw.settings
        draw.result.report("python.html")
        for name in ("report.html", "python.html"):
            assert figures_in(Path(name).read_text("utf-8")) == figures_in(from_app), (name, draw.settings)


def test_slices_gates_and_suppression_agree_too(files, run):
    for draw in answerable(files, False, 3):
        if files.gt:
            groups = plain(run("slices", *draw.flags, "--by", "size", "--json").out)["groups"]
            assert groups == plain(draw.result.by("size")), draw.settings
            missed = re.findall("^failed: (.*)", run("eval", *draw.flags, "--fail-over", "*:tp=0").err, re.MULTILINE)
            assert missed == draw.result.missed_gates(fail_over="*:tp=0"), draw.settings
            assert len(missed) == sum(each["counts"]["tp"] > 0 for each in draw.result.classes.values())
        settings = {key: value for key, value in draw.settings.items() if key != "nms"}
        printed = run("nms", *files.flags(1, settings), "--nms-iou", 0.4, "--json")
        expected = plain(boxlens.suppress(files.data[0], 0.4, **settings).to_dict())
        assert plain(printed.out) == expected, settings
        after = plain(boxlens.evaluate(files.data[0], nms="greedy_0.4", **settings).to_dict())
        assert {key: expected["after"][key] for key in after} == after, settings


def test_every_page_runs_and_keeps_the_settings(files):
    for draw in answerable(files, False, 1):
        # Where there are corrections, a page states which labels it shows.
        draw.view.change(labels=draw.view.settings.labels or ("original" if files.gt else None))
        settings, app = draw.view.settings, app_with(draw.view)
        draw.view.navigation.places["metrics"].set(printed="0.42")
        for page, tab in SCREENS:
            draw.view.navigation.tabs[page] = tab
            app.switch_page(f"pages/{page}_page.py").run()
            assert not app.exception, (page, tab, draw.settings)
            assert draw.view.settings == settings, (page, tab)
