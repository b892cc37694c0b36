"""Two runs of 500,000 predictions on 5,000 images: the bootstrap, the command and the report."""

import json
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

import boxlens
from benchmarks.data import write_coco_sized, write_photos
from benchmarks.engine import processes
from boxlens import cli
from boxlens.engine.metrics.average_precision import COCO_THRESHOLDS
from boxlens.engine.metrics.methods import Method
from boxlens.engine.metrics.official import official_figures
from boxlens.features.comparison.bootstrap import times_drawn
from boxlens.features.comparison.intervals import ap_intervals, rate_intervals
from tests.support import evaluated

ROUNDS = 3


def write_second_run(folder):
    """The first, with every box and score disturbed."""
    rng, results = np.random.default_rng(1), json.loads((folder / "pred.json").read_text())
    for result, noise in zip(results, rng.normal(1, 0.02, (len(results), 5)).tolist(), strict=True):
        result["bbox"] = [round(value * factor, 2) for value, factor in zip(result["bbox"], noise, strict=False)]
        result["score"] = round(min(1, result["score"] * noise[4]), 3)
    (folder / "other.json").write_text(json.dumps(results))
    return folder / "other.json"


def seconds(work, *arguments):
    """Of the processor, so that threads gain nothing and a busy machine counts less."""
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def bootstrap(runs, thresholds):
    times_drawn.cache_clear()
    a, b = runs
    rate_intervals(a, b, None)
    rate_intervals(a, b, np.arange(len(a.data.classes)))
    method = official_figures(a).headline if len(thresholds) > 1 else Method(a.protocol, "ap", (*thresholds,))
    ap_intervals(a, b, method, lambda share: None)


def bootstrap_ratios(gt, *preds):
    loaded, rounds = [boxlens.load(gt, pred) for pred in preds], []
    for _ in range(ROUNDS):
        fresh = [replace(data) for data in loaded]
        reading = seconds(boxlens.load, gt, preds[0])
        computing = np.mean([seconds(lambda data: boxlens.evaluate(data).to_dict(), data) for data in fresh])
        runs = [evaluated(data) for data in fresh]
        rounds.append(
            (reading, computing, *(seconds(bootstrap, runs, at) for at in (np.array([0.5]), COCO_THRESHOLDS)))
        )
    reading, computing, usual, coco = np.median(rounds, axis=0)
    print(f"A full evaluation of one run: {reading + computing:.2f} s from files, {computing:.2f} s once loaded.")
    for name, took in (("1,000 resamples of both runs", usual), ("The same for COCO's AP, on request", coco)):
        ratios = f"{took / (reading + computing):.1f} times the first, {took / computing:.1f} the second"
        print(f"{name}: {took:.2f} s, {ratios}")


def run_command(arguments):
    try:
        cli.main(arguments)
    except SystemExit as ended:
        if ended.code:
            raise


def report_size(folder, flags):
    arguments = ["report", *flags, *write_photos(folder), "--out", folder / "report.html"]
    took = seconds(run_command, [*map(str, arguments)])
    megabytes = (folder / "report.html").stat().st_size / 1e6
    print(f"The report of both runs, with photos: {megabytes:.1f} MB in {took:.1f} s")


def main():
    with tempfile.TemporaryDirectory() as name:
        one = write_coco_sized(folder := Path(name))
        both = [*one, "--pred", write_second_run(folder)]
        bootstrap_ratios(*both[1::2])
        (alone, *_), (compared, *_) = processes(
            *(("-m", "boxlens", *a, "--json") for a in (["eval", *one], ["compare", *both]))
        )
        print(f"boxlens compare --json: {compared:.1f} s, {compared / alone:.1f} times boxlens eval --json")
        report_size(folder, both)


if __name__ == "__main__":
    main()
