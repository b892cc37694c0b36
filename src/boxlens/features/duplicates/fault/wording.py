"""What a service did, and what a better setting would do, in sentences."""

import math
from collections.abc import Iterator

from boxlens.core.geometry import CONVENTIONS
from boxlens.core.wording import number_of
from boxlens.features.duplicates.fault.remedy import HARSHEST, Remedy
from boxlens.features.duplicates.fault.service import NmsFit, Service, Variant
from boxlens.features.duplicates.fault.tracing import Traced


def extra(count: int) -> str:
    return number_of(count, "extra box", "extra boxes")


def nms_sentence(service: Service, traced: Traced) -> str:
    if service.cause == "unknown":
        if traced.rescored:
            rescored = number_of(traced.rescored, "box", "boxes")
            return f"The service changed the scores of {rescored}, as Soft-NMS does, which hides its setting."
        if service.variants:
            return "A sound NMS and one that reads the wrong notation would both give this output. Try more images."
        return "No one setting of NMS, and no one fault that boxlens knows, gives this output."
    fit = service.fits[0]
    if service.cause == "no-nms":
        return (
            f"The service dropped no candidate for its overlap, which reaches IoU {fit.low:.2f}. Its NMS is missing, "
            "has a higher threshold than that, or is given widths and heights where it expects corners."
        )
    if service.cause == "by-tile":
        return (
            f"The service runs NMS on each tile (or other part) of an image, and not again on the whole: it drops "
            f"boxes from IoU {fit.high:.2f} up, yet returns {number_of(fit.misfits, 'box', 'boxes')} with more overlap."
        )
    apart = f", apart from {number_of(fit.misfits, 'box', 'boxes')}" if fit.misfits else ""
    if service.cause == "wrong-notation":
        ways = ", or ".join(map(_misreading, service.variants))
        return f"The service's NMS misreads the boxes: {ways}. It runs {_settings(service.fits)}{apart}."
    return f"The service's NMS works. It is {_method(service.variants[0])}, {_settings(service.fits)}{apart}."


def _method(variant: Variant) -> str:
    return "Fast NMS" if variant.fast else variant.method.title + " on upright boxes" * variant.upright


def _misreading(variant: Variant) -> str:
    given, expected = (f"{name} ({CONVENTIONS[name]})" for name in variant.notation or ())
    return f"it is given {given} and expects {expected}"


def _settings(fits: tuple[NmsFit, ...]) -> str:
    ranges = [f"with a threshold {_between(fit.low, fit.high)}" for fit in fits]
    if len(ranges) > len(set(ranges)):
        return f"{ranges[0]} (the boxes do not show whether by class or across classes)"
    modes = ("across classes" if fit.agnostic else "by class" for fit in fits)
    return ", or ".join(f"{mode} {text}" for mode, text in zip(modes, ranges, strict=True))


def _between(low: float, high: float) -> str:
    """Rounded outwards, so that the true value stays inside."""
    return f"between {math.floor(low * 1000) / 1000:.3f} and {math.ceil(high * 1000) / 1000:.3f}"


def filter_sentences(service: Service, traced: Traced) -> Iterator[str]:
    """About the confidence cut, the cap and the rounding."""
    cut = f"drops scores below a confidence {_between(*service.conf)}" if service.conf else ""
    cap = f"returns at most {number_of(service.cap, 'box', 'boxes')} for an image" if service.cap else ""
    if service.conf_or_cap:
        yield f"It either {cut}, or {cap}."
    else:
        yield from (f"It {text}." for text in (cut, cap) if text)
    rounded = [
        f"{noun} to {number_of(decimals, 'decimal') if decimals else 'whole numbers'}"
        for noun, decimals in (("coordinates", traced.box_decimals), ("scores", traced.score_decimals))
        if decimals is not None
    ]
    if rounded:
        yield f"It rounds {' and '.join(rounded)}."


def remedy_sentence(remedy: Remedy | None, extra_boxes: int) -> str:
    if remedy is None:
        return "No setting of NMS gives a better F1 than the service's without lowering mAP."
    removed = extra_boxes - remedy.extra_boxes
    effect = f"remove {removed:,} of the {extra(extra_boxes)}" if removed >= 0 else f"add {extra(-removed)}"
    if remedy.objects_lost is None:
        return f"{remedy.setting}, would {effect}. Without labels, it is unknown how many objects that would lose."
    lost = number_of(remedy.objects_lost, "object") if remedy.objects_lost else "no object"
    gained = f" It would find {number_of(n, 'object')} that the service misses." if (n := remedy.objects_gained) else ""
    return f"{remedy.setting}, would {effect} and lose {lost}.{gained}"


def limit_sentence(beyond_nms: int, extra_boxes: int) -> str:
    harshest = f"NMS at {HARSHEST.threshold:g} across classes"
    if not beyond_nms:
        return f"None of the extra boxes is out of reach: {harshest} leaves none."
    return (
        f"{beyond_nms:,} of the {extra(extra_boxes)} would remain even after {harshest}. "
        "Those overlap the other boxes too little, so only a better model or a higher confidence removes them."
    )
