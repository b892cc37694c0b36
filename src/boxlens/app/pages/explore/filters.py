"""Mount the filters, and take over what is chosen in them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import streamlit as st

from boxlens.app.state.answers import answer_url, dragged_thresholds
from boxlens.app.state.explore import FILTER_KEYS
from boxlens.app.state.view import View
from boxlens.app.widgets.components import as_bytes, component, last_message
from boxlens.core.wording import threshold_text
from boxlens.engine.reasons import Reason
from boxlens.features.explore.facets import FIELD, VERDICT_TITLES, facets_of, field_groups, score_edges, with_groups
from boxlens.features.explore.judged import Verdict
from boxlens.features.explore.selection import Filters, Selection
from boxlens.render.drawing.marks import STYLES, UNJUDGED

_KEY, _ACKNOWLEDGED = "filters", "filters-acknowledged"
_VERDICTS = [
    {"title": title, "colour": STYLES[style].colour}
    for title, style in zip(
        VERDICT_TITLES.values(), ("tp", "fp", "missed", "ignored", "below", "ignored", "found"), strict=True
    )
]
_NO_VERDICTS = [{"title": "", "colour": UNJUDGED.colour}] * len(Verdict)


def show_filters(view: View, selection: Selection, at: Callable[[float, float], Selection]) -> None:
    def counts(query: Mapping[str, str]) -> dict[str, Any]:
        thresholds = dragged_thresholds(query)
        shown = at(*thresholds) if thresholds else selection
        return {"summary": shown.summary, "facets": facets_of(shown)}

    payload = {
        "url": answer_url(_KEY, counts),
        "acknowledged": st.session_state.get(_ACKNOWLEDGED, 0),
        "thresholds": {"iou": view.settings.iou, "conf": view.evaluation.conf},
        "counts": counts({}),
        "verdicts": _VERDICTS if selection.judged.has_both_sides else _NO_VERDICTS,
        "figure": _figure_title(view, selection),
        "isFiltered": bool(selection.filters != Filters() or selection.where or selection.figure),
    }
    component(__file__, "filters")(key=_KEY, data=as_bytes(payload), on_message_change=lambda: _take(view))


def _figure_title(view: View, selection: Selection) -> str:
    if not selection.figure:
        return ""
    conf = selection.evaluation.conf
    return selection.figure.title + f", at confidence {threshold_text(conf)}" * (conf != view.evaluation.conf)


def _take(view: View) -> None:
    for choice in last_message(_KEY).get("choices", ()):
        if choice["serial"] > st.session_state.get(_ACKNOWLEDGED, 0):
            st.session_state[_ACKNOWLEDGED] = choice["serial"]
            _choose(view, choice["key"], choice["chosen"])


def _choose(view: View, key: str, chosen: Sequence[int]) -> None:
    place, evaluator = view.navigation.places["explore"], view.evaluation.evaluator
    if key == "all":
        place.set(**dict.fromkeys(FILTER_KEYS))
        view.set_class(None)
        view.set_conditions(where=())
    elif key == "figure":
        place.set(figure=None, of=None)
    elif key == "verdict":
        place.set(verdict=[Verdict(each).key for each in sorted(chosen)])
    elif key == "reason":
        place.set(reason=[Reason(each).name.lower() for each in sorted(chosen)])
    elif key == "class":
        view.set_class(view.loaded.classes[chosen[0]] if chosen else None)
    elif key == "score":
        # The last range holds its upper end.
        edges = [*score_edges(evaluator).tolist()[:-1], None]
        low, high = (edges[min(chosen)], edges[max(chosen) + 1]) if chosen else (None, None)
        place.set(min_score=low, score_below=high)
    else:
        groups = field_groups(evaluator, key.removeprefix(FIELD))
        view.set_conditions(where=with_groups(view.settings.where, groups, chosen))
