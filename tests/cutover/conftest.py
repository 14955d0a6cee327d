import pytest

from tests.lab.ports import dead_port


@pytest.fixture
def no_hive():
    """The URL of a HiveServer2 that is down."""
    with dead_port() as port:
        yield f"jdbc:hive2://127.0.0.1:{port}"
