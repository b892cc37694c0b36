"""See why each box of an object detector is right or wrong. Only the names below are public."""

from boxlens.api import Result, evaluate
from boxlens.core.dataset import Dataset
from boxlens.core.errors import InputError
from boxlens.engine.metrics.counts import Counts
from boxlens.io.loading import load

__all__ = ["Counts", "Dataset", "InputError", "Result", "evaluate", "load"]
