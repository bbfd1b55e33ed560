import pytest

from tests.cli.conftest import preserved_file  # noqa: F401


@pytest.fixture
def get_overwrite_error(get_cli_error, working_directory):
    """A function that runs a command that must fail and change no file, and returns its message."""

    def read_files():
        return {path: path.read_bytes() for path in working_directory.iterdir()}

    def run_command(command):
        original_files = read_files()
        message = get_cli_error(command)
        assert read_files() == original_files
        return message

    return run_command
