"""Names that are not UTF-8, as Linux's unzip leaves those of a zip from Windows."""

import json
import os

import pytest

import boxlens
from boxlens.app.pages.data import disk
from boxlens.app.state.view import View
from boxlens.io.loading import open_run, photos_for, source_from
from boxlens.io.sharing import shareable
from boxlens.io.workspace import Workspace
from tests.app.test_slices import opened, shown
from tests.io.support import photo, write
from tests.support import needs_any_bytes_in_names

pytestmark = needs_any_bytes_in_names
FOLDER, RUN, *STEMS = (os.fsdecode(name.encode("gbk")) for name in ("数据", "结果", "椅子", "桌子", "沙发"))


@pytest.fixture
def paths(tmp_path, monkeypatch):
    """Each of three images has its object elsewhere, so that a mix-up of two shows. The last has no photo."""
    monkeypatch.setenv("BOXLENS_DATA_DIR", str(tmp_path / "reviews"))
    files = {f"photos/{stem}.jpg": photo() for stem in (*STEMS[:2], RUN)}
    for left, stem in enumerate(STEMS):
        box = f"{10 * left} 0 {10 * left + 5} 5"
        files |= {f"gt/{stem}.txt": f"cat {box}", f"{RUN}/{stem}.txt": f"cat 0.9 {box}"}
    folder = write(tmp_path / FOLDER, files)
    return folder / "gt", folder / RUN, folder / "photos"


def test_images_stay_apart_and_find_their_photos(paths, tmp_path):
    data = boxlens.load(*paths)
    result = boxlens.evaluate(data)
    assert (result.counts.tp, result.counts.fp, result.counts.fn) == (3, 0, 0)
    assert sum(bool(each) for each in data.images.photo) == 2
    assert json.dumps(result.to_dict(), ensure_ascii=False).encode()
    assert len(result.draw_all(tmp_path / "pictures").paths) == 3
    boxlens.convert(data, "coco", tmp_path / "labels.json")
    assert boxlens.evaluate(boxlens.load(tmp_path / "labels.json", paths[1])).counts.tp == 3


@pytest.mark.parametrize("inside", [False, True])
def test_a_report_hides_the_folders_above(paths, tmp_path, monkeypatch, inside):
    monkeypatch.chdir(paths[0].parent if inside else "/")
    data = boxlens.load(*(path.name if inside else path for path in paths))
    boxlens.evaluate(data).report(tmp_path / "report.html")
    report = (tmp_path / "report.html").read_text()
    assert "boxlens report --gt gt " in report
    assert tmp_path.name not in report


def test_the_data_page_picks_such_a_folder(paths, tmp_path):
    assert f"{FOLDER}/gt/" in disk.entries(tmp_path)
    files = disk.picked_files(tmp_path, [f"{FOLDER}/gt/"])
    assert len({file.name.encode() for file in files}) == 3
    assert all(file.read().startswith(b"cat") for file in files)


@pytest.mark.slow
def test_every_page_opens(paths):
    gt = source_from("gt", paths[0])
    (run,) = shareable([open_run(gt, source_from("pred", paths[1]), photos_for(paths[0], gt, paths[2]))])
    view = View.of(Workspace({run.pred.shown: run}))
    app = opened(view, "inspect")
    for page in ("explore", "metrics", "duplicates", "review", "data"):
        assert not shown(app, view, page, None).error
