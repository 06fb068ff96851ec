import pytest


@pytest.fixture
def services():
    pytest.fail("This test needs the search node or Tika, so it belongs in tests/integration or tests/e2e.")
