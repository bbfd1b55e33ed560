import pytest


@pytest.fixture
def preserved_file(working_directory):
    """Create old.md, and check after the test that it is intact and no temporary file remains."""
    path = working_directory / "old.md"
    path.write_text("original")
    yield
    assert path.read_text() == "original"
    assert not list(working_directory.glob(".*.tmp"))
