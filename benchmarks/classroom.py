"""A class on one COCO-sized set, each acting every two seconds. Give minutes and visitors; by default 2 and 60."""

import asyncio
import random
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from benchmarks.data import write_coco_sized, write_photos
from benchmarks.visitor import Visitor
from tests.browser.driver import served

EVERY = 2.0
KINDS = 6
"""Of so many visitors, one is on Metrics, and the others are on Inspect."""


def with_helpers(process):
    server = psutil.Process(process.pid)
    return [server, *server.children()]


def megabytes(process):
    return sum(each.memory_info().rss for each in with_helpers(process)) >> 20


def processor_seconds(process):
    """The server's own, and its helpers'."""
    own, *others = (sum(each.cpu_times()[:2]) for each in with_helpers(process))
    return np.array([own, sum(others)])


async def act(visitor, rng, wanted):
    """One action, and a check that what comes back is this visitor's own state."""
    choice = rng.choice(("iou", "conf") if visitor.page else ("next", "next", "iou", "conf"))
    if choice == "next":
        shown = visitor.data_of("viewer")
        wanted["image"] = f"{shown['position'] + 2:06}.jpg"
        message = shown["state"] | {"goTo": shown["position"] + 1, "zoomedInto": None, "serial": rng.random()}
        took = await visitor.tell("viewer", message)
    else:
        wanted[choice] = rng.choice([step / 100 for step in range(5, 96) if step / 100 != wanted[choice]])
        took = await visitor.release({"moved": {choice: wanted[choice]}, "serial": rng.random()})
    if {key: type(value)(visitor.address[key]) for key, value in wanted.items()} != wanted:
        visitor.errors.append(f"asked for {wanted}, and got {visitor.address}")
    return took


async def attend(address, number, seconds, seed):
    """Each starts on another image, so that little is served from a cache."""
    rng, visitor = random.Random(seed + number), Visitor(address)
    wanted = {"image": f"{rng.randrange(1, 4500):06}.jpg", "iou": 0.5, "conf": 0.25}
    await asyncio.sleep(rng.random() * EVERY)
    await visitor.open("metrics" * (number % KINDS == 1), "&".join(f"{k}={v}" for k, v in wanted.items()))
    times, end = [], time.monotonic() + seconds
    while time.monotonic() < end:
        await asyncio.sleep(max(0, rng.uniform(0.75, 1.25) * EVERY - (times or [0])[-1]))
        times.append(await act(visitor, rng, wanted))
    await visitor.close()
    return times, visitor.errors


async def measure(address, process, minutes, visitors):
    # The first two visits pay for the imports and the overlaps.
    for number in (0, 1):
        await attend(address, number, 4, seed=0)
    alone = [await attend(address, number, 20, seed=100) for number in range(KINDS)]
    memory, before = [megabytes(process)], processor_seconds(process)
    everybody = asyncio.gather(*(attend(address, number, 60 * minutes, seed=200) for number in range(visitors)))
    while not everybody.done():
        await asyncio.wait([everybody], timeout=60)
        memory.append(megabytes(process))
    figures = []
    for title, results in (("One at a time", alone), (f"{visitors} at once", everybody.result())):
        times, errors = ([each for result in results for each in result[part]] for part in (0, 1))
        median, p95 = np.percentile(times, [50, 95]) * 1000
        figures.append(p95)
        print(f"{title}: median {median:.0f} ms, p95 {p95:.0f} ms; {len(times):,} actions, {len(errors)} errors")
        print(*errors[:3], sep="\n", end="\n" * bool(errors))
    print(f"The p95 is {figures[1] / figures[0]:.1f} times one visitor's.")
    for who, used in zip(("The server", "Its helpers"), processor_seconds(process) - before, strict=True):
        print(f"{who} used {used / len(times) * 1000:.0f} ms an action, and {used / minutes / 60:.0%} of a core.")
    print(f"Memory with one visitor: {memory[0]} MB. With all, minute by minute: {', '.join(map(str, memory[1:]))}")


def main(minutes=2.0, visitors=60):
    with tempfile.TemporaryDirectory() as name:
        flags = write_coco_sized(Path(name)) + write_photos(Path(name))
        with served(*flags) as (address, process):
            asyncio.run(measure(address, process, minutes, int(visitors)))


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
