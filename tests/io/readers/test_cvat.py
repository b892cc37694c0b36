import pytest

from tests.io.support import only_warning, photo, rows

CORNERS = 'xtl="10.5" ytl="20" xbr="50.5" ybr="40"'


def image(shapes, name="a.jpg"):
    return {"a.xml": f'<annotations><image name="{name}" width="200" height="100">{shapes}</image></annotations>'}


@pytest.mark.parametrize(
    ("shape", "box"),
    [
        (f"box {CORNERS}", (10.5, 20, 50.5, 40)),
        (f'box {CORNERS} rotation="90"', (20.5, 10, 40.5, 50)),
        ('box xtl="40" ytl="40" xbr="60" ybr="60" rotation="45.0"', (35.8579, 35.8579, 64.1421, 64.1421)),
        ('polygon points="10.5,30;25,20;50,40.25"', (10.5, 20, 50, 40.25)),
        ('mask rle="0, 9" left="5" top="6" width="3" height="4"', (5, 6, 8, 10)),
        ('ellipse cx="50" cy="50" rx="20" ry="10" rotation="90"', (40, 30, 60, 70)),
    ],
)
def test_a_shape_gives_its_enclosing_box(read, shape, box):
    data = read(image(f'<{shape} label="cat"/>'))
    assert (rows(data), data.images[0].size, data.warnings) == ([("a.jpg", "cat", *box)], (200, 100), [])


@pytest.mark.parametrize("tag", ["polyline", "points", "skeleton", "tag"])
def test_shapes_without_a_box_are_left_out_aloud(read, tag):
    data = read(image(f'<box label="cat" {CORNERS}/><{tag} label="cat" points="1,2;3,4"/>'))
    assert len(data.gt) == 1
    only_warning(data, f"left out 1 shape without a box ({tag}: 1)")


def test_the_name_is_a_path(read):
    data = read(image("", "day/a.jpg") | {"images/day/a.jpg": photo(), "images/night/a.jpg": photo()})
    assert data.images[0].photo.name == "images/day/a.jpg"


def test_video_tracks_by_frame_without_those_outside(read):
    size = "<original_size><width>64</width><height>48</height></original_size>"
    meta = f"<meta><task><start_frame>0</start_frame><stop_frame>3</stop_frame>{size}</task></meta>"
    boxes = "".join(f'<box frame="{n}" outside="{int(n == 2)}" keyframe="{int(n != 1)}" {CORNERS}/>' for n in range(3))
    xml = f'<annotations>{meta}<track id="0" label="car">{boxes}</track></annotations>'
    data = read({"a.xml": xml})
    assert [row[:2] for row in rows(data)] == [("frame_000000.png", "car"), ("frame_000001.png", "car")]
    assert [image.size for image in data.images] == [(64, 48)] * 4
