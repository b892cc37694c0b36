"""Draws the two samples of shapes, and writes their labels and made-up predictions beside this file."""

import json
import random
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from PIL import Image, ImageDraw
from pycocotools import mask as coco_mask
from shapely import affinity
from shapely.geometry.base import BaseGeometry as Shape

FOLDER = Path(__file__).parent
WIDTH, HEIGHT = 960, 640
OVERSAMPLING = 3


class Drawing:
    def __init__(self, colour: str) -> None:
        self.picture = Image.new("RGB", (WIDTH * OVERSAMPLING, HEIGHT * OVERSAMPLING), colour)

    def fill(self, shape: Shape, colour: str) -> None:
        self.picture.paste(colour, mask=stencil(shape, OVERSAMPLING))

    def save(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self.picture.reduce(OVERSAMPLING).save(path, quality=85)


def stencil(shape: Shape, scale: int = 1) -> Image.Image:
    picture = Image.new("1", (WIDTH * scale, HEIGHT * scale))
    for part in shapely.get_parts(shape):
        for index, ring in enumerate(shapely.get_rings(part)):
            ImageDraw.Draw(picture).polygon((shapely.get_coordinates(ring) * scale).ravel().tolist(), int(index == 0))
    return picture


def placed(shape: Shape, x: float, y: float, degrees: float) -> Shape:
    return affinity.translate(affinity.rotate(shape, degrees, (0, 0)), x, y)


def oblong(length: float, width: float, x: float = 0) -> Shape:
    return shapely.box(x - length / 2, -width / 2, x + length / 2, width / 2)


def disc(radius: float, x: float = 0, y: float = 0) -> Shape:
    return shapely.Point(x, y).buffer(radius)


def slightly_off(shape: Shape, rng: random.Random) -> Shape:
    stretched = affinity.scale(shape, rng.uniform(0.97, 1.05), rng.uniform(0.97, 1.05))
    return affinity.translate(affinity.rotate(stretched, rng.uniform(-3, 3)), rng.uniform(-3, 3), rng.uniform(-3, 3))


def draw_boat(drawing: Drawing, kind: str, length: float, width: float, place: tuple[float, float, float]) -> None:
    along = np.linspace(-0.5, 0.5, 30)
    half = width / 2 * np.where(along < 0, 1 - 0.6 * along**2, 1 - (2 * np.abs(along)) ** 2.6)
    hull = shapely.Polygon(
        [*zip(along * length, half, strict=True), *zip(along[::-1] * length, -half[::-1], strict=True)]
    )
    parts = [(hull, "#f4f4f0"), (hull.buffer(-4), "#c9a875" if kind == "sailboat" else "#dcdfe2")]
    if kind == "sailboat":
        parts += [(oblong(length * 0.55, 5, -length * 0.12), "#24406e"), (disc(4, length * 0.16), "#555555")]
    else:
        parts += [(oblong(length * 0.36, width * 0.6), "#33404d"), (oblong(length * 0.26, width * 0.5, -6), "#ffffff")]
    drawing.fill(affinity.translate(placed(hull, *place), 4, 5), "#1d4257")
    for part, colour in parts:
        drawing.fill(placed(part, *place), colour)


def marina(name: str, pier_angle: float, seed: int) -> list[tuple[str, str]]:
    """Writes a picture and its labels in DOTA's format. Returns each prediction's class and line."""
    rng, drawing = random.Random(seed), Drawing("#2b607c")
    drawing.fill(placed(oblong(2000, 26), 400, 320, pier_angle), "#8d7b66")
    labels, found = [], []
    berths = [(along, side) for side in (-1, 1) for along in range(-150, 151, 100)]
    boats = [
        (placed(shapely.Point(along, side * 128), 400, 320, pier_angle), pier_angle + side * 90)
        for along, side in berths
    ]
    boats += [(shapely.Point(810, 130), -20), (shapely.Point(840, 470), 115)]
    faults = dict(zip(rng.sample(range(len(berths)), 4), ("missed", "twice", "class", "moved"), strict=True))
    for index, (centre, angle) in enumerate(boats):
        kind, other = rng.sample(("sailboat", "motorboat"), 2)
        length, width = rng.uniform(185, 210), rng.uniform(56, 66)
        place = (centre.x, centre.y, angle + rng.uniform(-2, 2))
        draw_boat(drawing, kind, length, width, place)
        box = placed(oblong(length, width), *place)
        labels.append(f"{corners_text(box)} {kind} 0\n")
        guess, score = slightly_off(box, rng), rng.uniform(0.72, 0.98)
        fault = "turned" if index == len(berths) else faults.get(index)
        if fault == "turned":
            guess = affinity.rotate(box, 38)
        elif fault == "moved":
            guess = placed(oblong(length, width, 0.42 * length), *place)
        elif fault == "twice":
            found.append((kind, score - 0.3, placed(oblong(length, width, 20), *place)))
        if fault != "missed":
            found.append((other if fault == "class" else kind, score, guess))
    drawing.save(FOLDER / "rotated" / "photos" / f"{name}.jpg")
    write(FOLDER / "rotated" / "labels" / f"{name}.txt", "".join(labels))
    return [(kind, f"{name} {score:.2f} {corners_text(box)}\n") for kind, score, box in found]


def corners_text(box: Shape) -> str:
    return " ".join(f"{value:.1f}" for value in shapely.get_coordinates(box)[:4].ravel())


BANANA = disc(105, 0, -50).difference(disc(170, 0, -178)).buffer(-5).buffer(7)
DONUT = disc(68).difference(disc(25))
FOOD: dict[str, list[tuple[Shape, str]]] = {
    "banana": [(BANANA, "#d9b530"), (BANANA.buffer(-6), "#f3d850")],
    "donut": [(DONUT, "#cf9656"), (DONUT.buffer(-8), "#6b3d26")],
    "orange": [(disc(52), "#e07f1a"), (disc(44, -3, -3), "#f39425"), (disc(4, -10, -12), "#5d6b2a")],
}
MASK_FAULTS: dict[str, Callable[[Shape], list[Shape]]] = {
    "": lambda shape: [shape],
    "missed": lambda shape: [],
    "twice": lambda shape: [shape, affinity.translate(shape, 9, 7)],
    "bent the other way": lambda shape: [affinity.rotate(shape, 180)],
    "only the rim": lambda shape: [shape.difference(shape.envelope.centroid.buffer(55))],
    "hole filled": lambda shape: [shape.convex_hull],
}
TABLES = {
    "table-1": "banana:bent the other way,donut:,orange:twice,banana:,orange:,donut:only the rim,banana:,orange:missed",
    "table-2": "donut:hole filled,banana:twice,orange:,donut:,banana:missed,orange:,banana:bent the other way,donut:",
}


def encoded(shape: Shape) -> dict[str, Any]:
    rle = coco_mask.encode(np.asfortranarray(stencil(shape), np.uint8))
    return {"size": rle["size"], "counts": rle["counts"].decode()}


def tables() -> None:
    """Writes the pictures, a COCO data set, and COCO results that have masks and no boxes."""
    rng, images, labels, predictions = random.Random(3), [], [], []
    for image_id, (name, things) in enumerate(TABLES.items(), 1):
        drawing = Drawing("#5b6670")
        for y in range(0, HEIGHT, 128):
            drawing.fill(shapely.box(0, y, WIDTH, y + 2), "#4d5760")
        for index, thing in enumerate(things.split(",")):
            kind, fault = thing.split(":")
            x, y = 135 + index % 4 * 230 + rng.uniform(-12, 12), 180 + index // 4 * 280 + rng.uniform(-55, 55)
            parts = [(placed(part, x, y, (index * 67 + 30) % 360), colour) for part, colour in FOOD[kind]]
            shape = parts[0][0]
            for part, colour in [(affinity.translate(shape, 5, 7), "#434c54"), *parts]:
                drawing.fill(part, colour)
            ids, rle = {"image_id": image_id, "category_id": list(FOOD).index(kind) + 1}, encoded(shape)
            sizes = {"bbox": coco_mask.toBbox(rle).tolist(), "area": int(coco_mask.area(rle))}
            labels.append({"id": len(labels) + 1, **ids, **sizes, "iscrowd": 0, "segmentation": rle})
            for repeat, guess in enumerate(MASK_FAULTS[fault](shape)):
                score = round(rng.uniform(0.75, 0.98) - 0.3 * repeat, 2)
                predictions.append({**ids, "score": score, "segmentation": encoded(slightly_off(guess, rng))})
        drawing.save(FOLDER / "masks" / "photos" / f"{name}.jpg")
        images.append({"id": image_id, "file_name": f"{name}.jpg", "width": WIDTH, "height": HEIGHT})
    categories = [{"id": number, "name": kind} for number, kind in enumerate(FOOD, 1)]
    data_set = {"images": images, "categories": categories, "annotations": labels}
    write(FOLDER / "masks" / "labels.json", json.dumps(data_set) + "\n")
    write(FOLDER / "masks" / "made-up.json", json.dumps(predictions) + "\n")


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    lines = [*marina("marina-1", 40, seed=1), *marina("marina-2", -55, seed=2)]
    for boat in ("sailboat", "motorboat"):
        write(
            FOLDER / "rotated" / "made-up" / f"Task1_{boat}.txt", "".join(line for kind, line in lines if kind == boat)
        )
    tables()
