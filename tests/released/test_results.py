"""results.json was recorded with the released code, commit 82f6c3d. No refactoring may change it."""

import json
from pathlib import Path

import pytest

from boxlens.features.review.identity import Identity
from tests.features.review.support import run_of
from tests.released.inputs import FLAGS, FORMATS, evaluated, write_inputs

RECORDED = json.loads(Path(__file__).with_name("results.json").read_text())


@pytest.mark.parametrize("protocol", FLAGS)
@pytest.mark.parametrize("format_name", FORMATS)
def test_the_json_and_the_trace_are_as_released(tmp_path, format_name, protocol):
    found, recorded = evaluated(write_inputs(tmp_path, format_name), FLAGS[protocol]), RECORDED[format_name][protocol]
    assert found["trace"] == recorded["trace"]
    # Keys may be added. A sum may differ in its last bit from one processor to another.
    for key, value in recorded["json"].items():
        assert found["json"][key] == pytest.approx(value, abs=1e-12), key


@pytest.mark.parametrize("format_name", FORMATS)
def test_the_hash_that_finds_a_review_of_schema_1_is_as_released(tmp_path, format_name):
    folder = write_inputs(tmp_path, format_name)
    run = run_of(folder / "gt", folder / "pred", folder / "photos")
    assert Identity(run.gt_raw).key == RECORDED[format_name]["review"]
