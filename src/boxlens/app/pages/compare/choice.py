"""The comparison that the view asks for."""

from contextlib import suppress
from dataclasses import replace

from boxlens.app.state.compare import AFTER_NMS
from boxlens.app.state.view import View
from boxlens.core.errors import InputError
from boxlens.features.comparison.runs import ComparedRun, Comparison, compare_runs


def run_names(view: View) -> tuple[str, str]:
    runs, (a, b) = list(view.workspace.runs), view.compare.named
    a = a or runs[0]
    return a, b or next((name for name in runs if name != a), AFTER_NMS)


def compared_runs(view: View) -> tuple[ComparedRun, ComparedRun]:
    """A suppression that was chosen holds for both, unless suppression is the very thing that is compared."""
    (a, b), settings = run_names(view), view.settings
    of_b = settings if view.compare.conf_b is None else replace(settings, conf=view.compare.conf_b)
    if b == AFTER_NMS:
        b, settings, of_b = a, replace(settings, nms=None), replace(of_b, nms=view.nms_on_trial)
    else:
        settings, of_b = replace(settings, nms=view.nms_of(a)), replace(of_b, nms=view.nms_of(b))
    return ComparedRun(a, view.evaluator_of(a), settings), ComparedRun(b, view.evaluator_of(b), of_b)


def comparison_of(view: View) -> Comparison:
    return compare_runs(*compared_runs(view))


def class_index_of(view: View) -> int | None:
    """The class filter, among the classes of the two runs."""
    classes = comparison_of(view).data.classes
    return classes.index(view.class_name) if view.class_name in classes else None


def set_confidence(view: View, run_index: int, conf: float) -> None:
    view.compare.conf_b = conf if run_index else compared_runs(view)[1].settings.conf
    if not run_index:
        view.set_conf(conf)


def use_confidence(view: View, run_index: int, conf: float) -> None:
    """For one that was read off a curve. It would not hold for classes that have their own, so those end."""
    others = (entry for entry in view.settings.class_conf if view.class_name not in (None, entry[0]))
    view.change(class_conf=tuple(others))
    set_confidence(view, run_index, conf)


def show_image(view: View, image: int, run_index: int = 0, box: str | None = None) -> None:
    """The other pages stay on their run, unless it lacks the image."""
    name = comparison_of(view).data.images.name[image]
    try:
        view.loaded.images.find(name)
    except InputError:
        # The comparison must stay at its confidence.
        conf = view.settings.conf
        view.choose_run(run_names(view)[0])
        view.set_conf(conf)
    view.show(view.loaded.images.find(name), box)
    view.compare.run_index = run_index


def shown_image(view: View) -> int | None:
    with suppress(InputError):
        return comparison_of(view).data.images.find(view.loaded.images.name[view.image])
    return None
