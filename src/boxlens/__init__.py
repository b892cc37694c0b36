"""See why each box of an object detector is right or wrong. Only the names below are public."""

from boxlens.data import Dataset
from boxlens.errors import InputError
from boxlens.evaluation import Result, evaluate
from boxlens.loading import load
from boxlens.metrics.counts import Counts

__all__ = ["Counts", "Dataset", "InputError", "Result", "evaluate", "load"]
