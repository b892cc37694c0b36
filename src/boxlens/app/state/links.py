"""The view as a link: writing it into the URL, and restoring it from one."""

from dataclasses import replace

import streamlit as st

from boxlens.app.state.compare import CompareState
from boxlens.app.state.inspect import InspectState
from boxlens.app.state.raw_tail import opening_conf
from boxlens.app.state.url_state import last_values
from boxlens.app.state.view import View, current_view, first_workspace
from boxlens.core.errors import InputError
from boxlens.core.nms_settings import Suppression
from boxlens.core.settings import CLASS_SETTINGS, DEFAULTS, FIELD_SETTINGS, SETTINGS, Query, Settings
from boxlens.core.wording import quoted
from boxlens.io.private_paths import is_absolute
from boxlens.io.workspace import SAMPLES, Workspace

_OWN_DATA = "own"
"""Under the key "data": the link is to files that a visitor opened, which only that browser has, and not for ever."""
_SHARES = (0, 1)
_VIEW_KEYS = frozenset({*SETTINGS, "data", "image", "box", "class", "run", "try", "tab"})


def _page_state(view: View) -> InspectState | CompareState | None:
    """What the shown page keeps outside its place, since other pages change it too."""
    states: dict[str, InspectState | CompareState] = {"": view.inspect, "compare": view.compare}
    return states.get(view.navigation.page)


def _data_key(workspace: Workspace) -> str | None:
    """How a link names the open data. What the app was started with needs no name."""
    return _OWN_DATA if workspace.is_own else None if workspace.sample == first_workspace().sample else workspace.sample


def _linked_workspace(view: View, query: Query) -> Workspace:
    """A link can lead to a sample and back again, but never closes a visitor's own files."""
    name = last_values(query).get("data")
    if view.workspace.is_own or name == _data_key(view.workspace):
        return view.workspace
    if name in SAMPLES:
        return SAMPLES[name].workspace() if name != view.workspace.sample else view.workspace
    return first_workspace() if name is None and "image" in query else view.workspace


def query_of(view: View) -> Query:
    """The URL query that restores this view."""
    settings, tried, state = view.settings, view.duplicates.tried, _page_state(view)
    optional = {
        "data": _data_key(view.workspace),
        "tab": view.navigation.tabs.get(view.navigation.page) or None,
        "box": view.box or None,
        "class": view.class_name,
        "run": view.run if view.run != next(iter(view.workspace.runs)) else None,
        **settings.to_query(view.workspace.settings),
        "try": tried.key if tried != (settings.nms or Suppression()).uniform else None,
        **(state.query() if state else {}),
        **view.place.query,
    }
    # The sliders start where the data suggests, so a link always states them.
    always: Query = {"image": view.loaded.images.name[view.image], "iou": str(settings.iou), "conf": str(settings.conf)}
    return always | {key: each for key, each in optional.items() if each is not None}


def _linked_image(view: View, name: str) -> int:
    """A link may name an image by the absolute path that the files give it, of which the app shows only the end."""
    ends = (row for row, end in enumerate(view.loaded.images.name) if name.endswith((f"/{end}", f"\\{end}")))
    found = next(ends, None) if is_absolute(name) else None
    return view.loaded.images.find(name) if found is None else found


def _follow(view: View, query: Query) -> list[str]:
    """Sets the view from a link. Returns the parts of it that are invalid for the open data."""
    workspace, given = view.workspace, last_values(query)
    settings, refused = replace(workspace.settings, iou=view.settings.iou, conf=view.settings.conf).with_query(query)
    if "run" in given and given["run"] not in workspace.runs:
        refused.append("run")
    view.set_run(given["run"] if given.get("run") in workspace.runs else next(iter(workspace.runs)))
    view.apply_nms(None)
    view.set_class(None)
    view.settings, unfit = _with_fitting_names(view, settings)
    refused += [key for key in unfit if key in given and key not in refused]
    view.duplicates.tried = Suppression()
    view.apply_nms(view.settings.nms)
    if view.settings.where:
        view.enter_slice()
    view.navigation.tabs[view.navigation.page] = given.get("tab", "")
    view.set_class(given.get("class"))
    if "class" in given and view.class_index is None:
        refused.append("class")
    setters = {
        "image": lambda text: view.show(_linked_image(view, text), given.get("box")),
        "try": lambda text: setattr(view.duplicates, "tried", Suppression.from_key(text)),
    }
    for key in (key for key in setters if key in given):
        try:
            setters[key](given[key])
        except ValueError:
            refused.append(key)
    taken = _VIEW_KEYS
    if state := _page_state(view):
        refused += state.follow(given, workspace.runs)
        taken = taken.union(state.query())
    view.place.query = {key: value for key, value in query.items() if key not in taken}
    shown = {key: value if isinstance(value, str) else ", ".join(value) for key, value in query.items()}
    return [f"{key} {quoted(shown[key])}" for key in sorted(refused)]


def _with_fitting_names(view: View, settings: Settings) -> tuple[Settings, list[str]]:
    """The settings without those that the open data or the protocol cannot take, and the names of those."""
    names = (*CLASS_SETTINGS, "class_conf", "nms", *FIELD_SETTINGS, "max_dets")
    fitting, unfit = replace(settings, **{name: getattr(DEFAULTS, name) for name in names}), []
    for name in names:
        try:
            fitting = view.checked(replace(fitting, **{name: getattr(settings, name)}))
        except InputError:
            unfit.append(name)
    return fitting, unfit


def write_address(view: View) -> None:
    """The shell does this after each run of a page. A fragment that changes the view or its place must do it too."""
    view.navigation.address.write(query_of(view))


def open_workspace(workspace: Workspace, keep_view: bool = False, shown_run: int | None = None) -> View:
    """Replaces this session's view with one of `workspace`.

    Args:
        workspace: The data to open.
        keep_view: For the same files read again, or with more runs: keeps the settings and the place on every page.
        shown_run: The index of the run to show.
    """
    before, view = current_view(), View.of(workspace)
    view.navigation.page, view.navigation.address = before.navigation.page, before.navigation.address
    if keep_view:
        _keep_view(before, view, list(before.workspace.runs).index(before.run) if shown_run is None else shown_run)
    elif (link := before.lost_link) and workspace.is_own and link.get("image") in view.loaded.images.name.tolist():
        _follow(view, link)
    if shown_run is not None and not keep_view:
        view.set_run(list(workspace.runs)[shown_run])
    st.session_state["view"] = view
    write_address(view)
    return view


def _keep_view(before: View, view: View, run_index: int) -> None:
    """A run may get a longer name when another joins it, so it is known by its index."""
    run = list(view.workspace.runs)[run_index]
    query, scores = query_of(before) | {"run": run}, view.workspace.runs[run].evaluator.score_range()
    # A fix or another run may change what the scores are, and then the old confidence means nothing.
    if (before.as_read.score_range() == _SHARES) != (scores == _SHARES):
        query["conf"] = repr(scores[0])
    if before.is_at_opening_conf and (opening := opening_conf(view.workspace, run)) is not None:
        query["conf"] = repr(opening)
    if before.has_own_nms:
        query["nms"] = nms.key if (nms := view.workspace.runs[run].own_nms) else ""
    view.navigation, view.inspect = before.navigation, before.inspect
    _follow(view, query)
    if set(before.workspace.runs) <= set(view.workspace.runs):
        view.compare = replace(before.compare, differences=None)


def sync_address(view: View, page: str) -> str | None:
    """Follows the address if the browser has changed it, and writes it. Returns what to say of a link that is wrong."""
    if page != view.navigation.page:
        view.place.close_dialog()
    query, view.navigation.page = view.navigation.address.to_follow(), page
    if (linked := _linked_workspace(view, query)) is not view.workspace:
        view = st.session_state["view"] = replace(View.of(linked), navigation=view.navigation)
    refused = _follow(view, query) if query else []
    if query.get("data") == _OWN_DATA and not view.workspace.is_own:
        shared = _VIEW_KEYS - {"tab"}
        view.lost_link, refused = {key: value for key, value in query.items() if key in shared}, []
    view.show_raw_samples(page == "duplicates")
    write_address(view)
    return f"This link names what the open data does not have: {', '.join(refused)}." if refused else None
