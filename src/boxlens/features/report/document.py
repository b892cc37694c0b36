"""The whole file. It holds no date, so the same input gives the same bytes."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from boxlens.core.class_settings import class_conf_text, renames_text
from boxlens.core.dataset import Dataset
from boxlens.core.wording import number_of, threshold_text
from boxlens.engine.evaluation import Evaluation
from boxlens.features.comparison.runs import LETTERS, Comparison
from boxlens.features.predictions import NEEDS_LABELS
from boxlens.features.report.one_run import run_sections
from boxlens.features.report.provenance import command, summarise
from boxlens.features.report.two_runs import comparison_sections
from boxlens.features.review.corrections import CAUTION
from boxlens.io.loading import Progress, Run
from boxlens.io.workspace import named_runs
from boxlens.render.drawing.marks import HIDDEN_AT_FIRST, STYLES
from boxlens.render.sentences import slice_sentence

_TEMPLATES = Environment(
    loader=PackageLoader("boxlens.features.report", ""),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_FACTS_OF_LABELS = ("Coverage", "Objects", "Labels", "Protocol")


def _quietly(share: float, step: str) -> None:
    pass


def run_report(run: Run, evaluation: Evaluation, progress: Progress = _quietly) -> bytes:
    (name,) = named_runs([run])
    return _render(
        [run],
        [evaluation],
        [""],
        progress,
        title=name,
        settings=evaluation.caption,
        warnings=evaluation.data.warnings,
    )


def comparison_report(runs: Sequence[Run], comparison: Comparison, progress: Progress = _quietly) -> bytes:
    return _render(
        runs,
        comparison.evaluations,
        LETTERS,
        lambda share, step: progress((1 + share) / 2, step),
        title=" against ".join(compared_run.title for compared_run in comparison.compared_runs),
        names=[compared_run.title for compared_run in comparison.compared_runs],
        settings=comparison.caption,
        coverage=comparison.coverage,
        warnings=comparison.warnings,
        comparison=comparison_sections(comparison, lambda share: progress(share / 2, "Resampling")),
    )


def _render(
    runs: Sequence[Run],
    judged: Sequence[Evaluation],
    letters: Sequence[str],
    progress: Progress,
    **more: Any,
) -> bytes:
    sections: list[dict[str, Any]] = []
    for evaluation in judged:
        progress(len(sections) / len(judged), "Drawing")
        sections.append(run_sections(evaluation))
    sources = [summarise("Labels", runs[0], runs[0].gt)] if runs[0].gt.is_given else []
    sources += [
        summarise(f"Predictions {letter}".strip(), run, run.pred) for letter, run in zip(letters, runs, strict=True)
    ]
    unused = HIDDEN_AT_FIRST if judged[0].settings.where else {*HIDDEN_AT_FIRST, "outside"}
    page = _TEMPLATES.get_template("report.html").render(
        plotly=get_plotlyjs(),
        letters=letters,
        has_labels=judged[0].data.has_labels,
        needs_labels=NEEDS_LABELS,
        sections=sections,
        sources=sources,
        facts=_facts(judged, letters),
        command=command(runs, judged),
        styles=[style for key, style in reversed(STYLES.items()) if key not in unused],
        **more,
    )
    # A file's name need not be valid Unicode.
    return page.encode(errors="replace")


def _labels(data: Dataset) -> str:
    if data.corrections is None:
        return "Original, without the corrections"
    return f"Corrected, with {number_of(data.corrections, 'fix', 'fixes')} to the files named here. {CAUTION}"


def _facts(judged: Sequence[Evaluation], letters: Sequence[str]) -> dict[str, str]:
    def each(values: list[str]) -> str:
        return values[0] if len(set(values)) == 1 else "; ".join(map("{}: {}".format, letters, values))

    data, protocol, settings = judged[0].data, judged[0].protocol, judged[0].settings
    photos = sum(image.photo is not None for image in data.images)
    ignored = int(data.gt.crowd_or_difficult.sum())
    more = f", and {ignored:,} more ignored as a crowd or as difficult" * bool(ignored)
    facts = {
        "Images": f"{len(data.images):,}, with {number_of(photos, 'photo')}",
        "Coverage": each([str(evaluation.data.images.coverage()) for evaluation in judged]),
        "Objects": f"{len(data.gt) - ignored:,}{more}",
        **({"Labels": _labels(data)} if settings.labels else {}),
        "Predicted boxes": each([f"{len(run.data.pred):,}" for run in judged]),
        "Protocol": f"{protocol.title}. {protocol.rule.summary}; {protocol.averaging}",
        **({} if settings.max_dets is None else {"Cap": str(protocol.capped_at(settings.max_dets) or "none")}),
        "Overlap measured on": " ".join(settings.captions("iou_type")) or "upright boxes",
        "IoU threshold": threshold_text(judged[0].iou),
        "Confidence threshold": each([threshold_text(run.conf) for run in judged])
        + ". AP is over all scores" * data.has_labels,
        **({"Confidence by class": class_conf_text(own, len(own))} if (own := settings.class_conf) else {}),
        **({"Class map": renames_text(settings.class_map, len(settings.class_map))} if settings.class_map else {}),
        **({"Judged classes": ", ".join(settings.classes)} if settings.classes else {}),
        **({"Ignored labels": " or ".join(each.title for each in settings.ignore)} if settings.ignore else {}),
        **({"Slice": slice_sentence(data)} if settings.where else {}),
        "Suppression": each([nms.title(len(nms.by_class)) if (nms := run.settings.nms) else "none" for run in judged]),
        "Version": f"boxlens {version('boxlens')}",
    }
    return {name: text for name, text in facts.items() if data.has_labels or name not in _FACTS_OF_LABELS}
