"""The line under the sliders: the choice of overlap where there is one, and a chip for all else that is applied."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import streamlit as st

from boxlens.app.state.view import View
from boxlens.app.widgets.controls import bound
from boxlens.app.widgets.navigation import page_file
from boxlens.app.widgets.open_data import as_opened, ask_to_open, open_requested
from boxlens.app.widgets.text import literal
from boxlens.app.widgets.toolbar.corrections import choose_labels, fix_count
from boxlens.core.geometry import IOU_TYPES, IouType
from boxlens.core.settings import CORRECTED, DEFAULTS, SETTINGS
from boxlens.core.wording import number_of, threshold_text
from boxlens.engine.iou_types import iou_types_of
from boxlens.io.source import AnnotationSource

_WITH_A_CONTROL = ("protocol", "labels", "iou", "conf")


def show_chips(view: View, note: str = "") -> None:
    """`note` says where the page departs from the settings, and shows only beside a chip of one."""
    overlaps = iou_types_of(view.as_read.data)
    offers_overlap = len(overlaps) > 1 and view.loaded.iou_type in overlaps
    needs_no_chip = offers_overlap or view.evaluation.settings.iou_type is None
    settings = list(_applied_settings(view, (*_WITH_A_CONTROL, *["iou_type"] * needs_no_chip)))
    fixes, corrections = list(_applied_fixes(view)), fix_count(view)
    offers_labels = corrections or view.settings.labels == CORRECTED
    is_editing = view.inspect.is_editing and view.navigation.page == ""
    if not (offers_labels or is_editing or offers_overlap or settings or fixes or opened_above_low_scores(view)):
        return
    with st.container(key="chips", horizontal=True, vertical_alignment="center", gap="xsmall"):
        if offers_labels:
            choose_labels(view, corrections)
        elif is_editing:
            # It holds the place of the switch, so that the picture stays still at the first edit.
            st.caption("Each edit is saved at once. Your files are never changed.", width="content")
        if offers_overlap:
            _choose_overlap(view, overlaps)
        for name, caption, remove in settings:
            _chip(name, caption, remove)
        for source, fix in fixes:
            if _chip(f"{source.role}-{fix}", f"{source.noun} read with the fix {fix}"):
                _read_without(view, source, fix)
        if note and settings:
            st.caption(note, width="content")
        if view.settings.class_conf:
            st.caption(literal(_what_the_slider_sets(view)), width="content")
        elif opened_above_low_scores(view):
            _explain_opening_conf(view)


def opened_above_low_scores(view: View) -> bool:
    """Whether the confidence is still one that the app chose to leave some out, which the toolbar then says."""
    return view.is_at_opening_conf and view.settings.conf > view.as_read.score_range()[0]


def _what_the_slider_sets(view: View) -> str:
    own = dict(view.settings.class_conf)
    if (name := view.class_name) and name in own:
        return f"The slider does not change {name}, whose confidence is {threshold_text(own[name])}."
    if view.loaded.classes_of(view.loaded.pred) <= own.keys():
        return "Every class has its own confidence, so the slider changes nothing."
    return "The confidence slider sets the other classes."


def _explain_opening_conf(view: View) -> None:
    evaluation = view.evaluation
    hidden = number_of(int((~evaluation.counted).sum()), "prediction")
    text = f"Opened at confidence {threshold_text(view.settings.conf)}, which leaves out {hidden} with low scores."
    st.caption(text, width="content")
    st.button("Count them all", type="tertiary", on_click=view.set_conf, args=(evaluation.evaluator.score_range()[0],))


def _choose_overlap(view: View, overlaps: Sequence[IouType]) -> None:
    def choose(iou_type: IouType) -> None:
        view.change(iou_type=None if iou_type == overlaps[0] else iou_type)

    st.caption("Overlap of", width="content")
    st.segmented_control(
        "Overlap of",
        overlaps,
        format_func=lambda iou_type: IOU_TYPES[iou_type].capitalize(),
        required=True,
        label_visibility="collapsed",
        **bound("overlap", view.loaded.iou_type, choose),
    )


def _chip(name: str, caption: str, remove: Callable[[], None] | None = None) -> bool:
    label = literal(caption[0].upper() + caption[1:])
    return st.button(label, key=f"chip-{name}", icon=":material/close:", icon_position="right", on_click=remove)


def _applied_settings(view: View, without: Sequence[str]) -> Iterator[tuple[str, str, Callable[[], None]]]:
    """The name of each that is not at its default, how it is stated, and what turns it off."""
    # These also change what the view has selected.
    setters: dict[str, Callable[..., None]] = {
        "nms": view.apply_nms,
        "class_map": view.set_class_map,
        "classes": view.judge_only,
    }
    for name, info in SETTINGS.items():
        value, default = getattr(view.settings, name), getattr(DEFAULTS, name)
        if name not in without and value != default:
            plain = f"{name.replace('_', ' ')}: {', '.join(info.texts(value))}"
            remove = partial(setters[name], default) if name in setters else partial(view.change, **{name: default})
            yield name, (info.caption and info.caption(value)) or plain, remove


def _applied_fixes(view: View) -> Iterator[tuple[AnnotationSource, str]]:
    """Those that the person asked for. The checks' own repairs are among the warnings."""
    for source in () if view.workspace.is_samples else view.workspace.runs[view.run].given.values():
        yield from ((source, fix) for fix in dict.fromkeys(source.fixes))


def _read_without(view: View, source: AnnotationSource, fix: str) -> None:
    ask_to_open(as_opened(view).changed(source, {"fixes": tuple(other for other in source.fixes if other != fix)}))
    open_requested()
    if "failure" in st.session_state:
        # Without the fix the files raise a question, which is answered there.
        st.switch_page(page_file("data"))
    st.rerun()
