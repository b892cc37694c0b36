import pytest

import boxlens
from tests.io.examples import voc_file, voc_object
from tests.io.support import counts, photo, refused, rows

CAT = voc_object("cat", 10, 20, 40, 60)


def test_corners_are_read_by_tag_as_floats(read):
    corners = "<xmax>40.75</xmax><ymax> 60 </ymax><xmin>10.5</xmin><ymin>20.25</ymin>"
    data = read({"a.xml": voc_file(f"<object><bndbox>{corners}</bndbox><name>cat</name></object>")})
    assert (rows(data), data.images[0].size) == ([("a", "cat", 10.5, 20.25, 40.75, 60)], (200, 100))


def test_corners_stay_as_written_and_the_voc_protocol_adds_the_pixel(load):
    data = load({"a.xml": voc_file(voc_object("cat", 1, 1, 10, 10))}, {"a.txt": "cat 0.9 1 1 10 5"})
    assert rows(data) == [("a", "cat", 1, 1, 10, 10)]
    assert [boxlens.evaluate(data, protocol=name).counts.tp for name in ("coco", "voc")] == [0, 1]


def test_difficult_objects_are_ignored(load):
    objects = (voc_object("cat", x, 0, x + 9, 9, more=f"<difficult>{int(x > 0)}</difficult>") for x in (0, 20, 40))
    assert counts(load({"a.xml": voc_file("".join(objects))}, {"a.txt": "cat 0.9 20 0 29 9"})) == (0, 0, 1)


def test_boxes_of_parts_are_skipped(read):
    head = voc_object("head", 1, 2, 3, 4).replace("object>", "part>")
    assert rows(read({"a.xml": voc_file(voc_object("cat", 10, 20, 40, 60, more=head))})) == [
        ("a", "cat", 10, 20, 40, 60)
    ]


def test_objects_in_a_wrapper_are_not_lost(read):
    assert len(read({"a.xml": voc_file(f"<objects>{CAT}</objects>")}).gt) == 1


@pytest.mark.parametrize("size", [(0, 0), ("", "")])
def test_a_size_of_zero_gives_way_to_the_photo(read, size):
    data = read({"a.xml": voc_file(CAT, size=size), "a.jpg": photo(64, 80)})
    assert (data.images[0].size, data.warnings) == ((64, 80), [])


def test_a_stale_filename_gives_way_to_the_files_own_name(load):
    gt = {"a.xml": voc_file(CAT, "b.jpg"), "b.xml": voc_file("", "a.jpg")}
    assert counts(load(gt, {"a.txt": "cat 0.9 10 20 40 60", "b.txt": ""})) == (1, 0, 0)


def test_filename_serves_where_the_files_own_name_finds_nothing(load):
    gt = {"1.xml": voc_file(CAT, "yard.jpg"), "2.xml": voc_file("", "porch.jpg")}
    assert counts(load(gt, {"yard.txt": "cat 0.9 10 20 40 60", "porch.txt": ""})) == (1, 0, 0)


def test_an_error_names_the_line(read):
    with refused("a.xml, line 3: expected valid XML"):
        read({"a.xml": voc_file(CAT + CAT.replace("cat", "cat & dog"))})
