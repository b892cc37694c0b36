"""The view as a link: writing it into the address, and following one."""

from collections.abc import Mapping

import streamlit as st

from boxlens.app.state.view import View, current_view, score_range
from boxlens.app.widgets.text import literal
from boxlens.core.nms_settings import Suppression
from boxlens.core.protocols import DEFAULT, PROTOCOLS, RULES
from boxlens.core.wording import quoted
from boxlens.io.parsing.numbers import number_in
from boxlens.io.private_paths import is_absolute
from boxlens.io.workspace import Workspace


def query_of(view: View) -> dict[str, str]:
    optional = {
        "tab": view.tabs.get(view.page),
        "box": view.box,
        "class": view.class_name,
        "run": view.run if view.run != next(iter(view.workspace.runs)) else None,
        "protocol": view.preset if view.preset != DEFAULT.name or view.workspace.protocol != DEFAULT.name else None,
        "rule": view.protocol.rule.name if view.rule or view.workspace.rule else None,
        "nms": view.applied.key if view.applied else None,
        "try": view.nms.key if view.nms != (view.applied or Suppression()) else None,
        **(view.compare.query() if view.page == "compare" else {}),
    }
    always = {"image": view.loaded.images[view.image].name, "iou": f"{view.iou:g}", "conf": repr(view.conf)}
    return always | {key: value for key, value in optional.items() if value}


def _linked_image(view: View, name: str) -> int:
    """A link may name an image by the absolute path that the files give it, of which the app shows only the end."""
    ends = (
        index for index, image in enumerate(view.loaded.images) if name.endswith((f"/{image.name}", f"\\{image.name}"))
    )
    found = next(ends, None) if is_absolute(name) else None
    return view.loaded.find_image(name) if found is None else found


def _follow(view: View, query: Mapping[str, str]) -> list[str]:
    """Take over what a link says. Returns the parts that make no sense here."""
    start, known = view.workspace, {"run": view.workspace.runs, "protocol": PROTOCOLS, "rule": RULES}
    refused = [key for key, names in known.items() if key in query and query[key] not in names]
    given = {key: value for key, value in query.items() if key not in refused}
    view.set_run(given.get("run", next(iter(start.runs))))
    view.preset, view.rule = given.get("protocol", start.protocol), given.get("rule", start.rule)
    view.tabs[view.page] = given.get("tab", "")
    view.set_class(given.get("class"))
    if "class" in given and view.class_index is None:
        refused.append("class")
    setters = {
        "image": lambda text: view.show(_linked_image(view, text), given.get("box")),
        "iou": lambda text: view.set_iou(number_in(text, 0, 1)),
        "conf": lambda text: view.set_conf(number_in(text, -1e9, 1e9)),
        "nms": lambda text: view.apply(Suppression.from_key(text)),
        "try": lambda text: setattr(view, "nms", Suppression.from_key(text)),
    }
    view.apply(None)
    for key in (key for key in setters if key in given):
        try:
            setters[key](given[key])
        except ValueError:
            refused.append(key)
    if view.page == "compare":
        refused += view.compare.follow(given, start.runs)
    if "try" not in given:
        view.nms = view.applied or Suppression()
    return [f"{key} {quoted(query[key])}" for key in sorted(refused)]


def write_address(view: View) -> None:
    view.address.write(query_of(view))


def open_workspace(workspace: Workspace, keep_view: bool = False) -> None:
    """`keep_view` is for the same files read again: it stays on the run, the image and the thresholds."""
    before, view = current_view(), View.of(workspace)
    if keep_view:
        query = query_of(before)
        # A fix may change what the scores are, and then the old confidence means nothing.
        if before.loaded.derived(score_range) != workspace.runs[before.run].data.derived(score_range):
            query["conf"] = repr(view.conf)
        _follow(view, query)
    st.session_state["view"] = view
    write_address(view)


def sync_address(view: View, page: str) -> None:
    query, view.page = view.address.to_follow(query_of(view)), page
    if query and (refused := _follow(view, query)):
        text = f"This link names what the open data does not have: {', '.join(refused)}."
        if view.workspace.is_samples:
            text += " These are the samples. If you had uploaded files, upload them again: your decisions are kept."
        st.toast(literal(text), duration="infinite" if view.workspace.is_samples else "long")
    view.borrow_raw(page == "duplicates")
    write_address(view)
