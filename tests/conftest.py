from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def shared():
    """The folder of outside test files, which sits beside the checkout where there is one."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("needs outside test files in ../shared")
    return folder


@pytest.fixture(scope="session")
def examples():
    return ROOT / "examples"
