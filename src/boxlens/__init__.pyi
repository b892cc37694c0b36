from .api.comparison import CompareResult, compare
from .api.conversion import convert
from .api.evaluation import evaluate, load
from .api.files import Written
from .api.launching import App, open_app
from .api.prediction import predict
from .api.result import Result
from .api.review import suspects
from .api.suppression import NmsResult, suppress
from .core.dataset import Dataset
from .core.errors import InputError
from .engine.metrics.counts import Counts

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
