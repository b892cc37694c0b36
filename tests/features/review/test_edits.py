"""Edits of any label or image, as a browser sends them."""

import csv
import json
from dataclasses import replace
from uuid import uuid4

import numpy as np
import pytest

import boxlens
from boxlens.core.settings import Settings
from boxlens.features.review.changes import change_list, changes, in_words
from boxlens.features.review.corrections import corrected_data, corrected_labels
from boxlens.features.review.edits import Edit, Undo, id_of, saved, subject_named
from boxlens.features.review.shape import Shape
from boxlens.features.review.suspects import SuspectKind, Verdict
from boxlens.features.review.task import ReviewTask, task_for
from boxlens.io.loading import open_run, photos_for, source_from
from boxlens.io.source import NO_LABELS
from tests.features.review.support import (
    FIRST,
    GT,
    PRED,
    SECOND,
    corrected_rows,
    entry_of,
    label_rows,
    log_of,
    run_of,
    statuses,
    task_of,
)
from tests.io.support import photo, write

DOG, MISSING = Shape("dog", (5.0, 60.0, 45.0, 95.0)), Shape("cat", (120.0, 40.0, 180.0, 90.0))
DIAMOND = ((30.0, 10.0), (50.0, 30.0), (30.0, 50.0), (10.0, 30.0))


class Browser:
    """Knows the decisions as they were when it was made."""

    def __init__(self, folder, task=None, reviewer=FIRST):
        self.folder, self.task, self.reviewer = folder, task or task_of(), reviewer
        self.seen, self.sent = self.log.latest_id, []

    @property
    def log(self):
        return log_of(self.folder, self.task)

    def send(self, edit):
        self.receipt, _ = saved(self.log, edit, self.reviewer.browser)
        self.sent.append(edit)
        return edit

    def put(self, image, label, fix, original=None):
        about = image, label, original or fix, Verdict.LABEL_WRONG, fix
        return self.send(Edit(uuid4().hex, self.reviewer.name, *about, seen=self.seen))

    def change(self, image, label, **changed):
        old = self.task.label(subject_named(self.task, self.task.open_image(image), label))
        return self.put(image, label, replace(old, **changed) if changed else None, old)

    def undo(self, edit):
        return self.send(Undo(uuid4().hex, self.reviewer.name, edit.id))

    def added(self):
        return sorted(set(corrected_rows(self.log)) - set(label_rows(self.task.labels)))


def unlabelled(pred=PRED, images=None):
    return ReviewTask({"run": open_run(NO_LABELS, source_from("pred", pred), photos_for(None, NO_LABELS, images))})


def test_each_kind_of_edit_reaches_the_labels_and_the_change_list(tmp_path):
    browser = Browser(tmp_path)
    browser.change("missing.jpg", "G1", corners=DIAMOND)
    browser.change("missing.jpg", "G2", crowd=True, name="Cat")
    browser.change("class.jpg", "G1")
    browser.change("class.jpg", "G2", box=(-5, 20, 30, 40))
    browser.put("class.jpg", "new", DOG)
    assert [in_words(each.old, each.decision) for each in changes(browser.log)] == [
        "turned the box of “cat”",
        "changed “dog” to “cat” and marked it as a crowd",
        "deleted “cat”",
        "moved the box of “dog”",
        "added “dog”",
    ]
    data = corrected_data(browser.log, browser.task.first_run.data)
    missing, other = (data.gt.on_image(data.images.find(name)) for name in ("missing.jpg", "class.jpg"))
    assert (missing.crowd.tolist(), missing.xyxy[0].tolist()) == ([False, True], [10, 10, 50, 50])
    assert np.array_equal(missing.corners[0], DIAMOND)
    assert (other.number.tolist(), other.xyxy[0].tolist()) == ([2, 3, 4], [0, 20, 30, 40])
    rows = list(csv.DictReader(change_list(browser.log).decode("utf-8-sig").splitlines()))
    assert (rows[0]["new_corners"], rows[1]["new_crowd"]) == ("30 10 50 30 30 50 10 30", "1")


def test_edits_undos_and_redos_that_are_all_sent_again_apply_once(tmp_path):
    browser = Browser(tmp_path)
    browser.put("class.jpg", "new", DOG)
    moved = browser.put("class.jpg", "new", replace(DOG, box=(100, 5, 120, 25)), DOG)
    browser.undo(moved)
    assert browser.added() == [("class", "dog", *DOG.box)]
    browser.put("class.jpg", "new", moved.fix, DOG)
    revision = browser.log.revision
    for edit in list(browser.sent):
        browser.send(edit)
    assert (browser.log.revision, browser.added()) == (revision, [("class", "dog", 100, 5, 120, 25)])
    assert [step.before and step.before.fix for step in browser.log.history_of(FIRST.browser)] == [None, DOG]


def test_boxes_that_one_person_draws_on_each_other_stay_two_wherever_they_are_moved(tmp_path):
    browser, far = Browser(tmp_path), replace(DOG, box=(100, 5, 140, 40))
    browser.put("class.jpg", "a", DOG)
    browser.put("class.jpg", "b", far)
    for label, box in (("a", (101, 5, 140, 40)), ("b", (102, 5, 140, 40)), ("a", DOG.box), ("b", (6, 60, 45, 95))):
        browser.put("class.jpg", label, replace(DOG, box=box))
        assert (len(browser.added()), statuses(browser.log)) == (2, ["applied"] * 2)
    browser.put("class.jpg", "a", None, DOG)
    assert browser.added() == [("class", "dog", 6, 60, 45, 95)]


def test_two_people_who_draw_one_object_unawares_add_it_once_but_one_who_saw_it_adds_another(tmp_path):
    first, second = Browser(tmp_path), Browser(tmp_path, reviewer=SECOND)
    first.put("class.jpg", "a", DOG)
    second.put("class.jpg", "b", replace(DOG, box=(6, 60, 45, 95)))
    assert len(first.added()) == 1
    Browser(tmp_path, reviewer=SECOND).put("class.jpg", "c", replace(DOG, box=(9, 60, 45, 95)))
    assert len(first.added()) == 2


def test_a_box_that_is_drawn_and_then_named_answers_the_suspect_at_its_place(tmp_path):
    browser = Browser(tmp_path)
    browser.put("missing.jpg", "a", replace(MISSING, name="dog"))
    assert not entry_of(browser.log, SuspectKind.MISSING).decisions
    browser.put("missing.jpg", "a", MISSING)
    assert entry_of(browser.log, SuspectKind.MISSING).outcome.fix == MISSING
    browser.put("missing.jpg", "a", None, MISSING)
    assert (browser.added(), statuses(browser.log)) == ([], ["noted"])


def test_two_edits_of_one_label_are_a_conflict_that_keeps_the_original(tmp_path):
    first, second = Browser(tmp_path), Browser(tmp_path, reviewer=SECOND)
    first.change("missing.jpg", "G1", name="dog")
    second.change("missing.jpg", "G1", name="dog", crowd=True)
    assert (statuses(first.log), first.added()) == (["conflict"] * 2, [])


def test_a_late_edit_follows_its_label_in_edited_files_and_never_lands_on_another(tmp_path):
    def task(*rows):
        return task_of(write(tmp_path, {"a.csv": "image,label,x1,y1,x2,y2\n" + "\n".join(rows)}) / "a.csv", [])

    cat, other = Shape("cat", (1, 1, 9, 9)), "a.jpg,cat,20,20,30,30"
    browser = Browser(tmp_path, task(other, "a.jpg,cat,1,1,9,9"))
    browser.put("a.jpg", "G1", None, cat)
    assert corrected_rows(browser.log) == [("a", "cat", 20, 20, 30, 30)]
    (browser := Browser(tmp_path, task(other))).put("a.jpg", "G1", None, cat)
    assert browser.receipt.text == "Not saved. The label “cat” on a.jpg has changed in the source."


@pytest.mark.parametrize(
    "fix", [{"name": " "}, {"box": (300, 0, 400, 9)}, {"box": (1, 1, 1, 9)}, {"corners": DIAMOND[:3]}]
)
def test_a_box_that_makes_no_sense_is_refused(tmp_path, fix):
    (browser := Browser(tmp_path)).put("class.jpg", "a", replace(DOG, **fix))
    assert (browser.receipt.is_refused, list(tmp_path.iterdir())) == (True, [])


def test_a_crowd_mark_is_already_done_in_labels_that_have_it(tmp_path):
    Browser(tmp_path).change("missing.jpg", "G1", crowd=True)
    content = json.loads(GT.read_text())
    next(each for each in content["annotations"] if each["image_id"] == 12)["iscrowd"] = 1
    assert statuses(log_of(tmp_path, task_of(write(tmp_path / "out", {"a.json": content})))) == ["already done"]


def test_a_mask_follows_a_moved_box_and_is_named_as_one_to_redraw_after_a_resize(tmp_path):
    content = json.loads(GT.read_text())
    for each in content["annotations"]:
        x, y, width, height = each["bbox"]
        each["segmentation"] = [[x, y, x + width, y, x, y + height]]
    browser = Browser(tmp_path, task_of(write(tmp_path / "in", {"a.json": content})))
    x1, y1, x2, y2 = browser.task.label(0).box
    image = browser.task.labels.images[0].name
    browser.change(image, "G1", box=(x1 + 5, y1, x2 + 5, y2))
    browser.change(image, "G2", box=(1, 1, 9, 9))
    browser.change("class.jpg", "G1", name="dog")
    assert list(corrected_labels(browser.log).boxes.mask[:2]) == [[[x1 + 5, y1, x2 + 5, y1, x1 + 5, y2]], None]
    rows = csv.DictReader(change_list(browser.log).decode("utf-8-sig").splitlines())
    assert [row["mask"] for row in rows] == ["moved", "redraw", ""]


def test_with_no_labels_the_work_belongs_to_the_photos_whatever_the_model(tmp_path):
    names = [image.name for image in unlabelled().labels.images]
    ours, others = (write(tmp_path / str(k), {n: photo(200 + k + i, 100) for i, n in enumerate(names)}) for k in (0, 9))
    write(tmp_path, {"new.csv": PRED.read_text().replace("0.95,120,40", "0.95,123,42")})
    Browser(tmp_path, unlabelled(PRED, ours)).put("missing.jpg", "a", MISSING)
    assert corrected_rows(log_of(tmp_path, unlabelled(tmp_path / "new.csv", ours))) == [
        ("missing", "cat", *MISSING.box)
    ]
    assert corrected_rows(log_of(tmp_path, unlabelled(PRED, others))) == []


def test_the_queue_follows_the_class_map_and_its_fixes_have_the_names_of_the_labels(tmp_path):
    write(tmp_path, {"p.csv": PRED.read_text().replace("cat", "kitten")})
    runs = {"run": run_of(GT, tmp_path / "p.csv", fixes="as-written")}

    def queue(task):
        return [(each.kind, each.image.name, id_of(task, each.subject), each.offered) for each in task.suspects]

    for class_map in ({"kitten": "cat"}, {"cat": "kitten"}, {"cat": "feline", "kitten": "feline"}):
        assert queue(task_for(runs, "run", Settings().updated(class_map=class_map))) == queue(task_of())
    assert queue(task_for(runs, "run", Settings())) != queue(task_of())


def test_with_no_labels_the_queue_does_not_list_every_class_and_image_as_unlabelled():
    assert unlabelled().notices == []


def test_with_no_labels_only_the_images_that_were_drawn_on_are_judged(tmp_path):
    browser = Browser(tmp_path, unlabelled())
    browser.put("missing.jpg", "a", MISSING)
    data = corrected_data(browser.log, browser.task.first_run.data)
    result = boxlens.evaluate(data)
    drawn_on = (data.pred.image == data.images.find("missing.jpg")).sum()
    assert result.counts == boxlens.Counts(tp=1, fp=drawn_on - 1, fn=0, ignored=len(data.pred) - drawn_on)
    trace = result.trace()
    assert set(trace[trace["image"] != "missing.jpg"]["verdict"]) == {"unjudged"}
