"""What one browser is looking at."""

import math
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import streamlit as st

from boxlens.app.server import launch
from boxlens.app.state.compare import CompareState
from boxlens.app.state.url_state import UrlState
from boxlens.core.dataset import Dataset
from boxlens.core.errors import InputError
from boxlens.core.nms_settings import Suppression
from boxlens.core.protocols import Protocol, choose
from boxlens.engine.lookup import IOU_STEPS
from boxlens.engine.matcher import Matcher, matcher_for
from boxlens.engine.reasons import Evaluation
from boxlens.engine.suppression.stage import suppress as suppressed
from boxlens.io.workspace import Workspace, samples
from boxlens.render.drawing.marks import HIDDEN_AT_FIRST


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
    class_index: int | None = None
    worst_first: bool = False
    as_picture: bool = False
    hidden: frozenset[str] = HIDDEN_AT_FIRST
    nms: Suppression = field(default_factory=Suppression)
    """The setting that is being tried."""
    applied: Suppression | None = None
    compare: CompareState = field(default_factory=CompareState)
    page: str = ""
    tabs: dict[str, str] = field(default_factory=dict)
    """The open tab of each page."""
    may_borrow: bool = True
    borrowed_from: tuple[str, int, str | None, float] | None = None
    """The run, image, class and confidence to go back to after the raw candidates."""
    address: UrlState = field(default_factory=UrlState)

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
    def evaluation(self) -> Evaluation:
        return self.evaluation_of(self.data)

    def evaluation_of(self, data: Dataset) -> Evaluation:
        return Evaluation(matcher_for(data, self.protocol), self.iou, self.conf)

    @property
    def settings(self) -> str:
        return self.evaluation.settings

    def set_iou(self, iou: float) -> None:
        self.iou = min(max(round(iou * 100), IOU_STEPS[0]), IOU_STEPS[-1]) / 100

    def set_conf(self, conf: float) -> None:
        self.conf = float(conf)

    def show(self, image: int, box: str | None = None) -> None:
        self.image, self.box = image, box

    def apply(self, setting: Suppression | None) -> None:
        self.applied = setting
        self.compare.tune(self.run if setting else None)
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
            self.borrowed_from = (self.run, self.image, self.class_name, self.conf)
            self.set_run(self.workspace.raw[0])
            self.class_index, self.conf = None, 0.0
            self.show(self.loaded.find_image(self.workspace.raw[1]))
        elif not wanted and self.borrowed_from:
            (self.run, image, class_index, self.conf), self.borrowed_from = self.borrowed_from, None
            self.show(image)
            self.set_class(class_index)

    def set_run(self, run: str) -> None:
        """Stays on the same image and class where the other run has them."""
        name, class_index = self.loaded.images[self.image].name, self.class_name
        self.run = run
        self.show(0)
        self.set_class(class_index)
        with suppress(InputError):
            self.show(self.loaded.find_image(name))

    @property
    def class_name(self) -> str | None:
        return None if self.class_index is None else self.loaded.classes[self.class_index]

    def set_class(self, name: str | None) -> None:
        """Goes to an image that has the class, unless the shown one has."""
        data = self.loaded
        self.class_index = data.classes.index(name) if name in data.classes else None
        if self.class_index is not None:
            images = np.concatenate(
                [boxes.image[boxes.class_index == self.class_index] for boxes in (data.gt, data.pred)]
            )
            if len(images) and self.image not in images:
                self.show(int(images[0]))


def current_view() -> View:
    if "view" not in st.session_state:
        st.session_state["view"] = View.of(launch.current.workspace or samples())
    view: View = st.session_state["view"]
    return view
