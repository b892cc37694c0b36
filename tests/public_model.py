"""DETR's predictions on the indoor photos: a public model on somebody else's labels."""

import json

from tests.support import real

OTHER_NAMES = {"couch": "lounge seat", "tv": "display", "potted plant": "plant", "dining table": "Dining-Tables"}
"""Names that loading does not pair with the labels'."""


def detr_flags(names=None):
    folder, indoor = real("indoor-detr"), real("indoor")
    labels = ["--gt", indoor / "ground-truth", "--images", indoor / "images", "--gt-fix", "drop-unreached"]
    return [*labels, "--pred", folder / "coco_results.json", "--pred-names", names or folder / "id2label.json"]


def write_names(folder, renames=OTHER_NAMES):
    """As a Transformers config.json."""
    names = json.loads((real("indoor-detr") / "id2label.json").read_text())
    content = {"model_type": "detr", "id2label": {key: renames.get(name, name) for key, name in names.items()}}
    (folder / "config.json").write_text(json.dumps(content))
    return folder / "config.json"
