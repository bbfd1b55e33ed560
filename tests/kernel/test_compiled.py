"""Any failure of numba costs only speed and at most one note. The run gives the same output."""

import os
import shutil
import subprocess

import pytest

from lda_trace import trace
from tests.support import FIXTURES, PROGRAM, ROOT

SWEEP_COUNT = 60_000  # enough for the kernel to be compiled
LONG_RUN_COMMAND = [*PROGRAM, "run", "river.yaml", f"--sweeps={SWEEP_COUNT}"]

# Each of these, as sitecustomize.py, imitates a release of numba without an undocumented API.
WITHOUT_NRT_OPTION = """
import numba
original_njit = numba.njit

def njit(*args, **options):
    if "_nrt" in options:
        raise KeyError("Unrecognized options: {'_nrt'}")
    return original_njit(*args, **options)

numba.njit = njit
"""
WITHOUT_CGUTILS_FUNCTIONS = """
import types
import numba
from numba.core.registry import cpu_target

cpu_target.target_context.refresh()  # numba's own modules import the real cgutils first
numba.core.cgutils = types.ModuleType("cgutils")
"""


def make_python_path(directory):
    """Return a PYTHONPATH on which modules in `directory` shadow the installed ones."""
    return os.pathsep.join([str(directory), str(ROOT)])


@pytest.fixture(scope="module")
def expected_summary():
    return trace(FIXTURES / "river.yaml", sweeps=SWEEP_COUNT, show="none").render()


@pytest.fixture
def collect_notes(working_directory, expected_summary):
    """A function that checks the output of a long run, and returns the lines of its stderr."""

    def run_command(**environment):
        process = subprocess.run(
            [*LONG_RUN_COMMAND, "--show=none"],
            env=os.environ | environment,
            capture_output=True,
            encoding="utf-8",
        )
        assert (process.returncode, process.stdout) == (0, expected_summary)
        return process.stderr.splitlines()

    return run_command


def test_kernel_compiles_without_writable_cache_directory(working_directory, collect_notes):
    """A file at the path of each cache directory stops even root from creating one."""
    package = working_directory / "install" / "lda_trace"
    shutil.copytree(ROOT / "lda_trace", package, ignore=shutil.ignore_patterns("__pycache__"))
    (package / "kernel" / "__pycache__").touch()
    assert collect_notes(HOME="/dev/null", XDG_CACHE_HOME="/dev/null", PYTHONPATH="install") == []


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_truncated_cache_is_rebuilt(working_directory, collect_notes, suffix):
    assert collect_notes(NUMBA_CACHE_DIR="cache") == []
    [cache_file] = (working_directory / "cache").rglob(f"*.{suffix}")
    cache_file.write_bytes(cache_file.read_bytes()[:100])
    [note] = collect_notes(NUMBA_CACHE_DIR="cache")
    assert "cache" in note
    assert collect_notes(NUMBA_CACHE_DIR="cache") == []


@pytest.mark.parametrize(
    ("package", "exception", "message"),
    [("llvmlite", "OSError", "no libllvmlite.so"), ("numba", "ImportError", "needs NumPy 2.2")],
)
def test_broken_installation_falls_back_to_python(
    working_directory, collect_notes, package, exception, message
):
    (working_directory / f"{package}.py").write_text(f"raise {exception}({message!r})")
    [note] = collect_notes(PYTHONPATH=make_python_path(working_directory))
    assert note.startswith("Note: numba does not work")
    assert message in note


@pytest.mark.parametrize(
    ("startup_code", "missing_api"),
    [(WITHOUT_NRT_OPTION, "_nrt"), (WITHOUT_CGUTILS_FUNCTIONS, "cgutils")],
    ids=["_nrt", "cgutils"],
)
def test_missing_undocumented_api_falls_back_to_python(
    working_directory, collect_notes, startup_code, missing_api
):
    (working_directory / "sitecustomize.py").write_text(startup_code)
    [note] = collect_notes(PYTHONPATH=make_python_path(working_directory), NUMBA_CACHE_DIR="cache")
    assert note.startswith("Note: numba does not work")
    assert missing_api in note


def test_failure_is_reported_once_for_several_chains(working_directory):
    (working_directory / "numba.py").write_text("raise ImportError")
    command = [*LONG_RUN_COMMAND, "--show=last", "--step", "-oa.md"]
    process = subprocess.run(command, input="c", capture_output=True, encoding="utf-8")
    assert process.stderr.count("numba does not work") == 1
    assert "Wrote 14 steps" in process.stderr
