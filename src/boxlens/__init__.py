"""See why each box of an object detector is right or wrong. Only the names below are public."""

from boxlens.api.evaluation import Result, evaluate, load
from boxlens.api.prediction import predict
from boxlens.core.dataset import Dataset
from boxlens.core.errors import InputError
from boxlens.engine.metrics.counts import Counts

__all__ = ["Counts", "Dataset", "InputError", "Result", "evaluate", "load", "predict"]
