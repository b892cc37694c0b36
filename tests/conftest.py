from pathlib import Path

import pytest

BROWSER_TESTS = Path(__file__).with_name("browser")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The everyday loop, `pytest -m "not slow" -n auto`, needs no browser."""
    for item in items:
        if item.path.is_relative_to(BROWSER_TESTS):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(autouse=True, scope="session")
def own_data_folder(tmp_path_factory):
    """No test may read or write the reviews of whoever runs it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BOXLENS_DATA_DIR", str(tmp_path_factory.mktemp("data")))
        patch.delenv("BOXLENS_PASSPHRASE", raising=False)
        yield
