"""The settings and the fixtures that apply to all tests."""

import os
import shutil
import signal

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from lda_trace.cli import main
from tests.support import FIXTURES

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=100,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")

# Under `nohup` or `&`, these signals are ignored, and the tests' subprocesses would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
if hasattr(signal, "SIGHUP"):
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


@pytest.fixture
def working_directory(tmp_path, monkeypatch):
    """Change to a temporary directory with the bundled problems, and unset terminal settings."""
    shutil.copytree(FIXTURES, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    for variable_name in "COLUMNS", "LINES", "FORCE_COLOR", "NO_COLOR":
        monkeypatch.delenv(variable_name, raising=False)
    return tmp_path


@pytest.fixture
def run_cli(working_directory):
    """Return a function that runs a command in this process, and returns click's `Result`.

    The function asserts that the exit status is `status`. It passes other keyword arguments,
    such as `input`, to `CliRunner.invoke`.
    """

    def run_command(command, status=0, **options):
        result = CliRunner().invoke(main, command, catch_exceptions=False, **options)
        assert result.exit_code == status, result.stderr
        return result

    return run_command


@pytest.fixture
def get_cli_error(run_cli):
    """Return a function that runs a command and returns its error message.

    The function asserts exit status 2, an empty stdout, and a message of one line.
    """

    def get_error_message(command):
        result = run_cli(command, status=2)
        assert result.stdout == ""
        assert result.stderr.startswith("Error: ")
        assert result.stderr.count("\n") == 1
        return result.stderr

    return get_error_message


@pytest.fixture(params=["plain", "compiled", "compiled as for many topics"])
def use_compiled_kernel(request, monkeypatch):
    """Run a test once for each kernel, and return whether the test must compile the kernel."""
    if request.param == "compiled as for many topics":
        monkeypatch.setattr("lda_trace.kernel.compiled.MAX_FEW_TOPICS", 0)
    return request.param != "plain"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Report a skipped test as failed if LDA_TRACE_FORBID_SKIPS is set."""
    report = yield
    if report.skipped and os.environ.get("LDA_TRACE_FORBID_SKIPS"):
        _, _, skip_reason = report.longrepr
        report.outcome = "failed"
        report.longrepr = f"LDA_TRACE_FORBID_SKIPS is set, so this test must run: {skip_reason}"
    return report
