"""See why each box of an object detector is right or wrong. Only the names below are public."""

from boxlens.api.comparison import CompareResult, compare
from boxlens.api.conversion import convert
from boxlens.api.evaluation import evaluate, load
from boxlens.api.files import Written
from boxlens.api.launching import App, open_app
from boxlens.api.prediction import predict
from boxlens.api.result import Result
from boxlens.api.review import suspects
from boxlens.api.suppression import NmsResult, suppress
from boxlens.core.dataset import Dataset
from boxlens.core.errors import InputError
from boxlens.engine.metrics.counts import Counts

__all__ = [
    "App",
    "CompareResult",
    "Counts",
    "Dataset",
    "InputError",
    "NmsResult",
    "Result",
    "Written",
    "compare",
    "convert",
    "evaluate",
    "load",
    "open_app",
    "predict",
    "suppress",
    "suspects",
]
