"""`nms --out`: a kept record stays as it was."""

import csv
import json
from pathlib import Path

import pytest

from boxlens.core.errors import InputError
from boxlens.io.loading import open_run, source_from
from boxlens.io.source import NO_LABELS
from boxlens.io.writers.kept.writer import KeptWriter
from tests.io.support import photo, read_alone, write

MORE = {"segmentation": [[0, 0, 9, 0, 9, 9]], "keypoints": [1, 2.5, 2], "track_id": 2**70, "мой": {"a": None}}
RECORDS = [
    {"id": 31, "image_id": "07", "category_id": 2, "bbox": [0.1, 0.2, 10.123456789012, 10], "score": 0.9, **MORE},
    {"id": 32, "image_id": "07", "category_id": 2, "bbox": [0, 0, 10, 10], "score": 0.8, **MORE},
    {"id": 11, "image_id": 3, "category_id": 1.0, "bbox": [5, 5, 4, 4], "score": 1, "area": 16},
]
TABLE = "note;file;class;conf;x1;y1;x2;y2;track\n=a;b.jpg;cat;0,90;-1,5;0;10;10;007\n;b.jpg;cat;0,8;0;0;10;10;8\n"


@pytest.fixture
def kept(run, tmp_path, monkeypatch):
    """Writes the files, and gives the kept records or rows, and the messages."""
    monkeypatch.chdir(tmp_path)

    def call(files, out, *flags):
        for name, content in files.items():
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
        done = run("nms", "--pred", Path(next(iter(files))).parts[0], "--out", out, "--overwrite", *flags)
        assert done.status == 0, done.err
        text = Path(out).read_text("utf-8-sig")
        delimiter = ";" if ";" in text.partition("\n")[0] else ","
        return json.loads(text) if out.endswith("json") else [
            *csv.DictReader(text.splitlines(), delimiter=delimiter)
        ], done.err

    return call


def without(key, records):
    return [{name: value for name, value in record.items() if name != key} for record in records]


@pytest.mark.parametrize("records", [RECORDS, without("score", RECORDS)], ids=["scored", "unscored"])
def test_a_coco_record_stays_as_it_was(kept, records):
    # As text, so that 1 and 1.0 differ, and so does the order of the keys.
    assert json.dumps(kept({"p.json": records}, "kept.json")[0]) == json.dumps([records[0], records[2]])


def test_a_coco_data_set_keeps_its_lists(kept):
    content = {"info": {"year": 2}, "images": [{"id": "07", "file_name": "a.jpg"}, {"id": 3, "file_name": "b.jpg"}]}
    found, _ = kept({"p.json": content | {"annotations": RECORDS}}, "kept.json")
    assert found == content | {"annotations": [RECORDS[0], RECORDS[2]]}


def test_a_record_that_cannot_be_read_shifts_no_other(kept):
    broken = RECORDS[2] | {"bbox": [float("nan"), 0, 1, 1]}
    assert kept({"p/a.json": [broken, RECORDS[1]], "p/b.json": RECORDS[::2]}, "kept.json")[0] == RECORDS[::2]


def test_data_sets_whose_ids_clash_are_kept_apart(kept):
    def data_set(name):
        return {"images": [{"id": 3, "file_name": name}], "annotations": [RECORDS[2] | MORE]}

    found, said = kept({"p/a.json": data_set("a.jpg"), "p/b.json": data_set("b.jpg")}, "kept.json")
    assert [(record["image_id"], record["keypoints"]) for record in found] == [
        (n, [1, 2.5, 2]) for n in ("a.jpg", "b.jpg")
    ]
    assert "Several files become one list" in said


def test_soft_nms_changes_only_the_scores_that_it_lowers(kept):
    found, _ = kept({"p.json": RECORDS}, "kept.json", "--method", "soft-linear")
    assert (found[::2], without("score", found)) == (RECORDS[::2], without("score", RECORDS))
    assert 0 < found[1]["score"] < 0.1


def test_soft_nms_invents_no_score(kept):
    found, said = kept({"p.json": without("score", RECORDS)}, "kept.json", "--method", "soft-linear")
    assert (found, "does not show which ones" in said) == (without("score", RECORDS), True)


def test_a_reading_fix_is_written_into_the_record(kept):
    flags = ("--pred-fix", "scale=2", "--pred-fix", "shift=1", "--pred-fix", "percent")
    found, said = kept({"p.json": RECORDS}, "kept.json", *flags)
    assert found[1] == RECORDS[2] | {"bbox": [10, 10, 8, 8], "area": 64, "category_id": 2, "score": 0.01}
    assert found[0]["segmentation"] == [[0, 0, 18, 0, 18, 18]]
    assert "The keypoints stay as they were" in said


def test_corners_in_a_coco_file_become_cocos_boxes(kept):
    found, _ = kept({"p.json": [RECORDS[0] | {"bbox": [2, 3, 10, 10]}]}, "kept.json", "--pred-box", "xyxy")
    assert found == [RECORDS[0] | {"bbox": [2, 3, 8, 7]}]


def test_a_row_keeps_its_columns_and_their_spelling(kept):
    (row,), _ = kept({"p.csv": TABLE}, "kept.csv")
    assert ";".join(row) == "note;file;class;conf;x1;y1;x2;y2;track;suppression"
    assert ";".join(row.values()) == "'=a;b.jpg;cat;0,90;-1,5;0;10;10;007;Greedy NMS at 0.50, by class"
    (again,), _ = kept({"q.csv": Path("kept.csv").read_text("utf-8")}, "kept.csv", "--nms-iou", 0.4)
    assert again == row | {"suppression": f"{row['suppression']}; then Greedy NMS at 0.40, by class"}


@pytest.mark.parametrize(
    ("files", "flags"),
    [
        ({"p.csv": TABLE}, ["--method", "soft-linear", "--pred-fix", "scale=1.001"]),
        (
            {"p.csv": "image,label,score,x1,y1,x2,y2\nb.jpg,cat,90,2,1,8,9\n"},
            ["--pred-box", "ltwh", "--pred-fix", "percent"],
        ),
        ({"p.csv": "b.jpg,cat,0,0,10,10,0.9,x\n"}, ["--pred-columns", "image,label,x1,y1,x2,y2,score,-"]),
        (
            {"p.csv": "image,label,score,x1,y1,x2,y2\na.jpg,,,,,,\nb.jpg,CAT,0.9,0,0,10,10\n"},
            ["--pred-fix", "fold-names"],
        ),
        ({f"p/{name}.csv": "label,score,x1,y1,x2,y2\ncat,0.9,0,0,10,10\n" for name in "ab"}, []),
        ({"p/a.csv": TABLE, "p/b.csv": "image,label,score,x1,y1,x2,y2\na.jpg,cat,0.9,0,0,10,10\n"}, []),
    ],
)
def test_a_kept_table_reads_the_same_with_no_flags(run, kept, files, flags):
    Path("gt.csv").write_text("image,label,x1,y1,x2,y2\na.jpg,cat,0,0,10,10\nb.jpg,cat,0,0,10,10\n")
    kept(files, "kept.csv", "--gt", "gt.csv", "--trace", "after.csv", *flags)
    assert run("eval", "--gt", "gt.csv", "--pred", "kept.csv", "--trace", "again.csv").status == 0
    columns = ("image", "label", "score", "x1", "y1", "x2", "y2", "verdict")
    after, again = (
        [[row[key] for key in columns] for row in rows if row["verdict"] != "suppressed"]
        for rows in (csv.DictReader(Path(name).read_text("utf-8").splitlines()) for name in ("after.csv", "again.csv"))
    )
    assert again == after


@pytest.mark.parametrize("out", ["kept.json", "kept.csv"])
@pytest.mark.parametrize(
    "files",
    [
        {"p.json": without("score", RECORDS)},
        {"p.csv": "image,label,x1,y1,x2,y2\na.jpg,cat,0,0,9,9\n"},
        {"p.txt": "cat 0 0 9 9"},
    ],
)
def test_no_score_is_invented(kept, files, out):
    found, _ = kept(files, out)
    assert found
    assert not any("score" in record for record in found)


@pytest.mark.parametrize(
    ("files", "out", "lost"),
    [
        ({"p.json": RECORDS}, "kept.csv", "left out: id, segmentation, keypoints, track_id, мой, area. JSON output"),
        ({"p.csv": TABLE}, "kept.json", "left out: note, track. CSV output"),
        ({"p.txt": "0 0.5 0.5 0.2 0.2 0.9 17"}, "kept.csv", "track ids in the source are left out"),
    ],
)
def test_what_another_format_cannot_hold_is_named(kept, files, out, lost):
    assert lost in kept(files, out)[1]


DIAMOND = [20, 10, 30, 20, 20, 30, 10, 20]
ROTATED = {
    "dota": {"p/Task1_cat.txt": f"a 0.9 {' '.join(map(str, DIAMOND))}"},
    "coco": {
        "p.json": [
            {
                "image_id": "a",
                "category_id": 1,
                "score": 0.9,
                "bbox": [10, 10, 20, 20],
                "poly": DIAMOND,
                "rbox": [20, 20, 14, 14, 0.8],
            }
        ]
    },
    "table": {"p.csv": f'image,label,score,x1,y1,x2,y2,xyxyxyxy\na,cat,0.9,10,10,30,30,"{DIAMOND}"\n'},
}


@pytest.mark.parametrize("scale", [1, 2])
@pytest.mark.parametrize("out", ["kept.json", "kept.csv"])
@pytest.mark.parametrize("source", ROTATED)
def test_a_kept_box_is_still_rotated(kept, source, out, scale):
    kept(ROTATED[source], out, "--pred-fix", f"scale={scale}")
    assert read_alone("pred", out).pred.corners.ravel().tolist() == [scale * number for number in DIAMOND]


def test_a_kept_polygon_is_a_mask_in_json_and_is_named_as_lost_in_a_table(kept, tmp_path):
    files = {"p/a.txt": "0 0.1 0.1 0.5 0.1 0.5 0.4 0.9"}
    images = write(tmp_path / "photos", {"a.jpg": photo()})
    (record,), said = kept(files, "kept.json", "--images", images)
    assert (record["segmentation"], "warning" in said) == ([[20, 10, 100, 10, 100, 40]], False)
    assert "cannot hold masks" in kept(files, "kept.csv", "--images", images)[1]


def test_records_are_never_taken_from_a_file_that_has_changed(tmp_path):
    path = tmp_path / "p.json"
    path.write_text(json.dumps(RECORDS))
    opened = open_run(NO_LABELS, source_from("pred", path), [])
    path.write_text(json.dumps(RECORDS[1:]))
    with pytest.raises(InputError, match="has changed since it was opened"):
        KeptWriter(opened)


def test_what_was_recognised_unasked_changes_no_record(run, tmp_path):
    (tmp_path / "gt.csv").write_text("image,label,x1,y1,x2,y2\na,tvmonitor,0,0,9,9\n")
    (tmp_path / "p.csv").write_text("image,label,score,x1,y1,x2,y2\na,TV,93.5,0,0,9,9\na,TV,20,0,0,9,8\n")
    assert (
        run("nms", "--gt", tmp_path / "gt.csv", "--pred", tmp_path / "p.csv", "--out", tmp_path / "k.csv").status == 0
    )
    (kept,) = (tmp_path / "k.csv").read_text("utf-8-sig").splitlines()[1:]
    assert kept.startswith("a,TV,93.5,0,0,9,9,")
