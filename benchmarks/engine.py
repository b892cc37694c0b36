"""Matching and the command line at full size, beside hotcoco and ultrafast-pycocotools."""

import contextlib
import io
import json
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import hotcoco
import numpy as np

import boxlens
from benchmarks.data import write_coco_sized, write_data, write_shelf

_PEER = """import sys, json
from {} import COCO, COCOeval
truth = COCO(sys.argv[1])
run = COCOeval(truth, truth.{}(sys.argv[2]), sys.argv[3])
run.evaluate(); run.accumulate(); run.summarize()
print(json.dumps(list(run.stats)))"""
PEERS = {
    "hotcoco": _PEER.format("hotcoco", "load_res"),
    "ultrafast-pycocotools": _PEER.format("ultrafast_pycocotools", "loadRes"),
}
# A child starts with its parent's peak memory, so a small process stands between.
MEASURE = """import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run([sys.executable, *sys.argv[1:]], check=True, stderr=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)"""
THRESHOLDS = (0.3, 0.35, 0.4, 0.45, 0.55, 0.6, 0.65, 0.7, 0.75)


def processes(*commands, rounds=5):
    """For each command: the median seconds and megabytes, and its last line. They take turns."""
    runs = [[] for _ in commands]
    for _ in range(rounds):
        for command, own in zip(commands, runs, strict=True):
            own.append(subprocess.check_output([sys.executable, "-c", MEASURE, *command], text=True).splitlines())
    return [(*np.median([[*map(float, run[-1].split())] for run in own], axis=0), own[0][-2]) for own in runs]


def eval_command(flags):
    return "-m", "boxlens", "eval", *flags, "--json"


def seconds(work, *arguments, **options):
    start = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - start


def rematch(flags, iou_type="bbox"):
    gt, pred = map(str, flags[1::2])
    data = boxlens.load(gt, pred)
    evaluate = partial(boxlens.evaluate, data, iou_type=iou_type)
    evaluate()
    with contextlib.redirect_stdout(io.StringIO()):
        truth = hotcoco.COCO(gt)
        peer = hotcoco.COCOeval(truth, truth.load_res(pred), iou_type)
    # As little as hotcoco can be asked for: one threshold, one size range and one cap.
    peer.params.area_rng, peer.params.area_rng_lbl, peer.params.max_dets = [[0, 1e10]], ["all"], [1000]
    times = []
    for threshold in THRESHOLDS:
        peer.params.iou_thrs = [threshold]
        new_iou, theirs = seconds(evaluate, threshold), seconds(peer.evaluate)
        times.append((new_iou, theirs, seconds(evaluate, threshold, conf=threshold / 2)))
    ours, theirs, lookup = np.median(times, axis=0) * 1000
    print(f"  A new IoU threshold: {ours:.1f} ms, {theirs / ours:.0f} times faster than hotcoco ({theirs:.0f} ms)")
    print(f"  A new confidence: {lookup:.2f} ms, {lookup / ours:.3f} of a rematch")


def command_line(flags, iou_type="bbox", rounds=5):
    # Only hotcoco judges rotated boxes.
    names = ["hotcoco"] if iou_type == "obb" else list(PEERS)
    commands = (("-c", PEERS[name], *flags[1::2], iou_type) for name in names)
    ours, *peers = processes(eval_command([*flags, "--iou-type", iou_type]), *commands, rounds=rounds)
    twelve = [-1 if value is None else value for value in json.loads(ours[2])["coco"].values()]
    print(f"  eval --json: {ours[0]:.2f} s and {ours[1]:.0f} MB")
    for name, theirs in zip(names, peers, strict=True):
        gap = np.abs(np.subtract(twelve, json.loads(theirs[2]))).max()
        ratios = f"{ours[0] / theirs[0]:.1f} and {ours[1] / theirs[1]:.1f} times those of {name}"
        print(f"    {ratios}; the twelve numbers differ by {gap:.0e}")


def write_chain(folder, links=10_000):
    """Each prediction fits two objects, and can choose only after the one before it has."""
    rows = [(f"{3 * n},0,{3 * n + 10},10", f"{3 * n + 1},0,{3 * n + 11},10,{1 - n / links}") for n in range(links)]
    for side, (name, score) in enumerate((("gt.csv", ""), ("pred.csv", ",score"))):
        lines = [f"image,label,x1,y1,x2,y2{score}", *(f"a.jpg,link,{row[side]}" for row in rows)]
        (folder / name).write_text("\n".join(lines))
    return ["--gt", folder / "gt.csv", "--pred", folder / "pred.csv"]


def main():
    with tempfile.TemporaryDirectory() as name:

        def written(write, *arguments):
            return write(Path(tempfile.mkdtemp(dir=name)), *arguments)

        usual = written(write_coco_sized)
        for title, flags in (("COCO-sized", usual), ("Shelf", written(write_shelf))):
            print(title)
            rematch(flags)
            command_line(flags)
        others = {
            "Ten times COCO-sized": written(write_coco_sized, 10),
            "10,000 objects and 10,000 predictions on one image": written(
                write_data, 1, 10_000, 10_000, 1, (4000, 3000)
            ),
            "A chain of 10,000 overlapping pairs": written(write_chain),
        }
        base, *rest = processes(*map(eval_command, (usual, *others.values())), rounds=3)
        for title, (took, megabytes, _) in zip(others, rest, strict=True):
            ratios = f"{took / base[0]:.1f} and {megabytes / base[1]:.1f} times COCO-sized"
            print(f"{title}: {took:.1f} s and {megabytes:.0f} MB, {ratios}")


if __name__ == "__main__":
    main()
