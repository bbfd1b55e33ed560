"""A file is written completely or not at all, and a stream is written directly."""

import os
import resource
from pathlib import Path

import pytest

from lda_trace import load, trace
from tests.cli.processes import run_in_shell
from tests.support import SLIDES


def test_export_preserves_symlink_and_permissions(run_cli, working_directory):
    (working_directory / "private.md").touch(mode=0o600)
    (working_directory / "link.md").symlink_to("private.md")
    run_cli("run slides.yaml -o link.md")
    assert (working_directory / "link.md").is_symlink()
    assert (working_directory / "private.md").stat().st_mode & 0o77 == 0
    assert (
        (working_directory / "private.md")
        .read_text("utf-8")
        .startswith(trace("slides.yaml").render("markdown"))
    )


def test_unwritable_directory_is_tried_once(get_cli_error, monkeypatch):
    """Windows reports such a directory as writable, so `tempfile` would try 2³¹ names."""
    attempted_paths = []

    def raise_permission_error(path, **_):
        attempted_paths.append(path)
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(Path, "touch", raise_permission_error)
    assert "Permission denied" in get_cli_error("run slides.yaml -o a.md")
    assert len(attempted_paths) == 1


def test_full_disk_preserves_existing_file(preserved_file):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    process = run_in_shell("run slides.yaml -o old.md --force", preexec_fn=limit_file_size)
    assert process.returncode == 2
    assert process.stderr.startswith("Error: old.md: Nothing was written")


@pytest.mark.parametrize("path", ["/dev/stdout", "/dev/fd/1", "link --force", "/dev/fd/3 3>>log"])
def test_export_to_open_descriptor_appends(working_directory, path):
    (working_directory / "log").write_text("earlier\n")
    (working_directory / "link").symlink_to("/dev/stdout")
    assert run_in_shell(f"run slides.yaml --format json --export {path} >> log").returncode == 0
    assert (working_directory / "log").read_text() == "earlier\n" + trace(SLIDES).render("json")


def test_save_to_device_writes_yaml(working_directory):
    assert (
        run_in_shell(
            "run slides.yaml -o /dev/null --format json --save /dev/stdout > s.yaml"
        ).returncode
        == 0
    )
    assert load("s.yaml").steps_done == 11


def test_export_writes_to_named_pipe(working_directory):
    os.mkfifo("pipe.md")
    process = run_in_shell("run slides.yaml -o pipe.md & cat pipe.md; wait $!", timeout=60)
    assert (process.returncode, process.stdout) == (0, trace(SLIDES).render("markdown"))
