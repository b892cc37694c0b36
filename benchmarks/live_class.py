"""A live class whose students all answer in the same instant. Give their number; by default 100.

The projector is a real Chromium. Each student is a WebSocket and the requests of a phone, without a browser.
"""

import asyncio
import csv
import io
import json
import random
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from playwright.async_api import async_playwright
from websockets.asyncio.client import connect

from tests.browser.driver import launch, serving
from tests.classroom_client import Client, any_answer

PATIENCE = 60


class Phone:
    def __init__(self, address, code, number):
        self.client, self.rng = Client(address), random.Random(number)
        self.client.join(code, f"student {number}")
        self.step, self.socket = None, None

    async def wait_for(self, is_wanted):
        while True:
            step = json.loads(await asyncio.wait_for(self.socket.recv(), PATIENCE)).get("step")
            if step and "question" in step and is_wanted(step):
                self.step = step
                return

    async def open(self, step_id):
        await self.wait_for(lambda step: step["id"] == step_id)
        await asyncio.to_thread(self.client.request, f"{self.client.page}/photos/{self.step['photo']}")

    async def answer(self):
        answer = any_answer(self.step["question"], self.rng)
        await asyncio.to_thread(self.client.act, "answer", step=self.step["id"], answer=answer)

    async def see_result(self):
        await self.wait_for(lambda step: step["question"]["grade"])


async def seconds(*awaitables):
    began = time.perf_counter()
    await asyncio.gather(*awaitables)
    return time.perf_counter() - began


async def painted(projector, condition):
    await projector.wait_for_function(f"() => {condition}")
    await projector.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")


async def ask(teacher, projector, phones, step_id):
    """Seconds until all phones have the question, all are counted, the spread shows, and all phones have theirs."""
    going = asyncio.to_thread(teacher.act, "go", step=step_id)
    opened = await seconds(going, *(phone.open(step_id) for phone in phones))
    await painted(projector, "document.querySelector('.count progress')?.value === 0")
    counted = painted(projector, f"document.querySelector('.count progress').value === {len(phones)}")
    answered = await seconds(counted, *(phone.answer() for phone in phones))
    revealing = await asyncio.gather(
        seconds(
            projector.evaluate("document.querySelector('#reveal').click()"),
            painted(projector, "document.querySelector('.histogram, .votes')"),
        ),
        seconds(*(phone.see_result() for phone in phones)),
    )
    return opened, answered, *revealing


async def teach(address, browser, students):
    """Asks every prepared question. Gives the times of each, and how many answers the sheet holds."""
    teacher, context = Client(address), await browser.new_context(viewport={"width": 1280, "height": 720})
    code = teacher.start()
    await context.add_cookies([{"name": each.name, "value": each.value, "url": address} for each in teacher.cookies])
    projector = await context.new_page()
    await projector.goto(teacher.page)
    phones = await asyncio.gather(*(asyncio.to_thread(Phone, address, code, number) for number in range(students)))
    for phone in phones:
        phone.socket = await connect(**phone.client.socket)
    questions = [step["id"] for step in teacher.act("go", step=None)["steps"] if "answered" in step]
    times = [await ask(teacher, projector, phones, step_id) for step_id in questions]
    sheet = csv.DictReader(io.StringIO(teacher.request(teacher.page + "/answers.csv").body.decode("utf-8-sig")))
    await asyncio.gather(context.close(), *(phone.socket.close() for phone in phones))
    return times, sum(bool(row["answer"]) for row in sheet)


async def measure(address, students):
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(students + 1))
    async with async_playwright() as playwright:
        browser = await launch(playwright)
        alone, _ = await teach(address, browser, 1)
        together, kept = await teach(address, browser, students)
    titles = (
        "Next, until every phone has the question and its photo",
        "All send at once, until the projector has counted them",
        "Reveal, until the projector shows the spread",
        "Reveal, until every phone has its result",
    )
    print(f"{students} students, {len(together)} questions")
    for title, one, many in zip(titles, zip(*alone, strict=True), zip(*together, strict=True), strict=True):
        median, ratio = statistics.median(many), statistics.median(many) / statistics.median(one)
        print(f"{title}: median {median:.2f} s, worst {max(many):.2f} s; {ratio:.1f} times one student's")
    print(f"The answer sheet holds {kept} of {students * len(together)} answers.")


def main(students=100):
    with serving() as address:
        asyncio.run(measure(address, students))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
