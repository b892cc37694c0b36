"""What the model saw: its input, with the boxes that its own tools would show."""

from dataclasses import replace

from boxlens.core.model_info import USUAL_CONF, ModelInfo
from boxlens.core.wording import score_text
from boxlens.features.models.detections import Candidates, as_boxes, on_photo
from boxlens.features.models.detector import Prepared
from boxlens.features.models.preprocessing import Placement
from boxlens.render.drawing.marks import UNJUDGED, Mark
from boxlens.render.drawing.painter import Painter
from boxlens.render.drawing.pictures import as_jpeg

_SIDE = 480
_MOST_BOXES = 100


def input_picture(prepared: Prepared, candidates: Candidates, model: ModelInfo) -> bytes:
    size = prepared.placement.canvas
    found = on_photo(replace(candidates, mask_logits=None), Placement(size, size, size), model.nms)
    boxes = as_boxes(found.xyxy, found.score, found.class_index, found.corners)
    marks = []
    for row in range(min(_MOST_BOXES, int((found.score >= USUAL_CONF).sum()))):
        class_index, score = found.class_index.item(row), found.score.item(row)
        caption = f"{model.class_name(class_index)[:30]} {score_text(score)}"
        marks.append(Mark(f"P{row}", tuple(found.xyxy[row]), class_index, UNJUDGED, caption, (), score, boxes, row))
    painter = Painter(prepared.picture.convert("RGB"), size, (0, 0, *size), _SIDE)
    painter.outline(marks)
    painter.caption(marks)
    return as_jpeg(painter.picture)
