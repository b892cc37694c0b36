"""The figures at the best F1. Training tools print those, and at a low confidence ours look nothing like them."""

import streamlit as st

from boxlens.app.state.view import View
from boxlens.core.settings import Settings
from boxlens.core.wording import ratio_text, threshold_text
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.evaluator import Evaluator
from boxlens.engine.metrics.counts import Counts, count
from boxlens.features.working_points import Goal, working_point

# Under a rule that is not ordered by score the search takes dozens of matches, which every tab would wait for.
_MOST_REMATCHED = 20_000


def show_beside_best_f1(view: View) -> None:
    """The figures at the present confidence and, where another is better, at that one with a button for it."""
    evaluation, better = view.evaluation, None
    if not evaluation.data.has_scores:
        return
    now = count(evaluation, view.class_index)
    is_mixed = view.class_index is None and evaluation.confidence.has_own.any()
    lines = [f"**Now,** {_figures(None if is_mixed else evaluation.conf_of(view.class_index), now)}"]
    no_better = "No single confidence gives a better F1." if is_mixed else "That is the **best F1.**"
    if not evaluation.protocol.rule.by_score and len(evaluation.data.pred) > _MOST_REMATCHED:
        lines.append("**Best F1:** the Working point tab searches for it.")
    elif best := evaluation.evaluator.recent(16, _best, evaluation.settings.at_confidence(0), view.class_index):
        better = best[0] if (best[1].f1 or 0) > (now.f1 or 0) else None
        lines.append(no_better if better is None else f"**Best F1,** {_figures(*best)}")
    st.markdown("  \n".join(lines), width="content")
    if better is not None:
        st.button(f"Use confidence {threshold_text(better)}", key="best-f1", on_click=view.use_conf, args=(better,))


def _figures(conf: float | None, counts: Counts) -> str:
    rates = {"precision": counts.precision, "recall": counts.recall, "F1": counts.f1}
    figures = ", ".join(f"{name} **{ratio_text(value)}**" for name, value in rates.items())
    return f"{'with confidences by class' if conf is None else f'at confidence {threshold_text(conf)}'}: {figures}."


def _best(evaluator: Evaluator, settings: Settings, class_index: int | None) -> tuple[float, Counts] | None:
    best = working_point(Evaluation(evaluator, settings), Goal(), class_index)
    return (best.conf, best.counts) if best else None
