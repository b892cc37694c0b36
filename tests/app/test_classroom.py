"""Who may do what in a live class, on a real server that asks for a passphrase."""

import json
import os
import re

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from boxlens.app.server.modules import VERSION, module_url
from boxlens.features.classroom.rooms import WRONG_CODES_AN_ADDRESS
from tests.browser.driver import serving
from tests.classroom_client import Client

pytestmark = pytest.mark.slow
PASSPHRASE = "green meadow"


@pytest.fixture(scope="module")
def address():
    with serving(env=os.environ | {"BOXLENS_PASSPHRASE": PASSPHRASE}) as address:
        yield address


class Lecture:
    """A class of one student, at a guess of the IoU."""

    def __init__(self, address):
        self.teacher, self.student = Client(address), Client(address)
        self.code = self.teacher.start(passphrase=PASSPHRASE)
        self.student.join(self.code.lower(), "Zelda")
        self.step = next(step["id"] for step in self.teacher.view()["steps"] if step["title"] == "Guess the IoU")
        self.teacher.act("go", step=self.step)


@pytest.fixture
def lecture(address):
    lecture = Lecture(address)
    yield lecture
    lecture.teacher.attempt("end")


def test_the_code_opens_the_class_and_nothing_else(lecture):
    student = lecture.student
    photo = student.request(f"{student.page}/photos/{student.view()['step']['photo']}")
    assert photo.body.startswith(b"\xff\xd8")
    for path in ("/", "/learn", "/data", "/classes", "/_stcore/health", module_url("web/dom.js")):
        assert student.request(path).status == 401, path
    assert student.request(f"/class/modules/{VERSION}/web/dom.js").status == 200
    assert student.request(f"/class/modules/{VERSION}/pages/inspect/viewer.js").status == 404
    assert student.request("/class/start", b"").status == 403
    with pytest.raises(InvalidStatus, match="403"):
        connect(**student.socket | {"uri": student.address.replace("http", "ws") + "/_stcore/stream"})


def test_the_passphrase_page_leads_to_a_running_class(address, lecture):
    assert b'href="/class"' in Client(address).request("/", Accept="text/html").body


def test_only_the_teacher_leads_and_has_the_answer_sheet(address, lecture):
    lecture.student.act("answer", step=lecture.step, answer=[0.4])
    before, lead, colleague = lecture.teacher.view(), lecture.teacher.page, Client(address)
    colleague.request("/learn", b"passphrase=green+meadow", Accept="text/html")
    colleague.join(lecture.code)
    for other in (lecture.student, colleague):
        for do in ("reveal", "repeat", "remove", "move", "pace", "addlesson", "end"):
            assert other.attempt(do, step=lecture.step, by=1, free=True, lesson="iou").status == 403, do
        other.act("go", step=None)
        for path in ("", "/answers.csv", "/questions.json"):
            assert other.request(lead + path).status == 403, path
        for path, method in (("/questions.json", "PUT"), ("/own-photo", "PUT"), ("/act", "POST")):
            assert other.request(lead + path, b'{"do": "end"}', method).status == 403, path
        with connect(**other.socket | {"uri": lecture.teacher.socket["uri"]}) as socket:
            assert json.loads(socket.recv(10)) == {"ended": True}
    assert lecture.teacher.view() == before | {"revision": before["revision"] + 1, "students": 2}
    assert b"Zelda,0.40" in lecture.teacher.request(lead + "/answers.csv").body


def test_a_student_is_sent_the_result_only_at_reveal(lecture):
    with connect(**lecture.student.socket) as socket:
        question = json.loads(socket.recv(10))["step"]["question"]
        assert (question["result"], question["grade"]) == (None, None)
        assert b"The IoU is" not in lecture.student.request(lecture.student.page).body
        lecture.teacher.act("reveal", step=lecture.step)
        assert json.loads(socket.recv(10))["step"]["question"]["result"]["answer"].startswith("The IoU is 0.")


def test_two_classes_never_mix(address, lecture):
    other = Lecture(address)
    lecture.student.act("answer", step=lecture.step, answer=[0.4])
    assert other.student.attempt("answer", step=lecture.step, answer=[0.9]).status == 422
    assert other.teacher.attempt("reveal", step=lecture.step).status == 422
    assert other.teacher.request(lecture.teacher.page + "/answers.csv").status == 403
    assert (
        other.student.request(f"{lecture.student.page}/photos/{lecture.student.view()['step']['photo']}").status == 403
    )
    assert not any(step.get("answered") for step in other.teacher.view()["steps"])
    other.teacher.act("end")
    assert other.student.view() == {"ended": True}
    assert other.teacher.request(other.teacher.page + "/answers.csv").status == 403
    assert lecture.student.view()["step"]["question"]["answer"] == [0.4]


def test_another_site_cannot_act_for_the_teacher(lecture):
    teacher, origin = lecture.teacher, "http://localhost:1"
    assert teacher.request(teacher.page + "/act", b'{"do": "end"}', Origin=origin).status == 403
    with pytest.raises(InvalidStatus, match="403"):
        connect(**teacher.socket, origin=origin)
    assert teacher.view()["students"] == 1


@pytest.mark.parametrize("body", [b"", b"\xff", b'{"do": "sing"}', b'{"do": "answer", "step": 1}', b"[" * 20_000])
def test_a_malformed_action_is_refused(lecture, body):
    assert lecture.student.request(lecture.student.page + "/act", body).status == 422


def test_a_file_that_is_no_photo_is_refused_by_name(lecture):
    response = lecture.teacher.request(lecture.teacher.page + "/own-photo?name=notes.txt", b"hello", "PUT")
    assert (response.status, b"notes.txt" in response.body) == (422, True)


def test_what_was_typed_comes_back_as_text(address):
    response = Client(address).join("AAAAAA", '"><script>')
    assert (response.status, b"<script>" in response.body) == (422, False)
    assert b"No class has this code" in response.body


def test_guesses_at_a_code_are_limited_and_the_link_still_works(address, lecture):
    # The server trusts this header from loopback, where a proxy would be. So the other tests are not locked out.
    phone = Client(address, **{"X-Forwarded-For": "192.0.2.7"})
    pages = (phone.request(f"/class/{code}").body.replace(code.encode(), b"") for code in (lecture.code, "AAAAAA"))
    assert len(set(pages)) == 1
    assert {phone.join(f"{number:06}").status for number in range(WRONG_CODES_AN_ADDRESS)} == {422}
    assert phone.join(lecture.code).status == 429
    key = re.search(r"\?key=([\w-]+)", lecture.teacher.request(lecture.teacher.page).body.decode())[1]
    assert phone.join(lecture.code, key=key).status == 200
