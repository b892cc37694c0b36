import re

import pytest

import boxlens
from boxlens.io.fixes import FIXES
from tests.support import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", page.read_text("utf-8")):
        assert (page.parent / target).is_file(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", (page.parent / target).read_text("utf-8"), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


@pytest.mark.slow
def test_the_python_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in re.findall(r"```python\n(.*?)```", (ROOT / "docs/reference.md").read_text("utf-8"), re.DOTALL):
        exec(example, names)
    assert names["result"].precision == 0.5
    assert {"kept.csv", "labels.csv", "report.html"} <= {path.name for path in tmp_path.iterdir()}


def test_every_public_name_is_in_the_reference():
    text = (ROOT / "docs/reference.md").read_text("utf-8")
    assert [name for name in boxlens.__all__ if not re.search(rf"\| `{name}[`(]", text)] == []


def test_every_fix_is_in_the_manual():
    text = (ROOT / "docs/formats.md").read_text("utf-8")
    assert [fix for fix in FIXES if f"`{fix}`" not in text] == []


def test_every_page_of_the_app_has_its_picture_in_the_manual():
    shown = set(re.findall(r"pictures/(\w+)\.jpg", "".join(page.read_text("utf-8") for page in PAGES)))
    assert shown == {path.stem for path in (ROOT / "docs/pictures").iterdir()}
    assert shown >= {path.stem.removesuffix("_page") for path in (ROOT / "pages").glob("*_page.py")}


def test_ci_runs_the_readmes_test_command():
    assert (ROOT / ".ci/run").read_text("utf-8").splitlines()[-1] in (ROOT / "README.md").read_text("utf-8")
