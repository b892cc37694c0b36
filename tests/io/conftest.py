import itertools

import pytest

import boxlens
from tests.io.support import read_alone, write


@pytest.fixture
def folder_of(tmp_path):
    """Writes files into a new folder on each call."""
    numbers = itertools.count()
    return lambda files: write(tmp_path / str(next(numbers)), files)


@pytest.fixture
def read(folder_of):
    """Reads files, photos among them, as one side."""
    return lambda files, side="gt", **options: read_alone(side, folder_of(files), **options)


@pytest.fixture
def load(folder_of):
    """`boxlens.load` on the files of each side and the photos."""
    return lambda gt, pred, photos=None, **options: boxlens.load(
        folder_of(gt), folder_of(pred), photos and folder_of(photos), **options
    )
