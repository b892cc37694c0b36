"""Holding a page to what `boxlens eval` says with the settings in the page's address."""

import csv
import io
import json
import tempfile
from collections import Counter
from contextlib import redirect_stdout
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest
from playwright.sync_api import expect

from boxlens.cli import main
from boxlens.core.settings import SETTINGS, flag_of
from tests.browser.driver import settle
from tests.browser.reading import expect_counts, expect_totals


def printed_by(*command):
    with redirect_stdout(io.StringIO()) as printed, pytest.raises(SystemExit) as ended:
        main([*map(str, command)])
    assert not ended.value.code
    return printed.getvalue()


def expect_as_eval(page, flags):
    """`flags` name the files. Returns the totals."""
    expect(page.locator(".connection-notice")).to_have_count(0)
    settle(page)
    address = urlsplit(page.url)
    query = parse_qsl(address.query)
    settings = [word for key, value in query if key in SETTINGS for word in (flag_of(key), value)]
    with tempfile.TemporaryDirectory() as folder:
        trace = Path(folder, "trace.csv")
        printed = printed_by("eval", *flags, *settings, "--json", "--trace", trace)
        rows = list(csv.DictReader(trace.read_text("utf-8-sig").splitlines()))
    totals = tuple(json.loads(printed)["counts"][name] for name in ("tp", "fp", "fn"))
    expect_totals(page, totals)
    if address.path == "/":
        found = Counter((row["id"][0], row["verdict"]) for row in rows if row["image"] == dict(query)["image"])
        expect_counts(page, (found["P", "tp"], found["P", "fp"], found["G", "fn"]))
    return totals
