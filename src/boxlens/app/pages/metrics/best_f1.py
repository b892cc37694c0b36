"""The figures at the best F1. Training tools print those, and at a low confidence ours look nothing like them."""

import streamlit as st

from boxlens.app.state.view import View
from boxlens.core.settings import Settings
from boxlens.core.wording import ratio_text, threshold_text
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.evaluator import Evaluator
from boxlens.engine.metrics.counts import Counts, count
from boxlens.engine.metrics.curves import curve, simplest_conf

# Under a rule that is not ordered by score the search takes dozens of matches, which every tab would wait for.
_MOST_REMATCHED = 20_000


def offer_best_f1(view: View) -> None:
    evaluation = view.evaluation
    if not evaluation.data.has_scores:
        return
    if not evaluation.protocol.rule.by_score and len(evaluation.data.pred) > _MOST_REMATCHED:
        st.markdown("**Best F1:** the Working point tab searches for it.", width="content")
        return
    if not (best := evaluation.evaluator.recent(16, _best, evaluation.settings.at_confidence(0), view.class_index)):
        return
    conf, counts = best
    if (count(evaluation, view.class_index).f1 or 0) >= (counts.f1 or 0):
        st.markdown("**F1 is at its best** at this confidence.", width="content")
        return
    rates = {"precision": counts.precision, "recall": counts.recall, "F1": counts.f1}
    figures = ", ".join(f"{name} **{ratio_text(value)}**" for name, value in rates.items())
    st.markdown(f"**Best F1** is at confidence {threshold_text(conf)}: {figures}.", width="content")
    st.button(f"Use confidence {threshold_text(conf)}", key="best-f1", on_click=view.set_conf, args=(conf,))


def _best(evaluator: Evaluator, settings: Settings, class_index: int | None) -> tuple[float, Counts] | None:
    evaluation = Evaluation(evaluator, settings)
    points = curve(evaluation, class_index)
    best = points.best_point()
    return None if best is None else (simplest_conf(evaluation, points.conf[best]), points.counts(best))
