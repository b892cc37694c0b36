"""What one browser is looking at, and its mirror in the address."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import streamlit as st

from boxlens import launch
from boxlens.data import Dataset
from boxlens.diagnosis.lookup import IOU_STEPS
from boxlens.diagnosis.reasons import Diagnosis
from boxlens.drawing.marks import HIDDEN_AT_FIRST
from boxlens.errors import InputError
from boxlens.formats.numbers import number_in
from boxlens.launch import Workspace
from boxlens.matching import Matcher, matcher_for
from boxlens.nms_settings import Suppression
from boxlens.protocols import DEFAULT, PROTOCOLS, RULES, Protocol, choose
from boxlens.suppression.stage import suppress as suppressed
from boxlens.ui.address import Address
from boxlens.ui.compare.rivals import Rivals
from boxlens.ui.text import literal
from boxlens.wording import quoted


def score_range(data: Dataset) -> tuple[float, float]:
    """The ends of the confidence slider."""
    score = data.pred.score
    return math.floor(score.min(initial=0) * 100) / 100, math.ceil(score.max(initial=1) * 100) / 100


@dataclass
class View:
    workspace: Workspace
    run: str
    preset: str
    rule: str | None
    iou: float = 0.5
    conf: float = 0.0
    image: int = 0
    box: str | None = None
    label: int | None = None
    worst_first: bool = False
    as_picture: bool = False
    hidden: frozenset[str] = HIDDEN_AT_FIRST
    nms: Suppression = field(default_factory=Suppression)
    """The setting that is being tried."""
    applied: Suppression | None = None
    rivals: Rivals = field(default_factory=Rivals)
    page: str = ""
    tabs: dict[str, str] = field(default_factory=dict)
    """The open tab of each page."""
    may_borrow: bool = True
    borrowed_from: tuple[str, int, str | None, float] | None = None
    """The run, image, class and confidence to go back to after the raw candidates."""
    address: Address = field(default_factory=Address)

    @classmethod
    def of(cls, workspace: Workspace) -> "View":
        view = cls(workspace, next(iter(workspace.runs)), workspace.protocol, workspace.rule)
        view.set_iou(workspace.iou)
        view.set_conf(view.data.derived(score_range)[0] if workspace.conf is None else workspace.conf)
        if workspace.image:
            view.image = view.data.find_image(workspace.image)
        return view

    @property
    def loaded(self) -> Dataset:
        return self.workspace.runs[self.run].data

    @property
    def data(self) -> Dataset:
        """What is evaluated: the loaded data, or what the applied suppression leaves of it."""
        return suppressed(self.loaded, self.applied) if self.applied else self.loaded

    @property
    def protocol(self) -> Protocol:
        return choose(self.preset, self.rule)

    @property
    def matcher(self) -> Matcher:
        return matcher_for(self.data, self.protocol)

    @property
    def diagnosis(self) -> Diagnosis:
        return self.diagnosis_of(self.data)

    def diagnosis_of(self, data: Dataset) -> Diagnosis:
        return Diagnosis(matcher_for(data, self.protocol), self.iou, self.conf)

    @property
    def settings(self) -> str:
        return self.diagnosis.settings

    def set_iou(self, iou: float) -> None:
        self.iou = min(max(round(iou * 100), IOU_STEPS[0]), IOU_STEPS[-1]) / 100

    def set_conf(self, conf: float) -> None:
        self.conf = float(conf)

    def show(self, image: int, box: str | None = None) -> None:
        self.image, self.box = image, box

    def apply(self, setting: Suppression | None) -> None:
        self.applied = setting
        self.keep_run()

    def keep_run(self) -> None:
        self.may_borrow, self.borrowed_from = False, None

    def choose_run(self, run: str) -> None:
        if self.borrowed_from:
            self.borrow_raw(False)
        self.may_borrow = False
        self.set_run(run)

    def borrow_raw(self, wanted: bool) -> None:
        """Duplicates opens on the samples' raw candidates until a run is chosen, and gives the other run back."""
        if wanted and self.may_borrow and self.workspace.raw and not self.borrowed_from:
            self.borrowed_from = (self.run, self.image, self.label_name, self.conf)
            self.set_run(self.workspace.raw[0])
            self.label, self.conf = None, 0.0
            self.show(self.loaded.find_image(self.workspace.raw[1]))
        elif not wanted and self.borrowed_from:
            (self.run, image, label, self.conf), self.borrowed_from = self.borrowed_from, None
            self.show(image)
            self.set_label(label)

    def set_run(self, run: str) -> None:
        """Stays on the same image and class where the other run has them."""
        name, label = self.loaded.images[self.image].name, self.label_name
        self.run = run
        self.show(0)
        self.set_label(label)
        with suppress(InputError):
            self.show(self.loaded.find_image(name))

    @property
    def label_name(self) -> str | None:
        return None if self.label is None else self.loaded.classes[self.label]

    def set_label(self, name: str | None) -> None:
        """Goes to an image that has the class, unless the shown one has."""
        data = self.loaded
        self.label = data.classes.index(name) if name in data.classes else None
        if self.label is not None:
            images = np.concatenate([boxes.image[boxes.label == self.label] for boxes in (data.gt, data.pred)])
            if len(images) and self.image not in images:
                self.show(int(images[0]))

    def query(self) -> dict[str, str]:
        optional = {
            "tab": self.tabs.get(self.page),
            "box": self.box,
            "class": self.label_name,
            "run": self.run if self.run != next(iter(self.workspace.runs)) else None,
            "protocol": self.preset if self.preset != DEFAULT.name or self.workspace.protocol != DEFAULT.name else None,
            "rule": self.protocol.rule.name if self.rule or self.workspace.rule else None,
            "nms": self.applied.key if self.applied else None,
            "try": self.nms.key if self.nms != (self.applied or Suppression()) else None,
            **(self.rivals.query() if self.page == "compare" else {}),
        }
        always = {"image": self.loaded.images[self.image].name, "iou": f"{self.iou:g}", "conf": repr(self.conf)}
        return always | {key: value for key, value in optional.items() if value}

    def follow(self, query: Mapping[str, str]) -> list[str]:
        """Take over what a link says. Returns the parts that make no sense here."""
        start, known = self.workspace, {"run": self.workspace.runs, "protocol": PROTOCOLS, "rule": RULES}
        refused = [key for key, names in known.items() if key in query and query[key] not in names]
        given = {key: value for key, value in query.items() if key not in refused}
        self.set_run(given.get("run", next(iter(start.runs))))
        self.preset, self.rule = given.get("protocol", start.protocol), given.get("rule", start.rule)
        self.tabs[self.page] = given.get("tab", "")
        self.set_label(given.get("class"))
        if "class" in given and self.label is None:
            refused.append("class")
        setters = {
            "image": lambda text: self.show(self.loaded.find_image(text), given.get("box")),
            "iou": lambda text: self.set_iou(number_in(text, 0, 1)),
            "conf": lambda text: self.set_conf(number_in(text, -1e9, 1e9)),
            "nms": lambda text: self.apply(Suppression.from_key(text)),
            "try": lambda text: setattr(self, "nms", Suppression.from_key(text)),
        }
        self.apply(None)
        for key in (key for key in setters if key in given):
            try:
                setters[key](given[key])
            except ValueError:
                refused.append(key)
        if self.page == "compare":
            refused += self.rivals.follow(given, start.runs)
        if "try" not in given:
            self.nms = self.applied or Suppression()
        return [f"{key} {quoted(query[key])}" for key in sorted(refused)]


def current_view() -> View:
    if "view" not in st.session_state:
        st.session_state["view"] = View.of(launch.current.workspace or launch.samples())
    view: View = st.session_state["view"]
    return view


def open_workspace(workspace: Workspace, keep_view: bool = False) -> None:
    """`keep_view` is for the same files read again: it stays on the run, the image and the thresholds."""
    before, view = current_view(), View.of(workspace)
    if keep_view:
        query = before.query()
        # A fix may change what the scores are, and then the old confidence means nothing.
        if before.loaded.derived(score_range) != workspace.runs[before.run].data.derived(score_range):
            query["conf"] = repr(view.conf)
        view.follow(query)
    st.session_state["view"] = view
    view.address.write(view.query())


def sync_address(view: View, page: str) -> None:
    query, view.page = view.address.to_follow(view.query()), page
    if query and (refused := view.follow(query)):
        st.toast(literal(f"This link names what the open data does not have: {', '.join(refused)}."), duration="long")
    view.borrow_raw(page == "duplicates")
    view.address.write(view.query())
