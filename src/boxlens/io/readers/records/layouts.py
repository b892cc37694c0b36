"""The known layouts. To read another tool's records, add one to `LAYOUTS`."""

from typing import Any

from boxlens.io.readers.records.layout import Layout, at, first

_ENTRIES_TRIED_FIRST = 20
_CENTRE = ("x", "y", "width", "height")
_EXTREMES = ("xmin", "ymin", "xmax", "ymax")
_CORNERS = ("x1", "y1", "x2", "y2")
_FLORENCE_TASKS = (
    "<OD>",
    "<REGION_PROPOSAL>",
    "<DENSE_REGION_CAPTION>",
    "<CAPTION_TO_PHRASE_GROUNDING>",
    "<OPEN_VOCABULARY_DETECTION>",
)


def _tensorflow_entries(content: Any) -> Any:
    """Takes off TensorFlow Serving's wrapper, and the batch dimension of a single image."""
    content = first(content, ("predictions", "outputs")) or content
    if not isinstance(content, dict):
        return content
    if "detection_boxes" not in content:
        return {key: _unbatched(entry) for key, entry in content.items()}
    return _unbatched(content)


def _unbatched(entry: Any) -> Any:
    match entry:
        case {"detection_boxes": [[[*_], *_] | [], *others]}:
            size = len(others) + 1
            lists = {key: value for key, value in entry.items() if isinstance(value, list) and len(value) == size}
            images = [entry | {key: value[index] for key, value in lists.items()} for index in range(size)]
            return images if others else images[0]
    return entry


def _ndjson_images(content: Any) -> Any:
    """Each row of numbers becomes a record."""
    if not isinstance(content, list) or at(content[0] if content else None, "type") != "dataset":
        return None
    images = [line | {"annotations": _ndjson_objects(line)} if isinstance(line, dict) else line for line in content[1:]]
    named = [line for line in images if isinstance(at(line, "file"), str) and isinstance(line.get("split"), str)]
    # Each split has a folder of its own, so two may use one name.
    if len({line["file"] for line in named}) < len({(line["split"], line["file"]) for line in named}):
        for line in named:
            line["file"] = f"{line['split']}/{line['file']}"
    return images


def _ndjson_objects(line: dict[str, Any]) -> list[Any]:
    given = line["annotations"] if isinstance(line.get("annotations"), dict) else {}
    # An image may give its objects both as boxes and as shapes. Ultralytics itself takes rows under any key.
    kind = next((kind for kind in ("obb", "boxes", "pose", "segments", *given) if given.get(kind)), "boxes")
    rows = given.get(kind) or []
    key, stop = {"obb": "corners", "segments": "polygon"}.get(kind, "box"), 5 if kind in ("boxes", "pose") else None
    objects = [
        {"class": row[0], key: row[1:stop], "keypoints": row[5:] * (kind == "pose")}
        if isinstance(row, list) and row
        else None
        for row in (rows if isinstance(rows, list) else [None])
    ]
    outlines = given.get("segments")
    if kind == "boxes" and isinstance(outlines, list) and len(outlines) == len(objects):
        for record, row in zip(objects, outlines, strict=True):
            if record and isinstance(row, list) and row[:1] == [record["class"]]:
                record["polygon"] = row[1:]
    return objects


def _by_id(names: Any) -> dict[Any, Any]:
    return dict(enumerate(names)) if isinstance(names, list) else names if isinstance(names, dict) else {}


def _bdd_frames(content: Any) -> Any:
    frames = first(content, ("frames",))
    match frames:
        # The first release has a file an image, with its objects in the only frame.
        case [{"objects": objects}]:
            return content | {"labels": objects}
    return frames or content


# They are tried in this order.
LAYOUTS = (
    Layout(name="transformers", title="Transformers JSON", box=("box",), sides=_EXTREMES),
    Layout(
        name="ultralytics",
        title="Ultralytics JSON",
        box=("box",),
        sides=_CORNERS,
        label=("name", "class", "label"),
        fixed_unit=False,
    ),
    Layout(
        name="ultralytics-obb",
        title="Ultralytics rotated JSON",
        box=(),
        corners=("poly",),
        required=("rbox",),
        label=("category_id",),
    ),
    Layout(
        name="supervision",
        title="supervision JSON",
        box=("",),
        sides=("x_min", "y_min", "x_max", "y_max"),
        corners=("xyxyxyxy",),
        label=("class_name", "label", "class_id"),
    ),
    Layout(name="yolov5", title="YOLOv5 JSON", box=("",), sides=_EXTREMES, fixed_unit=False),
    Layout(name="gemini", title="Gemini JSON", box=("box_2d",), y_first=True, unit="thousandths"),
    # Qwen2.5-VL writes pixels under the same key.
    Layout(name="qwen", title="Qwen JSON", box=("bbox_2d",), unit="thousandths", fixed_unit=False),
    Layout(
        name="florence-2",
        title="Florence-2 JSON",
        objects=_FLORENCE_TASKS,
        box=("bboxes",),
        label=("labels", "bboxes_labels"),
        score=("scores",),
    ),
    Layout(
        name="roboflow",
        title="Roboflow inference JSON",
        # A workflow wraps the model's reply once more.
        objects=("predictions", "predictions.predictions"),
        box=("",),
        sides=_CENTRE,
        convention="cxcywh",
        label=("class", "class_name", "class_id"),
        prepare=lambda content: first(content, ("outputs",)) or content,
    ),
    Layout(
        name="tensorflow",
        title="TensorFlow JSON",
        objects=("",),
        box=("detection_boxes",),
        y_first=True,
        unit="fractions",
        fixed_unit=False,
        label=("detection_class_entities", "detection_classes"),
        score=("detection_scores",),
        prepare=_tensorflow_entries,
    ),
    Layout(
        name="darknet",
        title="Darknet JSON",
        objects=("objects",),
        box=("relative_coordinates",),
        sides=("center_x", "center_y", "width", "height"),
        convention="cxcywh",
        unit="fractions",
        label=("name", "class_id"),
    ),
    Layout(
        name="megadetector",
        title="MegaDetector JSON",
        objects=("detections",),
        box=("bbox",),
        convention="ltwh",
        unit="fractions",
        score=("conf",),
        image=("file",),
        prepare=lambda content: at(content, "images") if at(content, "detection_categories") else None,
        class_names=lambda content: _by_id(content["detection_categories"]),
    ),
    Layout(
        name="ultralytics-ndjson",
        title="Ultralytics NDJSON",
        objects=("annotations",),
        box=("box",),
        corners=("corners",),
        polygon=("polygon",),
        convention="cxcywh",
        unit="fractions",
        label=("class",),
        image=("file",),
        kind="data set",
        prepare=_ndjson_images,
        class_names=lambda content: _by_id(content[0].get("class_names")),
    ),
    Layout(
        name="hugging-face",
        title="Hugging Face data set",
        objects=("objects",),
        box=("bbox", "bboxes", "boxes"),
        convention="ltwh",
        fixed_notation=False,
        fixed_unit=False,
        label=("category", "categories", "label", "labels", "category_id", "class", "classes"),
        score=("score", "scores"),
        kind="data set",
    ),
    Layout(
        name="createml",
        title="CreateML JSON",
        objects=("annotations", "annotation"),
        box=("coordinates",),
        sides=_CENTRE,
        convention="cxcywh",
        kind="data set",
    ),
    Layout(
        name="detectron2",
        title="Detectron2 JSON",
        objects=("annotations",),
        box=("bbox",),
        required=("bbox_mode",),
        label=("category_id",),
        kind="data set",
    ),
    Layout(
        name="bdd100k",
        title="BDD100K JSON",
        objects=("labels",),
        box=("box2d",),
        sides=_CORNERS,
        polygon=("poly2d",),
        background=("lane", "drivable", "area/", "direct", "alternative"),
        label=("category",),
        track=("id",),
        image=("name",),
        kind="data set",
        prepare=_bdd_frames,
    ),
    # These two come last, since {"objects": {"boxes": ...}} would pass for an image called "objects".
    Layout(
        name="torchvision",
        title="torchvision JSON",
        objects=("", "instances"),
        box=("boxes", "pred_boxes"),
        fixed_notation=False,
        fixed_unit=False,
        label=("text_labels", "labels", "pred_classes", "classes", "class_ids", "class_id", "label", "cls"),
        score=("scores", "score", "confidences", "confidence", "conf"),
        kind="either",
    ),
    Layout(
        name="mmdetection",
        title="MMDetection JSON",
        objects=("", "pred_instances"),
        box=("bboxes",),
        label=("label_names", "labels"),
        score=("scores",),
        kind="either",
        prepare=lambda content: first(content, ("predictions",)) or content,
    ),
)


def layout_of(content: Any) -> Layout | None:
    """The layout of decoded JSON. Content without a box is taken for the first that has an empty place for some."""
    # The first few images nearly always tell, which spares going through a long file once for each layout.
    for most in (_ENTRIES_TRIED_FIRST, None):
        if found := next((layout for layout in LAYOUTS if layout.finds_boxes(content, most)), None):
            return found
    return next((layout for layout in LAYOUTS if layout.finds_empty_image(content)), None)
