import pytest


@pytest.fixture(autouse=True, scope="session")
def own_data_folder(tmp_path_factory):
    """No test may read or write the reviews of whoever runs it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BOXLENS_DATA_DIR", str(tmp_path_factory.mktemp("data")))
        patch.delenv("BOXLENS_PASSPHRASE", raising=False)
        yield
