"""Pairing the classes that only one side uses, and then choosing those to judge."""

from dataclasses import replace
from functools import partial

import streamlit as st
from PIL import Image

from boxlens.app.state.view import View
from boxlens.app.widgets.controls import bound
from boxlens.app.widgets.picture import show_picture
from boxlens.app.widgets.text import literal
from boxlens.core.class_settings import merged, renames_text
from boxlens.core.wording import listed, number_of
from boxlens.engine.evaluator import Evaluator
from boxlens.features.class_pairs import ClassPair, likely_pairs, one_sided_classes
from boxlens.render.drawing.marks import STYLES, bare_mark
from boxlens.render.drawing.pictures import Pictures, as_jpeg

_SHOWN_PAIRS = 5
_CROP_SIZE = (180, 120)
_GAP = 4
_LISTED = 8


def show_class_editor(view: View) -> None:
    """Out of sight until there is a class to pair, or a choice to undo."""
    # A class that is not judged can still be paired.
    evaluator = view.as_read.with_classes(replace(view.settings, classes=()))
    only_predicted, only_labelled = evaluator.cached(_one_sided)
    is_in_use = bool(view.settings.class_map or view.settings.classes)
    if not (only_predicted or only_labelled or is_in_use):
        return
    pairs = evaluator.cached(likely_pairs)
    # The samples' classes need no pairing, and a newcomer should see their picture first.
    is_open = is_in_use or (bool(pairs) and not view.workspace.is_samples)
    with st.expander("Pair or choose classes", expanded=is_open, icon=":material/category:"):
        sides = {"Only predicted, so always wrong": only_predicted, "Only labelled, so always missed": only_labelled}
        lines = [f"**{title}:** {literal(listed(names, _LISTED))}" for title, names in sides.items() if names]
        st.markdown("  \n".join(lines) or "Both sides use the same classes.")
        if pairs:
            st.markdown("**These may be one class under two names.** Yellow is the label, and blue the prediction.")
        for position, pair in enumerate(pairs[:_SHOWN_PAIRS]):
            _suggestion(view, evaluator, pair, position)
        if len(pairs) > _SHOWN_PAIRS:
            st.caption(f"{number_of(len(pairs) - _SHOWN_PAIRS, 'more pair')} will show once these are paired.")
        _pair_by_hand(view, evaluator.data.classes, [*only_predicted, *only_labelled])
        _entries(view)
        _choice(view, evaluator.data.classes, only_predicted, only_labelled)


def _one_sided(evaluator: Evaluator) -> tuple[list[str], list[str]]:
    return one_sided_classes(evaluator.data)


def _merge(view: View, old: str, new: str) -> None:
    view.set_class_map(merged(view.settings.class_map, old, new, view.as_read.data.classes))


def _suggestion(view: View, evaluator: Evaluator, pair: ClassPair, position: int) -> None:
    names = f"Predicted **{literal(pair.predicted)}** and labelled **{literal(pair.labelled)}**"
    evidence = f"{pair.covered:,} of {number_of(pair.objects, 'label has', 'labels have')} such a box"
    with st.container(border=True, gap="xsmall", key=f"class-pair-{position}"):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(
                f"{names}  \n:gray[{evidence}{', and the names are alike' * pair.names_alike}.]", width="stretch"
            )
            st.button("Pair them", key=f"pair-classes-{position}", on_click=_merge, args=(view, *pair.rename))
        if len(pair.examples):
            description = f"Boxes of {pair.predicted} on labels of {pair.labelled}"
            show_picture(evaluator.cached(_crops, pair), f"class-pair-{position}", description)


def _crops(evaluator: Evaluator, pair: ClassPair) -> bytes:
    data, (width, height) = evaluator.data, _CROP_SIZE
    of_label, of_prediction = (replace(STYLES[key], width=2.5) for key in ("missed", "found"))
    strip = Image.new("RGB", (len(pair.examples) * (width + _GAP) - _GAP, height), "white")
    for position, (pred, gt) in enumerate(zip(pair.examples.pred.tolist(), pair.examples.gt.tolist(), strict=True)):
        marks = [bare_mark(data, "G", gt, of_label), bare_mark(data, "P", pred, of_prediction)]
        painter = evaluator.cached(Pictures).close_up(data.gt.image.item(gt), [mark.box for mark in marks], _CROP_SIZE)
        painter.outline(marks)
        strip.paste(painter.picture, (position * (width + _GAP), 0))
    return as_jpeg(strip)


def _pair_by_hand(view: View, classes: tuple[str, ...], one_sided: list[str]) -> None:
    def merge() -> None:
        old, new = st.session_state["rename-from"], (st.session_state["rename-to"] or "").strip()
        if old and new:
            _merge(view, old, new)
            st.session_state["rename-from"] = st.session_state["rename-to"] = None

    options = list(dict.fromkeys([*one_sided, *classes]))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        old = st.selectbox("Count this class", options, None, key="rename-from", placeholder="Choose a class")
        new = st.selectbox(
            "As", classes, None, key="rename-to", placeholder="A class or a new name", accept_new_options=True
        )
        st.button("Apply", disabled=not (old and new) or old == new, on_click=merge)


def _entries(view: View) -> None:
    class_map = view.settings.class_map
    with st.container(horizontal=True, gap="xsmall"):
        for position, entry in enumerate(class_map):
            others = class_map[:position] + class_map[position + 1 :]
            label = literal(f"Undo {renames_text((entry,))}")
            st.button(
                label,
                key=f"undo-rename-{position}",
                icon=":material/undo:",
                on_click=view.set_class_map,
                args=(others,),
            )


def _choice(view: View, classes: tuple[str, ...], only_predicted: list[str], only_labelled: list[str]) -> None:
    st.multiselect(
        "Judge only these classes",
        list(dict.fromkeys([*classes, *view.settings.classes])),
        placeholder="All classes",
        help="The labels and predictions of all other classes are left out. Pair what belongs together first.",
        **bound("judged-classes", list(view.settings.classes), view.judge_only),
    )
    predicted = [name for name in classes if name not in only_labelled]
    labelled = [name for name in classes if name not in only_predicted]
    choices = {"Only those it predicts": predicted, "Only those labelled": labelled}
    choices["Only those on both sides"] = [name for name in predicted if name not in only_predicted]
    with st.container(horizontal=True, gap="xsmall"):
        offered: list[list[str]] = [list(classes)]
        for title, names in choices.items():
            if names not in offered and view.can_judge_only(names):
                st.button(f"{title} ({len(names):,})", on_click=partial(view.judge_only, names))
                offered.append(names)
