import pytest

from tests.io.support import only_warning, photo, rows


def file(kind, points, **more):
    shape = {"label": "cat", "points": points, "shape_type": kind, "group_id": None}
    return {"shapes": [shape], "imagePath": "a.jpg", "imageWidth": 200, "imageHeight": 100, "imageData": None, **more}


@pytest.mark.parametrize(
    ("kind", "points"),
    [
        ("rectangle", [[10, 20], [40, 50]]),
        ("rectangle", [[40, 50], [10, 20]]),
        ("rectangle", [[10, 50], [40, 20]]),
        ("circle", [[25, 35], [34, 47]]),
        ("polygon", [[10, 30], [40, 20], [20, 50]]),
        (None, [[10, 30], [40, 20], [20, 50]]),
    ],
)
def test_a_shape_gives_its_enclosing_box(read, kind, points):
    data = read({"a.json": file(kind, points, imageData="aGVsbG8=")})
    assert (rows(data), data.images[0].size, data.warnings) == ([("a", "cat", 10, 20, 40, 50)], (200, 100), [])


@pytest.mark.parametrize("path", ["..\\photos\\yard.jpg", "../photos/yard.jpg"])
def test_image_path_has_the_saving_systems_separators(read, path):
    photos = {"photos/yard.jpg": photo(), "photos/porch.jpg": photo()}
    data = read({"json/1.json": file("rectangle", [[1, 2], [3, 4]], imagePath=path), **photos})
    assert data.images[0].photo.name == "photos/yard.jpg"


def test_points_and_lines_are_left_out_aloud(read):
    only_warning(read({"a.json": file("line", [[1, 2], [3, 4]])}), "left out 1 shape without a box (line: 1)")
