import csv
import io
import itertools
import random

import pytest

from boxlens.core.errors import AmbiguousInputError
from boxlens.core.file import File
from boxlens.io.parsing.columns import guess_layouts
from boxlens.io.parsing.delimited import body_of, head_of
from boxlens.io.parsing.document import Document
from boxlens.io.parsing.formula_guard import unguarded
from tests.io.readers.test_records import parquet
from tests.io.support import counts, only_warning, photo, refused, rows

CAT = ("a.jpg", "cat", 10, 20, 40, 60)
HEADER = "image,label,x1,y1,x2,y2\n"
ROW = "a.jpg,cat,10,20,40,60\n"
OPEN_IMAGES = (
    "ImageID,Source,LabelName,Confidence,XMin,XMax,YMin,YMax,IsOccluded,IsTruncated,IsGroupOf,IsDepiction,IsInside\n"
)
TENSORFLOW = "filename,width,height,class,xmin,ymin,xmax,ymax\n"


def test_open_images_has_fractions_with_both_x_first_and_ids_without_extension(read):
    photos = {"00a1.jpg": photo(), "00b2.jpg": photo(9, 9)}
    data = read({"a.csv": OPEN_IMAGES + "00a1,xclick,/m/01yrx,1,0.05,0.2,0.2,0.6,0,0,0,0,0", **photos})
    assert (rows(data), data.warnings) == ([("00a1", "/m/01yrx", 10, 20, 40, 60)], [])


def test_open_images_flags_are_one_zero_or_unknown(read):
    table = OPEN_IMAGES + "".join(f"a,xclick,/m/1,1,0.1,0.{5 + n},0.2,0.6,1,1,{n},1,1\n" for n in (1, 0, -1))
    assert read({"a.csv": table}).gt.crowd.tolist() == [True, False, False]


def test_open_images_codes_take_names_from_the_class_descriptions(read, folder_of):
    names = folder_of({"names.csv": '/m/01yrx,"Cat, domestic"\n/m/2,Dog'}) / "names.csv"
    table = OPEN_IMAGES + "a,xclick,/m/01yrx,1,0.1,0.2,0.2,0.6,0,0,0,0,0"
    assert read({"a.csv": table}, names=names).classes == ("Cat, domestic",)


@pytest.mark.parametrize("corners", ["10,20,40,60", "0.05,0.2,0.2,0.6"])
def test_tensorflow_width_and_height_are_the_images_and_corners_may_be_fractions(read, corners):
    data = read({"a.csv": f"{TENSORFLOW}a.jpg,200,100,cat,{corners}"})
    assert (rows(data), data.images[0].size, data.warnings) == ([CAT], (200, 100), [])


@pytest.mark.parametrize(
    ("table", "size"),
    [
        ("image,label,xmin,ymin,xmax,ymax,width,height\na.jpg,cat,10,20,40,60,30,40", None),
        ("image,label,left,top,width,height\na.jpg,cat,10,20,30,40", None),
        ("image,width,height,label,left,top,w,h\na.jpg,200,100,cat,10,20,30,40", (200, 100)),
        ("image,width,height,label,left,top,box_width,box_height\na.jpg,200,100,cat,10,20,30,40", (200, 100)),
        (f"{TENSORFLOW}a.jpg,,,cat,10,20,40,60\na.jpg,200,100,dog,1,2,3,4", (200, 100)),
    ],
)
def test_the_size_of_the_box_is_not_taken_for_the_images(read, table, size):
    data = read({"a.csv": table})
    assert (rows(data)[0], data.images[0].size, data.warnings) == (CAT, size, [])


@pytest.mark.parametrize(
    "table",
    [
        "ymin,xmin,ymax,xmax,Class Name,File\n20,10,60,40,cat,a.jpg",
        "image,label,x0,y0,x1,y1\n" + ROW,
        "image,label,x_center,y_center,w,h\na.jpg,cat,25,40,30,40",
        "image,label,Left (px),Top (px),Right [px],Bottom [px]\n" + ROW,
        ",image,class,name,x1,y1,x2,y2\n0,a.jpg,15,cat,10,20,40,60",
        "image,label,x1,y1,x2,y2,\na.jpg,cat,10,20,40,60,0",
        "image,label,x1,y1,x2,y2,note\na.jpg,cat,10,20,40,60",
        "name,label,x1,y1,x2,y2\n" + ROW,
        "Datei,label,x1,y1,x2,y2\n" + ROW,
        "label_name,bbox_x,bbox_y,bbox_width,bbox_height,image_name\ncat,10,20,30,40,a.jpg",
        HEADER + HEADER + ROW,
        "Roi.X1,Roi.Y1,Roi.X2,Roi.Y2,Class,Path\n10,20,40,60,cat,a.jpg",
        "Filename,Annotation tag,Upper left corner X,Upper left corner Y,Lower right corner X,Lower right corner Y\n"
        + ROW,
    ],
)
def test_free_form_columns_are_found_by_their_header(read, table):
    data = read({"boxes.csv": table})
    assert (rows(data), data.warnings) == ([CAT], [])


def test_a_row_with_only_an_image_is_a_background(load):
    pred = {"a.txt": "cat 0.9 10 20 40 60", "b.txt": "cat 0.9 10 20 40 60"}
    data = load({"gt.csv": HEADER + ROW + "b.jpg,,,,,"}, pred)
    assert (counts(data), data.warnings) == ((1, 1, 0), [])


def test_a_table_without_an_image_column_is_of_one_image(read):
    table = "label,x1,y1,x2,y2\ncat,10,20,40,60\ndog,1,2,3,4"
    data = read({"a.csv": table, "b.csv": table})
    assert ([row[0] for row in rows(data)], data.warnings) == (["a", "a", "b", "b"], [])


def test_a_column_that_may_be_the_images_is_not_passed_over_in_silence(read):
    table = "scan,label,x1,y1,x2,y2\n1,cat,10,20,40,60\n2,cat,1,2,3,4"
    only_warning(read({"a.csv": table}), "all rows were taken to be of one image", '"scan"')


@pytest.mark.parametrize(
    "table", ["image,label,x,y,w,h\na.jpg,cat,10,20,30,40", 'image,label,bbox\na.jpg,cat,"[10, 20, 30, 40]"']
)
def test_a_header_that_leaves_the_convention_open_is_asked_about(read, table):
    with pytest.raises(AmbiguousInputError, match=r"a\.csv.*--gt-box ltwh") as raised:
        read({"a.csv": table})
    readings = [rows(read({"a.csv": table}, **options))[0][2:] for _, options in raised.value.choices]
    assert readings == [(10, 20, 40, 60), (-5, 0, 25, 40), (10, 20, 30, 40)]


def test_a_table_without_a_header_is_asked_about(read):
    files = {"a.csv": "cat,10,20,30,40,a.jpg,200,100"}
    with pytest.raises(AmbiguousInputError, match=r"a\.csv: the table has no header.*--gt-columns") as raised:
        read(files)
    assert [rows(read(files, **options)) for _, options in raised.value.choices].count([CAT]) == 1
    data = read(files, columns="label,left,top,width,height,image,image_width,image_height")
    assert (rows(data), data.images[0].size) == ([CAT], (200, 100))


def test_the_columns_flag_replaces_a_header_in_another_language(read):
    files = {"a.csv": "файл;класс;лево;верх;право;низ\na.jpg;cat;10;20;40;60"}
    with refused("a.csv", "names no box", "--gt-columns image,label,x,y,w,h"):
        read(files)
    assert rows(read(files, columns=HEADER.strip())) == [CAT]


@pytest.mark.parametrize(
    ("row", "layouts"),
    [
        ("a.jpg,cat,0.9,10,20,30,40", ["image,label,score,x,y,w,h"]),
        ("a.jpg,cat,10,20,30,40,0.9", ["image,label,x,y,w,h,score"]),
        ("a.jpg,cat,0.5,20,30,40", ["image,label,x,y,w,h"]),
        ("1,35.2,1.25,3.5,1.125,0.5,0.25", []),
    ],
)
def test_a_guessed_box_mixes_a_score_with_pixels_only_as_a_last_resort(row, layouts):
    assert [",".join(layout) for layout in guess_layouts([row.split(",")])] == layouts


@pytest.mark.parametrize(
    ("table", "words"),
    [
        (HEADER + ROW + "a.jpg,cat,10,5,20,40,60", "line 3: expected 6 cells as in the header, found 7"),
        (HEADER + ROW + "\n\na.jpg,cat,10,20,40", "line 5: expected 6 cells as in the header, found 5"),
        (HEADER + ROW + "a.jpg,cat,10,20,40,#DIV/0!", 'line 3: expected a number, found "#DIV/0!"'),
        (HEADER + "Total,,20,40,80,120", "line 2: expected a class"),
        (HEADER + ROW + ",cat,10,20,40,60", "line 3: expected an image name"),
        (HEADER + 'a.jpg,cat,10,20,"1,040",60', "line 2: the comma in 1,040 may mark decimals or thousands"),
        (ROW + HEADER + ROW, "line 1: expected the header (line 2) above all rows"),
        ('x1,y1,x2,y2,label\n1,2,3,4,"cat\n5,6,7,8,dog', 'line 2: expected the quote (") that opens here to be closed'),
        ("label,x1,y1,x2,y2,difficult\ncat,1,2,3,4,WAHR", 'line 2: expected 1 or 0 under difficult, found "WAHR"'),
        ("image,animal,x1,y1,x2,y2\n" + ROW, "expected a class column called label, class or name; found animal"),
        ("label,x1,y1,x2,y2,X1\ncat,1,2,3,4,5", 'the column "x1" occurs twice'),
        ("label,x1,y1,x2,y2,x3,y3,x4,y4\ncat,1,2,3,4,5,6,7,8", "expected four box columns"),
    ],
)
def test_an_error_names_the_line_and_what_was_expected(read, table, words):
    with refused("a.csv", words):
        read({"a.csv": table})


def test_an_unknown_class_column_is_asked_about(load):
    table = {"run.csv": "image,width px,predicted class,score,x1,y1,x2,y2\na,9,cat,0.9,0,0,9,9"}
    with pytest.raises(AmbiguousInputError) as raised:
        load({"a.txt": "cat 0 0 9 9"}, table)
    title, options = raised.value.choices[0]
    assert title == 'classes in "predicted class"'
    assert counts(load({"a.txt": "cat 0 0 9 9"}, table, pred_columns=options["columns"])) == (1, 0, 0)


def test_the_one_column_that_can_be_the_score_is_read_as_it(load):
    sides = {"a.txt": "cat 0 0 9 9"}, {"run.csv": "image,label,det_score,depth,x1,y1,x2,y2\na,cat,0.25,7.5,0,0,9,9"}
    only_warning(data := load(*sides), '"det_score" could be it', "It was read as the score")
    assert data.pred.score.tolist() == [0.25]
    data = load(*sides, pred_columns=load(*sides, pred_fix="as-written").notices[1].fix.value)
    assert (data.pred.score.tolist(), data.warnings) == ([0.25], [])


@pytest.mark.parametrize("header", ["video,frame", "clip_name,frame_idx", "path,frame", "sequence,image"])
def test_a_frame_pairs_only_within_its_video(load, header):
    def table(*frames):
        return {"a.csv": f"{header},label,x1,y1,x2,y2\n" + "".join(f"{frame},cat,1,2,30,40\n" for frame in frames)}

    assert counts(load(table("a.mp4,1", "a.mp4,2", "b.mp4,2"), table("b.mp4,1", "b.mp4,2"))) == (1, 1, 2)


@pytest.mark.parametrize("frame", ["3", "3.0", "3.000e+00"])
def test_a_frame_number_may_be_written_as_a_float(read, frame):
    assert read({"a.csv": f"path,frame,label,x1,y1,x2,y2\nv.mp4,{frame},cat,1,2,3,4"}).images[0].name == "v/3"


def test_further_columns_tracks_and_frames_are_kept(read):
    header = "video,frame,track_id,depth,code,label,x1,y1,x2,y2\n"
    data = read({"a.csv": header + "v.mp4,4,9,1.5,007,cat,1,2,3,4\nv.mp4,4,,2,,cat,5,6,7,8"})
    assert {name: column.tolist() for name, column in data.gt.fields.items()} == {
        "depth": [1.5, 2],
        "code": ["007", None],
    }
    assert (data.gt.track.tolist(), data.images[0].sequence, data.images[0].frame) == ([9, -1], "v", 4)


def test_ultralytics_writes_the_box_as_a_dict(read):
    table = "name,class,confidence,box\ncat,15,0.9,\"{'x1': 10.0, 'y1': 20.0, 'x2': 40.0, 'y2': 60.0}\""
    data = read({"a.csv": table}, "pred")
    assert (rows(data, "pred"), data.warnings) == ([("a", *CAT[1:], 0.9)], [])


def test_an_empty_column_of_names_gives_way_to_the_ids(read):
    assert read({"a.csv": "class_name,class_id,x_min,y_min,x_max,y_max\n,15,10,20,40,60"}).classes == ("15",)


def test_a_row_without_a_class_is_left_out_aloud(read):
    data = read({"a.csv": HEADER + ROW + "a.jpg,,20,40,80,120"})
    assert rows(data) == [CAT]
    assert only_warning(data, "1 row without a class", "line 3").unreadable


def test_a_word_for_a_score_does_not_refuse_the_table(read):
    table = {"a.csv": "confidence," + HEADER + f"0.5,{ROW}high,a.jpg,cat,1,2,3,4"}
    assert (len(read(table).gt), read(table).warnings) == (2, [])
    data = read(table, "pred")
    assert rows(data, "pred") == [(*CAT, 0.5)]
    assert '"high" at' in data.warnings[0]


def test_a_very_long_unused_cell_is_no_obstacle(read):
    assert rows(read({"a.csv": f"mask,{HEADER}{'1 ' * 200_000},{ROW}"})) == [CAT]


def test_text_rows_that_start_with_their_image_are_asked_about(read):
    files = {"a.txt": "a.jpg cat 10 20 40 60"}
    with pytest.raises(AmbiguousInputError, match="--gt-format csv --gt-columns") as raised:
        read(files)
    assert rows(read(files, format_name="csv", columns=raised.value.choices[0][1]["columns"])) == [CAT]


@pytest.mark.parametrize("seed", range(4))
def test_rows_and_their_lines_are_those_of_pythons_csv_module(seed):
    rng = random.Random(seed)
    cells = ["cat", "", " dog", '"a{0} b"', ' "x{1}y"', '"say ""hi"""', '5" pipe', '""', "é ", "'=a"]
    for delimiter, end in itertools.product(",;\t|", ("\n", "\r\n", "\r")):
        lines = ["A title", "", delimiter.join(["x1", "y1", "x2", "y2", "label", "note"])]
        for _ in range(rng.randrange(12)):
            row = [*"1234", *rng.choices(cells, k=2), "", " "][: rng.choice([0, 4, 5, 6, 6, 6, 8])]
            lines.append(rng.choice([delimiter.join(row).format(delimiter, end)] * 5 + [" ", delimiter * 5, lines[2]]))
        text = end.join(lines) + rng.choice(["", end, end * 2])
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
        expected, line = [], 1
        for row in reader:
            if row[:1] == ["1"]:
                expected.append((line, [*map(unguarded, row), "", ""][:6]))
            line = reader.line_num + 1
        document = Document(File.in_memory("a.csv", text.encode()))
        grid = body_of(document, head_of(document), [*"abcdef"], 4)
        assert [*zip(grid.lines.tolist(), grid.rows(), strict=True)] == expected, text


@pytest.mark.parametrize("fence", ["```csv\n{}```", "Here are the boxes:\n\n```\n{}```\nAsk me for more, if you like."])
@pytest.mark.parametrize("name", ["a.csv", "a.txt"])
def test_a_table_may_be_saved_in_its_markdown_fence(read, fence, name):
    assert rows(read({name: fence.format(HEADER + ROW)})) == [CAT]
    with refused(f"line {fence.partition('{')[0].count(chr(10)) + 2}: expected a number"):
        read({name: fence.format(HEADER + ROW.replace("60", "?"))})


def test_a_fence_inside_a_cell_is_text(read):
    assert rows(read({"a.csv": f'note,{HEADER}"see\n```\ncode\n```",{ROW}'})) == [CAT]


def test_numbers_may_be_in_full_width_and_names_stay_so(read):
    data = read({"a.csv": f"{HEADER}写真１.jpg,cat,－１０,２０．５,４０,６０"})
    assert rows(data) == [("写真１.jpg", "cat", -10, 20.5, 40, 60)]


DIAMOND = [[25, 20], [40, 40], [25, 60], [10, 40]]


@pytest.mark.parametrize(
    "table",
    [
        "name,box\ncat,\"{'x1': 25, 'y1': 20, 'x2': 40, 'y2': 40, 'x3': 25, 'y3': 60, 'x4': 10, 'y4': 40}\"",
        'x_min,y_min,x_max,y_max,class,xyxyxyxy\n10,20,40,60,cat,"[[25. 20.]\n [40. 40.]\n [25. 60.]\n [10. 40.]]"',
    ],
    ids=["ultralytics", "supervision"],
)
def test_rotated_boxes_keep_their_corners(read, table):
    data = read({"a.csv": table})
    assert (rows(data), data.gt.corners.tolist(), data.gt.fields) == ([("a", *CAT[1:])], [DIAMOND], {})


@pytest.mark.parametrize(
    ("box", "options"),
    [
        ({"x1": 10, "y1": 20.0, "x2": 40, "y2": 60}, {}),
        ({"box": {"x1": 10.0, "y1": 20, "x2": 40, "y2": 60}}, {}),
        ({"bbox": [10.0, 20, 30, 40]}, {"box": "ltwh"}),
    ],
)
def test_parquet_with_a_row_a_box_is_a_table(read, box, options):
    record = {"image": "a.jpg", "label": "cat", "score": 0.1, "crop": b"\xff", "night": True, **box}
    data = read({"a.parquet": parquet([record, {"image": "b.jpg"}])}, "pred", **options)
    assert (rows(data, "pred"), len(data.images), data.warnings) == ([(*CAT, 0.1)], 2, [])
    assert data.pred.fields["night"].tolist() == ["true"]
    with refused("a.parquet, row 2: expected an image name"):
        read({"a.parquet": parquet([record, record | {"image": None}])}, "pred", **options)
