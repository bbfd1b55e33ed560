"""Fixtures for the tests of the readers."""

import pytest

from lda_trace import load


@pytest.fixture
def load_file(working_directory):
    """Return a function that writes text or bytes to a file and loads it, by default with K = 2."""

    def write_and_load(name, content, **options):
        data = content.encode() if isinstance(content, str) else content
        (working_directory / name).write_bytes(data)
        return load(name, **({"topics": 2} | options))

    return write_and_load
