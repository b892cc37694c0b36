from types import SimpleNamespace

import pytest

from boxlens.cli import main


@pytest.fixture
def run(capsys):
    def call(*arguments):
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=ended.value.code, out=out, err=err)

    return call


@pytest.fixture
def files(tmp_path):
    """Writes scene A, under any class and image name, and gives its flags."""

    def write(label="cat", image="yard.jpg"):
        gt, pred = tmp_path / "gt.csv", tmp_path / "pred.csv"
        boxes = ("0,0,10,10", "20,0,30,10")
        gt.write_text("image,label,x1,y1,x2,y2\n" + "".join(f"{image},{label},{box}\n" for box in boxes), "utf-8")
        boxes = ("0,0,10,10,0.95", "1,0,11,10,0.9", "20,0,30,10,0.8")
        pred.write_text(
            "image,label,x1,y1,x2,y2,score\n" + "".join(f"{image},{label},{box}\n" for box in boxes), "utf-8"
        )
        return ["--gt", gt, "--pred", pred]

    return write
