import json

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
