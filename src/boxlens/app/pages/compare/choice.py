"""The comparison that the view asks for."""

from contextlib import suppress

from boxlens.app.state.compare import AFTER_NMS
from boxlens.app.state.view import View
from boxlens.core.errors import InputError
from boxlens.features.comparison.runs import Comparison, Entrant, compare_runs


def run_names(view: View) -> tuple[str, str]:
    runs, (a, b) = list(view.workspace.runs), view.rivals.named
    a = a or runs[0]
    return a, b or next((name for name in runs if name != a), AFTER_NMS)


def entrants(view: View) -> tuple[Entrant, Entrant]:
    """An applied suppression holds for both, unless suppression is the very thing that is compared."""
    (a, b), runs = run_names(view), view.workspace.runs
    conf_b = view.conf if view.rivals.conf_b is None else view.rivals.conf_b
    if b == AFTER_NMS:
        return Entrant(a, runs[a].data, view.conf), Entrant(a, runs[a].data, conf_b, view.nms)
    return Entrant(a, runs[a].data, view.conf, view.applied), Entrant(b, runs[b].data, conf_b, view.applied)


def comparison_of(view: View) -> Comparison:
    return compare_runs(*entrants(view), view.protocol, view.iou)


def label_of(view: View) -> int | None:
    """The class filter, among the classes of the two runs."""
    classes = comparison_of(view).data.classes
    return classes.index(view.label_name) if view.label_name in classes else None


def set_confidence(view: View, side: int, conf: float) -> None:
    view.rivals.conf_b = conf if side else entrants(view)[1].conf
    if not side:
        view.set_conf(conf)


def show_image(view: View, image: int, side: int = 0, box: str | None = None) -> None:
    """The other pages stay on their run, unless it lacks the image."""
    name = comparison_of(view).data.images[image].name
    try:
        view.loaded.find_image(name)
    except InputError:
        view.choose_run(run_names(view)[0])
    view.show(view.loaded.find_image(name), box)
    view.rivals.side = side


def shown_image(view: View) -> int | None:
    with suppress(InputError):
        return comparison_of(view).data.find_image(view.loaded.images[view.image].name)
    return None
