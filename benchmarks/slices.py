"""What a new filter and the search for weak slices cost, and how often the search is right.

`python -m benchmarks.slices SETS FIRST_SEED IMAGES` tries other sizes; with 0 sets or 0 images that part is left out.
"""

import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

import boxlens
from benchmarks.data import write_data
from benchmarks.weak_sets import WeakSet
from boxlens.core.conditions import parse_conditions
from boxlens.core.settings import DEFAULTS
from boxlens.engine.evaluator import Evaluator
from boxlens.engine.slices.marking import meeting
from boxlens.features.comparison.runs import ComparedRun, compare_runs
from boxlens.features.slices.weak import weak_slices
from boxlens.features.slices.worse import worse_slices
from boxlens.io.loading import open_run, source_from


def is_planted(found, planted, evaluator):
    """Whether the first finding holds exactly the planted objects, and names their two fields."""
    where = parse_conditions(planted)
    if not found or {each.field for each in found[0].where} != {each.field for each in where}:
        return False
    return (meeting(evaluator.data, evaluator.fields, found[0].where, "gt") == _labels(evaluator, where)).all()


def _labels(evaluator, where):
    return meeting(evaluator.data, evaluator.fields, where, "gt")


def compared(a, b):
    return compare_runs(*(ComparedRun(name, each, DEFAULTS) for name, each in zip("ab", (a, b), strict=True)))


def outcomes(seed, videos):
    made = WeakSet(seed, videos)
    sound, again = Evaluator(made.run()), Evaluator(made.run())
    planted, weak = made.plant(), Evaluator(made.run())
    return {
        "None planted, any reported": bool(weak_slices(sound.evaluate()).slices),
        "A pair planted, and it comes first": is_planted(weak_slices(weak.evaluate()).slices, planted, weak),
        "Two equally good runs, any slice called worse": bool(worse_slices(compared(sound, again))),
        "A pair planted in B, and it comes first": is_planted(worse_slices(compared(sound, weak)), planted, weak),
    }


def rates(sets, first_seed):
    for videos in (False, True):
        print(f"Errors clustered by image{' and by sequence' * videos}, seeds {first_seed} to {first_seed + sets - 1}")
        results = [outcomes(seed, videos) for seed in range(first_seed, first_seed + sets)]
        for title in results[0]:
            print(f"  {title}: {sum(each[title] for each in results)} of {sets}")


def seconds(work, *arguments, **options):
    start = time.process_time()
    work(*arguments, **options)
    return time.process_time() - start


def reruns(run, name):
    """Seconds for a page in Streamlit's test runner: as it stands, after a new IoU, and after a new filter."""
    from streamlit.testing.v1 import AppTest

    from boxlens.app.state.view import View
    from boxlens.io.workspace import SITE, Workspace

    page, view = AppTest.from_file(SITE / "app.py", default_timeout=600), View.of(Workspace({"a": run}))
    page.session_state["view"] = view
    page.run().switch_page(f"pages/{name.lower()}_page.py").run()

    def after(change):
        took = seconds(lambda: (change(), page.run()))
        assert not page.exception, page.exception
        return took

    rounds = range(5)
    new_iou = [after(lambda n=n: view.set_iou(0.52 + n / 100)) for n in rounds]
    same = [after(lambda: None) for _ in rounds]
    new_filter = [after(lambda n=n: view.set_conditions(where=f"area<{2000 + 100 * n}")) for n in rounds]
    return np.median([same, new_iou, new_filter], axis=1)


def speed(images):
    with tempfile.TemporaryDirectory() as name:
        flags = write_data(Path(name), images, objects=7.2, predictions=100, classes=80)
        run = open_run(source_from("gt", flags[1]), source_from("pred", flags[3]), [])
        data, pages = run.data, {page: 1000 * reruns(run, page) for page in ("Explore", "Metrics")}
    rng = np.random.default_rng(0)
    of_images = {"light": rng.choice(["day", "night"], images), "camera": rng.integers(0, 8, images)}
    data = replace(data, images=replace(data.images, fields=of_images | {"speed": rng.random(images)}))
    times = []
    for step in range(5):
        fresh = replace(data)
        counts = seconds(boxlens.evaluate, fresh)
        figures = seconds(boxlens.evaluate(fresh).to_dict)
        search = seconds(boxlens.evaluate(fresh).weak_slices)
        rematch = seconds(boxlens.evaluate, fresh, 0.6)
        new_filter = seconds(boxlens.evaluate, fresh, where=["light=night", f"area<{2000 + step}"])
        times.append((counts, counts + figures, search, rematch, new_filter))
    counts, cold, search, rematch, new_filter = np.median(times, axis=0) * 1000
    print(f"{len(data.pred):,} predictions; processor time")
    print(f"  A new filter: {new_filter:.0f} ms; a rematch: {rematch:.1f} ms")
    for page, (rerun, after_iou, after_filter) in pages.items():
        print(f"  The filter costs {new_filter / (rematch + rerun):.2f} of a rematch and a rerun of {page} together")
        print(f"    All of {page}: {rerun:.0f} ms; after a new IoU {after_iou:.0f}, a new filter {after_filter:.0f}")
    print(
        f"  The search: {search:.0f} ms, {search / cold:.1f} cold evaluations ({cold:.0f} ms, as for eval --json), ",
        end="",
    )
    print(f"or {search / counts:.1f} that stop at the counts ({counts:.0f} ms)")


def main(sets=200, first_seed=100_000, images=5000):
    if images:
        speed(images)
    if sets:
        rates(sets, first_seed)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
