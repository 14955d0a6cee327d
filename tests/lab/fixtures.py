"""The lab as pytest fixtures. A test that uses one is marked `server`."""

import pytest


@pytest.fixture(scope="session")
def lab():
    """The lab, in whatever state the last test left it: begin with `restore` or `reset`."""
    from tests.lab.cluster import exclusive_lab

    with exclusive_lab() as lab:
        yield lab


@pytest.fixture
def estate_on_hive2(lab):
    """The lab with the reference estate on Hive 2, shared by tests that only read. Others call `mark_dirty`."""
    lab.estate_on_hive2()
    return lab
