import pytest

from lda_trace import check
from tests.checking.diagnosis.helpers import DIAGNOSTIC


@pytest.fixture
def check_text(tmp_path):
    """A function that writes a log to a file, and returns the result of `check` on it."""

    def write_and_check(text, problem=DIAGNOSTIC):
        (tmp_path / "log.txt").write_text(text, "utf-8")
        return check(problem, tmp_path / "log.txt")

    return write_and_check
