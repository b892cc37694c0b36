"""An upload is in the server's memory once: as it arrives, and after its data has been opened."""

import asyncio
import gc
import json
import tracemalloc

import pytest
from starlette.requests import Request

from boxlens.app.server.uploads import Upload
from boxlens.core.file import File
from boxlens.io.uploads.upload_set import UploadSet
from tests.io.support import counts, open_upload_set, photo, zipped

SIZE, CHUNK = 16 << 20, 1 << 16
LABELS = "image,label,x1,y1,x2,y2\na.jpg,cat,10,20,40,60\n"
RESULTS = b"image,label,score,x1,y1,x2,y2\na.jpg,cat,0.9,10,20,40,60\n"


def coco_with_a_long_mask():
    label = {"image_id": 1, "category_id": 1, "bbox": [10, 20, 30, 40], "segmentation": "MASK"}
    content = {"images": [{"id": 1, "file_name": "a.jpg"}], "categories": [{"id": 1, "name": "cat"}]}
    return json.dumps(content | {"annotations": [label]}).replace('"MASK"', f"[[{'10.5,20,' * (SIZE // 8)}1,1]]")


CONTENTS = {
    "photos.zip": lambda: zipped({"gt.csv": LABELS, "a.jpg": photo() + bytes(SIZE)}, compression=0),
    "gt.json": lambda: coco_with_a_long_mask().encode(),
    "gt.csv": lambda: (LABELS + " " * SIZE).encode(),
    "from-windows.json": lambda: coco_with_a_long_mask().encode("utf-8-sig"),
}


def uploaded(name, content):
    chunks = (content[start : start + CHUNK] for start in range(0, len(content) + CHUNK, CHUNK))

    async def receive():
        return {"type": "http.request", "body": (chunk := next(chunks)), "more_body": bool(chunk)}

    asyncio.run((upload := Upload(name, len(content))).receive(Request({"type": "http"}, receive)))
    return File(name, name, upload.open)


@pytest.mark.parametrize("name", CONTENTS)
def test_an_upload_is_held_once(name):
    content = CONTENTS[name]()
    tracemalloc.start()
    try:
        file = uploaded(name, content)
        on_arrival = tracemalloc.get_traced_memory()[1]
        (run,) = open_upload_set(UploadSet([file, File.in_memory("pred.csv", RESULTS)]))
        gc.collect()
        when_open = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert counts(run.data) == (1, 0, 0)
    assert on_arrival < 1.25 * SIZE
    assert when_open < 1.5 * SIZE
