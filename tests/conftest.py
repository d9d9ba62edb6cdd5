import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]


@pytest.fixture(scope="session")
def shared_data():
    """Real quotes and published answers. They have no open licence, so they live outside git."""
    folder = Path(os.environ.get("OPTRISK_TEST_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(f"no third-party test data in {folder}; set OPTRISK_TEST_DATA")
    return folder
