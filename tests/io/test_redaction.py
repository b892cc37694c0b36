import json
from pathlib import Path

import pytest

from boxlens.io.writers.redaction import without_paths


def test_json_loses_its_paths_and_nothing_else():
    kept = {"name": "/m/01g317", "counts": "A:\\\\0b1", "note": 'say "/a/b/c/d"', "imageData": "/9j/" + "a/b" * 400}
    paths = ["/srv/grün/day/1.jpg", "C:\\Users\\Ann Lee\\night\\1.jpg", "/srv/sets/grün/no suffix"]
    written = without_paths("a.json", json.dumps({"paths": paths, **kept}).encode())
    assert json.loads(written) == {"paths": ["day/1.jpg", "night\\1.jpg", "grün/no suffix"], **kept}


def test_tables_and_xml_lose_their_paths():
    table = '\ufeffimage,label\r\n/srv/my set/1.jpg,/m/01g317\r\n"/srv/a, b/2.jpg",cat\r\n'
    assert without_paths("a.csv", table.encode()).decode() == '\ufeffimage,label\r\n1.jpg,/m/01g317\r\n"2.jpg",cat\r\n'
    assert without_paths("a.xml", b"<a><path>/srv/x/1.jpg</path></a>") == b"<a><path>1.jpg</path></a>"


def test_label_studios_addresses_stay_and_only_lose_the_users_folders():
    kept = ["/data/upload/3/0a1b2c3d-x.jpg", "/data/local-files/?d=pets/a%20b.jpg"]
    private = [f"/data/local-files/?d={Path.home().as_posix()[1:]}/pets/c.jpg", "/data/local-files/?d=/srv/d.jpg"]
    written = json.loads(without_paths("tasks.json", json.dumps([*kept, *private, "/data/sets/e.jpg"]).encode()))
    assert written == [*kept, "/data/local-files/?d=c.jpg", "/data/local-files/?d=d.jpg", "e.jpg"]


@pytest.mark.parametrize(
    ("name", "before", "after", "encoding"),
    [
        (
            "data.yaml",
            "path: /srv/pets # mine\nval: ['/srv/v', a/b]\nnames: [/m/01g]\n",
            "path: pets # mine\nval: ['v', a/b]\nnames: [/m/01g]\n",
            "utf-8",
        ),
        ("a.xml", "<a n='/srv/x/1.jpg'><![CDATA[/srv/x/2.jpg]]></a>", "<a n='1.jpg'><![CDATA[2.jpg]]></a>", "utf-8"),
        ("a.xml", "<a>\n  /srv/x/1.jpg\n</a>", "<a>\n  1.jpg\n</a>", "utf-16"),
    ],
)
def test_files_that_are_copied_as_they_are_lose_their_paths(name, before, after, encoding):
    assert without_paths(name, before.encode(encoding)).decode(encoding) == after
