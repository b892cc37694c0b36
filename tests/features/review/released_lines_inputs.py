"""Labels that version 0.1.0 read in another way. It made `schema-1-lines/reviews.sqlite` on them."""

import io
import zipfile

BOXES = ["140 30 190 90", "10 10 50 50", "80 20 120 60"]


def _table(header, *starts):
    rows = (f"{start},cat,{box.replace(' ', ',')}" for start, box in zip(starts, BOXES, strict=True))
    return "\n".join([f"{header},label,x1,y1,x2,y2", *rows]).encode()


def _legacy_zip(*names):
    stream, stand_ins = io.BytesIO(), [letter * len(name) for letter, name in zip("QWZ", names, strict=True)]
    with zipfile.ZipFile(stream, "w") as archive:
        for stand_in, box in zip(stand_ins, BOXES, strict=True):
            archive.writestr(zipfile.ZipInfo(f"{stand_in}.txt"), f"cat {box}")
    content = stream.getvalue()
    for stand_in, name in zip(stand_ins, names, strict=True):
        content = content.replace(f"{stand_in}.txt".encode(), name + b".txt")
    return content


INPUTS = {
    "path-and-frame.csv": _table("path,frame", "clip.mp4,3", "clip.mp4,1", "clip.mp4,2"),
    "two-videos.csv": _table("video,frame", "b,1", "a,1", "a,2"),
    "one-video.csv": _table("video,frame", "a,7", "a,5", "a,6"),
    "frame-index.csv": _table("frame_index", "2", "0", "1"),
    "image-first.txt": "\n".join(f"{image}.jpg cat {box}" for image, box in zip("bab", BOXES, strict=True)).encode(),
    "poses.txt": b"0 0.8 0.8 0.1 0.1 0.78 0.8 0.82 0.81\n0 0.5 0.6 0.1 0.2 0.5 0.6 0.51 0.6\n"
    b"0 0.6 0.5 0.2 0.1 0.6 0.5 0.65 0.52",
    "code-page.zip": _legacy_zip("Käse".encode("cp437"), b"Kuchen", "Öl1".encode("cp437")),
    "shift-jis.zip": _legacy_zip(b"zoo", "一覧表".encode("shift_jis"), "猫犬".encode("shift_jis")),
}
