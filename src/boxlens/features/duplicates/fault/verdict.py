"""Who is at fault: did the service's NMS work, and would a better setting cure what is left?"""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from boxlens.core.dataset import Dataset
from boxlens.core.wording import number_of
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.evaluator import Evaluator
from boxlens.features.duplicates.fault import wording
from boxlens.features.duplicates.fault.remedy import HARSHEST, Remedy, extra_boxes, find_remedy
from boxlens.features.duplicates.fault.service import HIGHEST_USUAL, Service, infer_service
from boxlens.features.duplicates.fault.tracing import trace_returned

Culprit = Literal["post-processing", "model", "neither", "unknown"]
REMEDY_HEADING = "What a better setting would do"
_ENOUGH_TRACED = 0.8


@dataclass(frozen=True)
class Fault:
    culprit: Culprit
    verdict: str
    sections: dict[str, list[str]]
    """The evidence, in sentences under their headings."""
    service: Service = field(default_factory=lambda: Service("unknown"))
    remedy: Remedy | None = None
    beyond_nms: int | None = None
    """The extra boxes that no NMS can remove."""

    def to_dict(self) -> dict[str, Any]:
        service, remedy = self.service, self.remedy
        return {
            "culprit": self.culprit,
            "verdict": self.verdict,
            "evidence": [line for lines in self.sections.values() for line in lines],
            "readings": [*map(asdict, service.fits)],
            "cause": service.cause,
            "conf": service.conf and dict(zip(("low", "high"), service.conf, strict=True)),
            "cap": service.cap,
            "better": remedy and vars(remedy) | {"setting": remedy.setting.key},
            "beyond_nms": self.beyond_nms,
        }


def find_fault(raw: Evaluation, served: Dataset) -> Fault:
    """Decides whether the model or the post-processing is responsible for the extra boxes.

    Args:
        raw: The model's candidates before post-processing. Its settings are used to count extra boxes in both.
        served: What the service returned for the same images.
    """
    candidates = number_of(len(raw.data.pred), "candidate")
    if len(served.pred) > len(raw.data.pred):
        sizes = f"{len(served.pred):,} boxes were returned for {candidates}."
        return Fault("unknown", "Post-processing only takes boxes away. Are the two files swapped?", {"Why": [sizes]})
    traced = trace_returned(raw.data, served)
    share = f"{int(traced.returned.sum()):,} of the {number_of(len(served.pred), 'returned box', 'returned boxes')}"
    if not len(served.pred) or traced.returned.sum() < _ENOUGH_TRACED * len(served.pred):
        verdict = "These two files are not stages of one detector, or the service merges boxes."
        return Fault("unknown", verdict, {"Why": [f"Only {share} are among the raw candidates."]})

    service = infer_service(raw.data.pred, traced)
    remedy = find_remedy(raw, traced.returned, service)
    output = Evaluation(Evaluator(served).within(raw.settings.where), raw.settings)
    left = extra_boxes(output)
    beyond_nms = min(extra_boxes(output, HARSHEST), left)
    sections = {
        "What the service does": [
            wording.nms_sentence(service, traced),
            *wording.filter_sentences(service, traced),
            f"The model gives {candidates}, and {share} are among them.",
            f"Objects have {wording.extra(extra_boxes(raw))} before the post-processing and {left:,} after.",
        ]
    }
    if left or (remedy and remedy.objects_gained):
        sections[REMEDY_HEADING] = [wording.remedy_sentence(remedy, left)]
    if left:
        sections["What no NMS can remove"] = [wording.limit_sentence(beyond_nms, left)]
    return Fault(*_verdict(service, remedy, left, beyond_nms), sections, service, remedy, beyond_nms)


def _verdict(service: Service, remedy: Remedy | None, left: int, beyond_nms: int) -> tuple[Culprit, str]:
    """A broken NMS is at fault whatever it leaves. One that works is at fault only if a better setting is a cure."""
    if service.cause == "wrong-notation":
        return "post-processing", "The post-processing is at fault: its NMS reads the boxes in the wrong notation."
    if service.cause == "by-tile":
        return "post-processing", "The post-processing is at fault: it needs one more NMS after the tiles are joined."
    if not left:
        return "neither", "Neither is at fault: the service returns no extra box."
    if service.cause == "unknown":
        return "unknown", "It is unknown who is at fault, since what the service does could not be worked out."
    removed = left - remedy.extra_boxes if remedy else 0
    has_labels = not remedy or remedy.objects_lost is not None
    is_too_loose = min(fit.low for fit in service.fits) > HIGHEST_USUAL
    if service.cause == "no-nms" and removed > 0 and (has_labels or is_too_loose):
        return "post-processing", "The post-processing is at fault: its NMS is missing, or never acts."
    if 2 * removed >= left and (has_labels or is_too_loose):
        cure = "cures this" if removed == left else f"removes {removed:,} of the {wording.extra(left)}"
        return "post-processing", f"The post-processing is at fault: its NMS works, but a better setting {cure}."
    if has_labels or 2 * beyond_nms > left:
        return "model", "The model is at fault: no setting of NMS removes most of its extra boxes without doing harm."
    return "unknown", "It is unknown who is at fault: only labels can tell these extra boxes from close neighbours."
