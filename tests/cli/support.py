"""A small data set on disk, and a way to tell that a folder is as it was."""

from pathlib import Path

from PIL import Image

DATA = ("--gt", "gt.csv", "--pred", "pred.csv", "--images", "photos")


def write_scene(folder, images=("a", "b"), boxes=1):
    """Each object is predicted twice. One more photo has no labels."""
    rows = [f"{image}.png,cat,{2 * box},0,{2 * box + 1},10" for image in images for box in range(boxes)]
    (folder / "gt.csv").write_text("image,label,x1,y1,x2,y2\n" + "".join(f"{row}\n" for row in rows))
    scored = "".join(f"{row},0.9\n{row}.5,0.8\n" for row in rows)
    (folder / "pred.csv").write_text("image,label,x1,y1,x2,y2,score\n" + scored)
    (folder / "photos").mkdir(exist_ok=True)
    for image in (*images, "unpaired"):
        Image.new("RGB", (max(40, 2 * boxes), 20), "teal").save(folder / f"photos/{image}.png")


def snapshot(folder="."):
    """Every file's content, with hidden files and empty folders."""
    return {path: path.read_bytes() if path.is_file() else None for path in Path(folder).rglob("*")}
