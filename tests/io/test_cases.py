"""Each folder in tests/cases stands for a kind of fault that users of other tools have reported."""

import json

import pytest

import boxlens
from tests.io.support import open_upload_set, upload_set_of
from tests.support import ROOT, SAMPLES, tp_fp_fn

CASES = sorted(path.parent for path in (ROOT / "tests/cases").glob("*/case.json"))


def flags_of(case):
    return dict(zip(*[iter(case.get("args", []))] * 2, strict=True))


def by_path(folder, case):
    paths = (case[key] and folder / case[key] for key in ("gt", "pred", "images"))
    return boxlens.load(*paths, gt_box=flags_of(case).get("--gt-box"))


def dropped(folder, case):
    paths = [path for path in sorted(folder.rglob("*")) if path.is_file() and path.name != "case.json"]
    uploads = upload_set_of({path.relative_to(folder).as_posix(): path.read_bytes() for path in paths})
    (run,) = open_upload_set(uploads, box=flags_of(case).get("--gt-box"))
    return run.data


def test_no_case_is_lost():
    assert len(CASES) == 113


@pytest.mark.parametrize("opened", [by_path, dropped])
@pytest.mark.parametrize("folder", CASES, ids=lambda folder: folder.name)
def test_case(folder, opened):
    case = json.loads((folder / "case.json").read_text())
    expect = case["expect"]
    try:
        data = opened(folder, case)
    except boxlens.InputError as error:
        message = str(error).replace(str(folder), "").lower()
    else:
        message = None
    if message or "error" in expect:
        words = expect.get("error") or case.get("or_error")
        assert words, message
        assert [word for word in words if word not in (message or "")] == [], message
        return
    flags = {flag: value for flag, value in flags_of(case).items() if flag != "--gt-box"}
    result = boxlens.evaluate(data, conf=float(flags.pop("--conf", 0)), protocol=flags.pop("--protocol", "coco"))
    assert (tp_fp_fn(result), flags) == ((expect["tp"], expect["fp"], expect["fn"]), {})
    # The Data page lists a dropped file that it skips beside the others, not among the warnings.
    warns = case.get("warns", False) and not (opened is dropped and case.get("skips_a_file"))
    assert bool(data.warnings) == warns, data.warnings
    assert all(word in " ".join(data.warnings).lower() for word in case.get("says", []))


@pytest.mark.parametrize("run", ["detr-final.csv", "detr-first-layer.csv"])
def test_the_samples_give_no_warning(run):
    assert boxlens.load(SAMPLES / "labels.json", SAMPLES / run, SAMPLES / "photos").warnings == []


def test_the_raw_candidates_are_faulted_only_for_covering_three_photos():
    paths = SAMPLES / "labels.json", SAMPLES / "raw-candidates.csv", SAMPLES / "photos"
    (warning,) = boxlens.load(*paths).warnings
    assert "do not mention 9 of 12 images" in warning
    assert boxlens.load(*paths, gt_fix="drop-unpaired").warnings == []
