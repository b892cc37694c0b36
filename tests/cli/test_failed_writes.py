"""Real limits, signals, pipes and redirections, each on a process of its own."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from boxlens.core.errors import InputError
from boxlens.writing.signals import Interrupted, interruptible, uninterrupted
from boxlens.writing.staging import Staging
from tests.cli.support import DATA, snapshot, write_scene

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs bash, FIFOs and /dev/full")
BOXLENS = (sys.executable, "-m", "boxlens")
FLAGS = " ".join(DATA)


@pytest.fixture(autouse=True)
def scene(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_scene(tmp_path, boxes=400)


def is_asleep(process):
    return Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[0] == "S"


def shell(script):
    script = f'boxlens() {{ "$0" -m boxlens "$@"; }}; set -o pipefail; {script}'
    return subprocess.run(
        ["bash", "-c", script, sys.executable], capture_output=True, text=True, timeout=120, check=False
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        f"eval {FLAGS} --trace old/file.csv",
        f"nms {FLAGS} --out old/file.csv",
        f"report {FLAGS} --out new/er/report.html",
        "convert --gt gt.csv --images photos --to voc --out new/er",
        f"draw {FLAGS} --size 4000 --out old",
    ],
)
def test_a_failed_write_leaves_everything_as_it_was(command):
    Path("old").mkdir()
    for name in ("file.csv", "a.png"):
        Path("old", name).write_text("old")
    before, done = snapshot(), shell(f"ulimit -f 16; boxlens {command} --overwrite")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    assert done.stderr.endswith("cannot be written (File too large).\n")
    assert snapshot() == before


@pytest.mark.slow
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_half_way_leaves_everything_as_it_was(name):
    os.mkfifo("pipe")
    before, stop = snapshot(), signal.Signals[name]
    command = [*BOXLENS, "nms", *DATA, "--out", "new/kept.csv", "--trace", "pipe"]
    # The trace is more than a pipe holds, so the command waits there, with the kept boxes written but not in place.
    with (
        subprocess.Popen(
            command, stderr=subprocess.PIPE, text=True, preexec_fn=lambda: signal.signal(stop, signal.SIG_DFL)
        ) as process,
        Path("pipe").open("rb", buffering=0) as pipe,
    ):
        assert pipe.read(5) == b"image"
        assert [path.suffix for path in Path("new").iterdir()] == [".tmp"]
        while process.poll() is None and not is_asleep(process):
            time.sleep(0.01)
        process.send_signal(stop)
        # A reader that has stopped reading must not keep the command from ending.
        message = process.communicate(timeout=60)[1]
    assert (process.returncode, message) == (128 + stop, "error: Interrupted. No file is left half written.\n")
    assert snapshot() == before


def test_a_signal_waits_for_the_renames():
    steps = []

    def rename():
        with uninterrupted():
            signal.raise_signal(signal.SIGTERM)
            steps.append("renamed")

    with interruptible(), pytest.raises(Interrupted):
        rename()
    assert steps == ["renamed"]


def test_a_rename_that_fails_undoes_those_before_it():
    staging = Staging()
    staging.remove(Path("photos/b.png"))
    before = snapshot()
    for name in ("gt.csv", "new/a.txt", "blocked", "pred.csv"):
        with staging.open(Path(name), sync=False) as stream:
            stream.write(b"new")
    Path("blocked").mkdir()
    with pytest.raises(InputError, match="blocked: cannot be written"):
        staging.commit()
    staging.discard()
    assert snapshot() == before | {Path("blocked"): None}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("script", "start"),
    [
        (f"boxlens eval {FLAGS} --json --trace /dev/stdout | cat", "image,id,"),
        (f"boxlens eval {FLAGS} --trace >(cat >&3) 3>&1 >/dev/null", "image,id,"),
        (f"echo log > out; boxlens eval {FLAGS} --json --trace /dev/stdout >> out && cat out", "log\nimage,id,"),
        (f"boxlens nms {FLAGS} --json --out /dev/null --trace /dev/null", '{"method"'),
        (
            f"mkfifo f.json; cat f.json & boxlens nms {FLAGS} --out f.json >/dev/null; wait; test -p f.json",
            '[{"image_id"',
        ),
        (f"boxlens report {FLAGS} --out /dev/stdout | cat", "<!doctype html>"),
        ("boxlens convert --gt gt.csv --to coco --out /dev/stdout | cat", '{"info"'),
    ],
)
def test_pipes_and_devices_are_written_into(script, start):
    done = shell(f"exec 3>&1; {script}")
    assert (done.returncode, done.stdout[: len(start)]) == (0, start), done.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("script", "words"),
    [
        (f"boxlens eval {FLAGS} --trace /dev/stdout --overwrite >> gt.csv", "one of the input files"),
        (f"boxlens eval {FLAGS} --trace /dev/fd/5 5>> gt.csv", "one of the input files"),
        (f"boxlens compare {FLAGS} --pred pred.csv >> pred.csv", "one of the input files"),
        (f"boxlens eval {FLAGS} --trace empty.csv > empty.csv", "standard output goes to this file too"),
        (f"boxlens eval {FLAGS} --json > /dev/full", "Standard output cannot be written"),
        (f"boxlens eval {FLAGS} > /dev/full", "Standard output cannot be written"),
    ],
)
def test_a_redirection_that_cannot_work_is_one_line(script, words):
    Path("empty.csv").touch()
    before, done = snapshot(), shell(script)
    assert (done.returncode, done.stderr.count("\n"), words in done.stderr) == (2, 1, True), done.stderr
    assert snapshot() == before
