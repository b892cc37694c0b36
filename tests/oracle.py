"""pycocotools, run on the same boxes."""

import json

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from boxlens.core.geometry import from_xyxy


def write_coco(folder, gt, pred, seed, scale=1.0):
    """Image ids are shuffled and stored areas differ from the boxes', as in real files."""
    rng = np.random.default_rng(seed)
    ids = (rng.permutation(len(gt)) * 7 + 1).tolist()

    def records(entries):
        for image_id, entry in zip(ids, entries, strict=True):
            for index, box in enumerate(np.round(from_xyxy(entry["boxes"], "ltwh") * scale, 2).tolist()):
                yield entry, index, {"image_id": image_id, "category_id": int(entry["labels"][index]), "bbox": box}

    annotations = [
        record
        | {"id": number, "iscrowd": int(entry["iscrowd"][index])}
        | {"area": record["bbox"][2] * record["bbox"][3] * rng.choice([1, 1, 0.6])}
        for number, (entry, index, record) in enumerate(records(gt), 1)
    ]
    content = {
        "info": {},
        "images": [{"id": image_id, "file_name": f"photo-{image_id}.jpg"} for image_id in ids],
        "categories": [{"id": number, "name": f"class {number}"} for number in range(1, 6)],
        "annotations": annotations,
    }
    results = [record | {"score": float(entry["scores"][index])} for entry, index, record in records(pred)]
    (folder / "gt.json").write_text(json.dumps(content))
    (folder / "pred.json").write_text(json.dumps([results[index] for index in rng.permutation(len(results))]))
    return folder / "gt.json", folder / "pred.json"


def write_lvis(folder, gt, pred, seed):
    """As `write_coco`, with LVIS's lists drawn at random and some labels marked `ignore`."""
    rng, (gt_path, pred_path) = np.random.default_rng(seed), write_coco(folder, gt, pred, seed)
    content = json.loads(gt_path.read_text())
    for category, frequency in zip(content["categories"], "rcffc", strict=True):
        category["frequency"] = frequency
    for image in content["images"]:
        held = {each["category_id"] for each in content["annotations"] if each["image_id"] == image["id"]}
        image["neg_category_ids"] = [each for each in range(1, 6) if each not in held and rng.random() < 0.5]
        image["not_exhaustive_category_ids"] = [each for each in sorted(held) if rng.random() < 0.3]
    for annotation in content["annotations"]:
        annotation["ignore"] = int(rng.random() < 0.1)
    gt_path.write_text(json.dumps(content))
    return gt_path, pred_path


def evaluated(gt_path, pred_path, iou_type="bbox", cap=100):
    truth = COCO(str(gt_path))
    evaluation = COCOeval(truth, truth.loadRes(str(pred_path)), iou_type)
    evaluation.params.maxDets = [1, 10, cap]
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    return evaluation


def uncapped_ap50(gt_path, pred_path):
    gt = COCO(str(gt_path))
    evaluation = COCOeval(gt, gt.loadRes(str(pred_path)), "bbox")
    evaluation.params.iouThrs, evaluation.params.maxDets = np.array([0.5]), [10**6]
    evaluation.params.areaRng, evaluation.params.areaRngLbl = [[0, 1e10]], ["all"]
    evaluation.evaluate()
    evaluation.accumulate()
    precision = evaluation.eval["precision"]
    return precision[precision >= 0].mean()
