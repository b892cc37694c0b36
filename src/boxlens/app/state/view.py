"""The state of one browser session: its data, its settings and its selection."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import streamlit as st

from boxlens.app.server import launch
from boxlens.app.state.compare import CompareState
from boxlens.app.state.duplicates import DuplicatesState, PreviousRun
from boxlens.app.state.inspect import InspectState
from boxlens.app.state.url_state import UrlState
from boxlens.core.dataset import Dataset
from boxlens.core.errors import InputError
from boxlens.core.nms_settings import Suppression
from boxlens.core.settings import Settings
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.evaluator import Evaluator
from boxlens.engine.lookup import IOU_STEPS
from boxlens.io.workspace import Workspace, samples


@dataclass
class Navigation:
    page: str = ""
    tabs: dict[str, str] = field(default_factory=dict)
    """The open tab of each page."""
    address: UrlState = field(default_factory=UrlState)


@dataclass
class View:
    """The open data, the settings and the selection, which all pages share; and each page's own state."""

    workspace: Workspace
    run: str
    """The name of the shown run."""
    settings: Settings
    image: int = 0
    box: str | None = None
    """The selected box's id, such as P3."""
    class_index: int | None = None
    """The class filter."""
    navigation: Navigation = field(default_factory=Navigation)
    inspect: InspectState = field(default_factory=InspectState)
    duplicates: DuplicatesState = field(default_factory=DuplicatesState)
    compare: CompareState = field(default_factory=CompareState)

    @classmethod
    def of(cls, workspace: Workspace) -> "View":
        view = cls(workspace, next(iter(workspace.runs)), workspace.settings)
        view.set_iou(workspace.settings.iou)
        view.set_conf(view.before_nms.conf)
        if workspace.settings.nms:
            view.duplicates.tried = workspace.settings.nms
        if workspace.image:
            view.image = view.loaded.images.find(workspace.image)
        return view

    @property
    def evaluator(self) -> Evaluator:
        """The evaluator of the shown run, before any suppression."""
        return self.workspace.runs[self.run].evaluator

    @property
    def evaluation(self) -> Evaluation:
        return self.evaluator.evaluate(self.settings)

    @property
    def before_nms(self) -> Evaluation:
        return self.evaluator.evaluate(replace(self.settings, nms=None))

    @property
    def loaded(self) -> Dataset:
        """The shown run's data as it was loaded, before any suppression."""
        return self.evaluator.data

    @property
    def data(self) -> Dataset:
        """What is evaluated: the loaded data, or what the applied suppression leaves of it."""
        return self.evaluation.data

    def change(self, **settings: Any) -> None:
        """Replaces the named fields of `settings`."""
        self.settings = replace(self.settings, **settings)

    def set_iou(self, iou: float) -> None:
        """Sets the IoU threshold, rounded to the nearest step of the slider."""
        self.change(iou=min(max(round(iou * 100), IOU_STEPS[0]), IOU_STEPS[-1]) / 100)

    def set_conf(self, conf: float) -> None:
        self.change(conf=float(conf))

    def apply_nms(self, setting: Suppression | None) -> None:
        self.change(nms=setting)
        self.compare.tune(self.run if setting else None)
        self.duplicates.keep_run()

    def show(self, image: int, box: str | None = None) -> None:
        """Goes to an image, and selects the box with this id, or none."""
        self.image, self.box = image, box

    def choose_run(self, run: str) -> None:
        """Switches to the run that the user chose, which no page may then undo."""
        self.show_raw_samples(False)
        self.duplicates.keep_run()
        self.set_run(run)

    def show_raw_samples(self, wanted: bool) -> None:
        """Switches to the samples' raw candidates for the Duplicates page, or back to the run that was shown."""
        state, raw = self.duplicates, self.workspace.raw_example
        if wanted and raw and state.may_switch_run and not state.previous_run:
            state.previous_run = PreviousRun(self.run, self.image, self.class_name, self.settings.conf)
            self.set_run(raw[0])
            self.set_class(None)
            self.set_conf(0.0)
            self.show(self.loaded.images.find(raw[1]))
        elif not wanted and (previous := state.previous_run):
            self.run, state.previous_run = previous.run, None
            self.set_conf(previous.conf)
            self.show(previous.image)
            self.set_class(previous.class_name)

    def set_run(self, run: str) -> None:
        """Switches runs, and stays on the same image and class where the new run has them."""
        image_name, class_name = self.loaded.images.name[self.image], self.class_name
        self.run = run
        self.show(0)
        self.set_class(class_name)
        with suppress(InputError):
            self.show(self.loaded.images.find(image_name))

    @property
    def class_name(self) -> str | None:
        return None if self.class_index is None else self.loaded.classes[self.class_index]

    def set_class(self, class_name: str | None) -> None:
        """Sets the class filter. If the shown image lacks the class, goes to one that has it."""
        data = self.loaded
        self.class_index = data.classes.index(class_name) if class_name in data.classes else None
        if self.class_index is not None:
            images = np.concatenate(
                [boxes.image[boxes.class_index == self.class_index] for boxes in (data.gt, data.pred)]
            )
            if len(images) and self.image not in images:
                self.show(int(images[0]))


def current_view() -> View:
    """This session's view. The first call opens the data that the app was started with, or the samples."""
    if "view" not in st.session_state:
        st.session_state["view"] = View.of(launch.current.workspace or samples())
    view: View = st.session_state["view"]
    return view
