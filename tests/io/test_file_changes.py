"""Noticing changed files, and listing them again."""

import shutil
import zipfile
from functools import partial

import pytest
from PIL import Image

from boxlens.app.pages.data.disk import picked_files
from boxlens.core.errors import InputError
from boxlens.io.file_changes import WatchedFiles
from boxlens.io.loading import open_run, photos_for, source_from
from boxlens.io.relisting import relisted, relisted_photos
from boxlens.io.sharing import shareable
from boxlens.io.uploads.upload_set import UploadSet

LABEL, PREDICTION = "cat 10 10 50 50\n", "cat 0.9 10 10 50 50\n"
TABLE = "image,label,score,x1,y1,x2,y2\na,cat,0.9,10,10,50,50\n"


@pytest.fixture
def folder(tmp_path):
    for name in ("gt", "pred", "photos"):
        (tmp_path / name).mkdir()
    for stem in "ab":
        (tmp_path / f"gt/{stem}.txt").write_text(LABEL)
        (tmp_path / f"pred/{stem}.txt").write_text(PREDICTION)
        Image.new("RGB", (64, 64)).save(tmp_path / f"photos/{stem}.png")
    return tmp_path


def named(folder, pred="pred"):
    gt = source_from("gt", folder / "gt", box="xyxy")
    photos = partial(photos_for, None, gt, folder / "photos")
    return shareable([open_run(gt, source_from("pred", folder / pred, box="xyxy"), photos())])[0], (photos,)


def picked(folder):
    lister = partial(picked_files, folder, ["./"])
    files = UploadSet(lister(), lister)
    labels, run = ([part for part in files.parts if part.role == role] for role in ("Labels", "Predictions"))
    gt, pred = (files.source(*each).with_options({"box": "xyxy"}) for each in (("gt", labels), ("pred", run)))
    return open_run(gt, pred, files.photos_beside(run)), files.photo_listers(run)


def watching(run, listers):
    files = WatchedFiles([run], listers)

    def changes():
        files.stamps()
        return sorted(files.changes)

    assert changes() == []
    return changes


@pytest.mark.parametrize("opened", [named, picked])
def test_changed_added_and_removed_files_are_noticed_and_listed_again(folder, opened):
    run, listers = opened(folder)
    changes = watching(run, listers)
    (folder / "gt/a.txt").write_text(LABEL * 2)
    (folder / "pred/b.txt").rename(folder / "pred/c.txt")
    Image.new("RGB", (99, 64)).save(folder / "photos/a.png")
    shutil.copy(folder / "photos/a.png", folder / "photos/c.png")
    assert changes() == [
        ("labels", "changed", "gt/a.txt"),
        ("photos", "added", "photos/c.png"),
        ("photos", "changed", "photos/a.png"),
        ("predictions", "added", "pred/c.txt"),
        ("predictions", "removed", "pred/b.txt"),
    ]
    assert [file.shown for file in relisted(run.pred).files] == ["pred/a.txt", "pred/c.txt"]
    assert [file.shown for file in relisted_photos(run.photos, listers, run.gt)] == [f"photos/{x}.png" for x in "abc"]


@pytest.mark.parametrize("opened", [named, picked])
def test_logs_and_hidden_files_are_no_change(folder, opened):
    changes = watching(*opened(folder))
    (folder / "pred/run.log").write_text("done")
    (folder / "pred/.a.txt.swp").write_text("x")
    assert changes() == []


def test_another_run_beside_a_picked_one_is_not_merged_into_it(folder):
    shutil.rmtree(folder / "pred")
    (folder / "first.csv").write_text(TABLE)
    run, listers = picked(folder)
    changes = watching(run, listers)
    (folder / "second.csv").write_text(TABLE)
    assert changes() == []
    assert [file.shown for file in relisted(run.pred).files] == ["first.csv"]


def test_a_change_before_the_first_look_counts(folder):
    run, listers = named(folder)
    (folder / "pred/a.txt").write_text(PREDICTION * 2)
    (folder / "photos/b.png").unlink()
    files = WatchedFiles([run], listers)
    files.look()
    assert sorted(files.changes) == [("photos", "removed", "photos/b.png"), ("predictions", "changed", "pred/a.txt")]


def test_a_zip_is_one_file_and_is_opened_again(folder):
    def write(*stems):
        with zipfile.ZipFile(folder / "run.zip", "w") as archive:
            for stem in stems:
                archive.writestr(f"{stem}.txt", PREDICTION)

    write("a")
    run, listers = named(folder, "run.zip")
    changes = watching(run, listers)
    write("a", "b")
    assert changes() == [("predictions", "changed", "run.zip")]
    assert [(file.shown, file.text()) for file in relisted(run.pred).files] == [
        (f"run.zip/{stem}.txt", PREDICTION) for stem in "ab"
    ]


def test_a_folder_that_has_gone_is_named_without_its_whole_path(folder):
    run, listers = named(folder)
    changes = watching(run, listers)
    shutil.rmtree(folder / "pred")
    assert [kind for _, kind, _ in changes()] == ["removed"] * 2
    with pytest.raises(InputError, match=r"^pred: no such file"):
        relisted(run.pred)
