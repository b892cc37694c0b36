"""The state of one browser session: its data, its settings and its selection."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import streamlit as st

from boxlens.app.server import launch
from boxlens.app.state.compare import CompareState
from boxlens.app.state.duplicates import DuplicatesState, PreviousRun
from boxlens.app.state.inspect import InspectState
from boxlens.app.state.place import Place
from boxlens.app.state.raw_tail import opening_conf
from boxlens.app.state.review import LiveLog, ReviewState
from boxlens.app.state.url_state import UrlState
from boxlens.core.class_settings import ClassMap, ClassValues, mapped_name, renames_of
from boxlens.core.dataset import Dataset
from boxlens.core.errors import InputError
from boxlens.core.nms_settings import Suppression
from boxlens.core.protocols import DEFAULT, named
from boxlens.core.settings import CORRECTED, Query, Settings
from boxlens.engine.classes import checked_settings, with_default_protocol
from boxlens.engine.evaluation import Evaluation
from boxlens.engine.evaluator import Evaluator
from boxlens.features.review.task import task_for
from boxlens.io.workspace import Workspace, samples


@dataclass
class Navigation:
    page: str = ""
    tabs: dict[str, str] = field(default_factory=dict)
    """The open tab of each page."""
    places: defaultdict[str, Place] = field(default_factory=lambda: defaultdict(Place))
    """By page."""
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
    """The class filter, among the classes of `loaded`."""
    refusal: str | None = None
    """Why the last change that was asked for was not made, until the page has said so."""
    remark: str | None = None
    """What looks wrong with the files that were last reloaded, until the person dismisses it."""
    lost_link: Query | None = None
    """A link to files that are no longer open. It is followed if they are opened again."""
    navigation: Navigation = field(default_factory=Navigation)
    inspect: InspectState = field(default_factory=InspectState)
    duplicates: DuplicatesState = field(default_factory=DuplicatesState)
    compare: CompareState = field(default_factory=CompareState)
    review: ReviewState = field(default_factory=ReviewState)

    @classmethod
    def of(cls, workspace: Workspace) -> "View":
        settings = with_default_protocol(workspace.settings, [run.data for run in workspace.runs.values()])
        view = cls(workspace, next(iter(workspace.runs)), settings)
        opening = opening_conf(workspace, view.run)
        view.set_conf(view.before_nms.conf if opening is None else opening)
        if workspace.settings.nms:
            view.duplicates.tried = workspace.settings.nms.uniform
        if workspace.image:
            view.image = view.loaded.images.find(workspace.image)
        elif workspace.runs[view.run].pred.origin and (counted := view.evaluation.counted).any():
            # A first picture without boxes would look like a model that does not work.
            view.image = view.data.pred.image.item(counted.argmax())
        return view

    @property
    def place(self) -> Place:
        """The shown page's own keys of the address."""
        return self.navigation.places[self.navigation.page]

    @property
    def has_private_review(self) -> bool:
        """True of the samples and of typed boxes, which strangers have in common."""
        run = self.workspace.runs[self.run]
        return self.workspace.is_samples or run.gt.holds_arrays or not (run.gt.files or run.pred.files)

    def decisions(self, run: str | None = None) -> LiveLog:
        """Those on the open labels. Raises `InputError` if they cannot be read."""
        task = task_for(self.workspace.runs, run or self.run, self.settings)
        return self.review.log_of(task, self.has_private_review)

    def read_decisions(self) -> None:
        """Takes in what has been decided since the last run of a page."""
        with self._keeping_class():
            self.review.expire()

    def set_labels(self, labels: str) -> None:
        """The editor always shows the corrected ones."""
        self.inspect.is_editing &= labels == CORRECTED
        with self._keeping_class():
            self.change(labels=labels)

    @contextmanager
    def _keeping_class(self) -> Iterator[None]:
        """A correction can bring a class or take one away, and so move the others."""
        name = self.class_name
        yield
        classes = self.loaded.classes if name else ()
        self.class_index = classes.index(name) if name in classes else None

    def evaluator_of(self, run: str) -> Evaluator:
        """That of a run as it was loaded, against the original or the corrected labels."""
        evaluator = self.workspace.runs[run].evaluator
        return self.decisions(run).corrected(evaluator) if self.settings.labels == CORRECTED else evaluator

    @property
    def as_read(self) -> Evaluator:
        """The evaluator of the shown run with all its classes, under the names that loading gave them."""
        return self.evaluator_of(self.run)

    @property
    def evaluator(self) -> Evaluator:
        """The evaluator of the shown run, after the class settings and before any suppression."""
        return self.as_read.with_classes(self.settings)

    @property
    def evaluation(self) -> Evaluation:
        return self.evaluator.evaluate(self.settings)

    @property
    def before_nms(self) -> Evaluation:
        return self.evaluator.evaluate(replace(self.settings, nms=None))

    @property
    def loaded(self) -> Dataset:
        """The shown run's data, after the class settings and before any suppression."""
        return self.evaluator.data

    @property
    def data(self) -> Dataset:
        """What is evaluated: the loaded data, or what the applied suppression leaves of it."""
        return self.evaluation.data

    def change(self, **settings: Any) -> None:
        """Replaces the named fields of `settings`."""
        self.settings = replace(self.settings, **settings)

    def set_iou(self, iou: float) -> None:
        self.change(iou=float(iou))

    def set_conf(self, conf: float) -> None:
        self.change(conf=float(conf))

    def set_protocol(self, name: str, rule: str | None = None) -> None:
        """With its own cap, and by default its own rule."""
        is_usual = name == DEFAULT.name == self.loaded.default_protocol
        self.change(
            protocol=None if is_usual else name, rule=None if rule == named(name).rule.name else rule, max_dets=None
        )

    def use_conf(self, conf: float) -> None:
        """For a point on the curve of the shown class, or of all: makes its figures the present ones."""
        if (name := self.class_name) and name in dict(self.settings.class_conf):
            self.set_class_conf(name, conf)
        else:
            self.change(conf=float(conf), class_conf=self.settings.class_conf if name else ())

    def set_class_conf(self, class_name: str, conf: float | None) -> None:
        """With None, the class follows the slider again."""
        own = dict(self.settings.class_conf) | {class_name: conf}
        self.change(class_conf=tuple((name, float(each)) for name, each in own.items() if each is not None))

    @property
    def nms_on_trial(self) -> Suppression:
        """What Compare and the kept boxes use: the Duplicates page's setting, or thresholds by class until it moves."""
        applied, tried = self.settings.nms, self.duplicates.tried
        return applied if applied and applied.uniform == tried else tried

    def checked(self, settings: Settings) -> Settings:
        """Raises `InputError` if the classes or the fields that they name do not fit the open runs."""
        return checked_settings(settings, [self.evaluator_of(run).data for run in self.workspace.runs])

    def set_class_map(self, class_map: ClassMap) -> None:
        """The judged classes, thresholds by class and the class filter follow their boxes to the new names."""
        before, after = renames_of(self.settings.class_map), renames_of(class_map)
        names = dict.fromkeys(name for run in self.workspace.runs.values() for name in run.data.classes)

        def renamed(chosen: Sequence[str | None]) -> tuple[str, ...]:
            return tuple(
                dict.fromkeys(mapped_name(name, after) for name in names if mapped_name(name, before) in chosen)
            )

        def moved(values: ClassValues) -> ClassValues:
            """Classes that merge take the lowest."""
            from_highest = sorted(values, key=lambda entry: -entry[1])
            return tuple(sorted({new: value for name, value in from_highest for new in renamed([name])}.items()))

        filtered, nms = renamed([self.class_name]), self.settings.nms
        if nms and nms.by_class:
            nms = replace(nms, by_class=by_class) if (by_class := moved(nms.by_class)) else None
        settings = replace(
            self.settings,
            class_map=class_map,
            classes=renamed(self.settings.classes),
            class_conf=moved(self.settings.class_conf),
            nms=nms,
        )
        self._set_class_settings(settings, filtered[0] if len(filtered) == 1 else None)

    def judge_only(self, classes: Sequence[str]) -> None:
        """With none, all classes are judged."""
        self._set_class_settings(replace(self.settings, classes=tuple(classes)), self.class_name)

    def can_judge_only(self, classes: Sequence[str]) -> bool:
        with suppress(InputError):
            return bool(self.checked(replace(self.settings, classes=tuple(classes))).classes)
        return False

    def set_conditions(self, **settings: object) -> None:
        """Sets `where` or `ignore` from texts or `Condition`s. If the data refuses them, `refusal` says why."""
        try:
            self.settings = self.checked(self.settings.updated(**settings))
        except InputError as error:
            self.refusal = str(error)
        else:
            self.enter_slice()

    def enter_slice(self) -> None:
        """If the shown image is outside the slice, goes to one inside."""
        inside = self.data.images_in_slice()
        if inside.any() and not inside[self.image]:
            self.show(int(inside.argmax()))

    def _set_class_settings(self, settings: Settings, class_name: str | None) -> None:
        try:
            self.settings = self.checked(settings)
        except InputError as error:
            self.refusal = str(error)
        else:
            self.set_class(class_name)

    def apply_nms(self, setting: Suppression | None) -> None:
        self.change(nms=setting)
        self.duplicates.tried = setting.uniform if setting else self.duplicates.tried
        self.compare.tune(self.run if setting and not self.has_own_nms else None)
        self.duplicates.keep_run()

    @property
    def has_own_nms(self) -> bool:
        """Whether the suppression is the shown run's own, and not one that was chosen for all runs."""
        return self.settings.nms == self.workspace.runs[self.run].own_nms

    def nms_of(self, run: str) -> Suppression | None:
        """A model's NMS is for its candidates alone. On another run it would hide that run's duplicates."""
        return self.workspace.runs[run].own_nms if self.has_own_nms else self.settings.nms

    def show(self, image: int, box: str | None = None) -> None:
        """Goes to an image, and selects the box with this id, or none."""
        self.image, self.box = image, box

    def choose_run(self, run: str) -> None:
        """Switches to the run that the user chose, which no page may then undo.

        Its scores may mean something else, so only a confidence that the user chose holds for it.
        """
        self.show_raw_samples(False)
        self.duplicates.keep_run()
        if self.is_at_opening_conf and (opening := opening_conf(self.workspace, run)) is not None:
            self.set_conf(opening)
        self.set_run(run)

    @property
    def is_at_opening_conf(self) -> bool:
        """Whether the confidence is still the one that the app chose for the shown run."""
        return self.settings.conf == opening_conf(self.workspace, self.run)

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
        if (nms := self.nms_of(run)) != self.settings.nms:
            self.change(nms=nms)
            self.duplicates.tried = nms or self.duplicates.tried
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


def first_workspace() -> Workspace:
    """The data that the app was started with, or the samples."""
    return launch.current.workspace or samples()


def current_view() -> View:
    """This session's view. The first call opens `first_workspace`."""
    if "view" not in st.session_state:
        st.session_state["view"] = View.of(first_workspace())
    view: View = st.session_state["view"]
    return view
