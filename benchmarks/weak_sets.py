"""Seeded data sets whose errors come in clusters, with or without a weakness planted in a pair of fields."""

from dataclasses import replace

import numpy as np

from boxlens.core.boxes import Boxes
from boxlens.core.dataset import Dataset
from boxlens.core.images import ImageInfo, Images
from boxlens.core.table import object_column

SIZE = np.array([1280, 720])
CLASSES = ("bike", "bus", "car", "dog", "person")
LEAST_PLANTED = 60


class WeakSet:
    """No field bears on any error until `plant` is called.

    Each seed has its own size (200 to 1,500 images), recall and strength of clustering. An image's objects share one
    chance of being found, and its false positives one rate. With `videos`, so do the frames of a sequence, in part, and
    the light, the weather and the camera are those of the sequence.
    """

    def __init__(self, seed, videos=False, images=None):
        self.rng = rng = np.random.default_rng(seed)
        count = images or int(rng.integers(200, 1500))
        sequence = np.sort(rng.integers(0, rng.integers(10, 80), count)) if videos else np.arange(count)

        def by_sequence(values, shares=None):
            return rng.choice(values, count, p=shares)[sequence]

        def luck():
            return rng.normal(0, rng.uniform(0.5, 2), count) + videos * rng.normal(0, 1, count)[sequence]

        self.of_images = {
            "light": by_sequence(["day", "night"], [0.7, 0.3]),
            "weather": by_sequence(["clear", "fog", "rain", "snow"]),
            "camera": by_sequence([f"cam{number}" for number in range(8)]),
            "speed": rng.uniform(0, 100, count).round(1),
        }
        self.sequence = [f"drive{number}" if videos else None for number in sequence]
        objects = rng.poisson(6, count)
        self.gt = self._scattered(objects)
        self.gt = replace(self.gt, fields={"occlusion": rng.choice(3, len(self.gt), p=[0.6, 0.25, 0.15])})
        self.chance = 1 / (1 + np.exp(-rng.uniform(0.5, 3) - luck()))[self.gt.image]
        self.wrong = self._scattered(rng.poisson(np.minimum(rng.uniform(0.3, 2) * np.exp(luck() / 2), 30)))

    def _scattered(self, counts):
        rng, total = self.rng, counts.sum()
        sides = np.exp(rng.uniform(np.log(14), np.log(150), (total, 1))) * rng.uniform(0.7, 1.4, (total, 2))
        corners = rng.random((total, 2)) * (SIZE - sides)
        classes = rng.choice(len(CLASSES), total, p=[0.1, 0.1, 0.35, 0.1, 0.35])
        return Boxes.from_xyxy(
            np.hstack([corners, corners + sides]), np.repeat(np.arange(len(counts)), counts), classes
        )

    def plant(self, factor=0.5):
        """Multiplies the chance of being found in a random pair of values. Returns its two conditions."""
        columns = {name: self.of_images[name][self.gt.image] for name in ("light", "weather", "camera")}
        columns["class"], columns["occlusion"] = np.array(CLASSES)[self.gt.class_index], self.gt.fields["occlusion"]
        columns["size"] = np.array(["small", "medium", "large"])[np.digitize(self.gt.area, [32**2, 96**2])]
        while True:
            values = {name: self.rng.choice(columns[name]) for name in self.rng.choice(list(columns), 2, replace=False)}
            inside = np.all([columns[name] == value for name, value in values.items()], axis=0)
            if inside.sum() >= LEAST_PLANTED:
                self.chance, self.planted = np.where(inside, factor * self.chance, self.chance), inside
                return {f"{name}={value}" for name, value in values.items()}

    def run(self):
        """One detector's output. Each call draws anew which objects are found."""
        found = replace(self.gt, fields={})[self.rng.random(len(self.gt)) < self.chance]
        pred = found.followed_by(self.wrong)
        pred = pred[np.argsort(pred.image, kind="stable")]
        pred = replace(pred, score=self.rng.uniform(0.3, 1, len(pred)), row=np.arange(len(pred)))
        rows = [ImageInfo(f"{row:05}.jpg", tuple(SIZE), sequence=name) for row, name in enumerate(self.sequence)]
        fields = {name: object_column(column.tolist()) for name, column in self.of_images.items()}
        return Dataset(self.gt, pred, replace(Images.from_rows(rows), fields=fields), CLASSES)
