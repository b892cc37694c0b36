import pytest

from tests.io.support import only_warning, photo, refused, rows

BOX = (10, 20, 40, 60)


@pytest.mark.parametrize(
    ("text", "name", "difficult"),
    [
        ("cat 10 20 40 60", "cat", False),
        ("cat 10 20 40 60 difficult", "cat", True),
        ("cat 10 20 40 60 1", "cat", True),
        ("cat 10 20 40 60 0", "cat", False),
        ("\n\ntraffic light  10\t20 40 60  \r\n\r\n", "traffic light", False),
        ("boeing 747 10 20 40 60", "boeing 747", False),
        ("# class left top right bottom\ncat 10,0 20,0 40,0 60,0", "cat", False),
        ("class left top right bottom\ncat 10 20 40 60", "cat", False),
        ("# checked on Monday\ncat 10 20 40 60", "cat", False),
        ("7 10 20 40 60", "7", False),
    ],
)
def test_labels_are_read_from_the_right(read, text, name, difficult):
    data = read({"a.txt": text})
    assert (rows(data), data.gt.difficult.tolist(), data.warnings) == ([("a", name, *BOX)], [difficult], [])


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("cat 0.9 10 20 40 60", "cat"),
        ("cat .9 10 20 40 60", "cat"),
        ("cat 90% 10 20 40 60", "cat"),
        ("cat 10 20 40 60 0.9", "cat"),
        ("boeing 747 0,9 10 20 40 60", "boeing 747"),
        ("0 0.9 10 20 40 60", "0"),
    ],
)
def test_predictions_have_a_score(read, text, name):
    assert rows(read({"a.txt": text}, "pred"), "pred") == [("a", name, *BOX, 0.9)]


def test_fractions_are_read_as_such_aloud(read):
    data = read({"a.txt": "cat 0.05 0.2 0.2 0.6", "a.jpg": photo()})
    assert rows(data) == [("a.jpg", "cat", *BOX)]
    only_warning(data, "read as fractions of the image", "--gt-fix pixels")


@pytest.mark.parametrize(
    ("side", "text"),
    [
        ("gt", "cat 10 20 40 60\ncat 10 20 40"),
        ("gt", "cat 10 20 40 60\ncat 10 20 40 60 hard"),
        ("gt", "cat 10 20 40 60\ncat 0.9 10 20 40 60"),
        ("gt", "cat 10 20 40 60\ncat 1 2 3 4 5 6 7 8"),
        ("gt", "cat 10 20 40 60\n10 20 40 60"),
        ("pred", "cat 0.9 10 20 40 60\ncat 10 20 40 60"),
        ("pred", "cat 0.9 10 20 40 60\ncat 0.9 10 20 40 60 3"),
    ],
)
def test_a_row_of_another_shape_is_refused_by_its_line(read, side, text):
    with refused("a.txt, line 2: expected a class"):
        read({"a.txt": text}, side)
