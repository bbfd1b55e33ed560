"""Invalid destinations are rejected before a run, and a failure after it loses no state."""

from pathlib import Path

import pytest

from lda_trace import InputError, load, trace
from lda_trace.model.chain import Chain
from tests.cli.processes import run_in_shell
from tests.support import FIXTURES


def call_during_run(monkeypatch, action):
    """Make every chain call `action` before its sixth step."""
    original_take_step = Chain.take_step

    def take_step(chain):
        if chain.steps_done == 5:
            action()
        return original_take_step(chain)

    monkeypatch.setattr(Chain, "take_step", take_step)


@pytest.mark.parametrize(
    ("options", "expected_commands"),
    [
        ("-o deck.pdf --format beamer", ["--format beamer -o deck.tex`", "`pdflatex deck.tex`"]),
        ("-o 'a b.PDF' --format latex", ["--format latex -o 'a b.tex'`", "`pdflatex 'a b.tex'`"]),
        ("-o x.docx --format markdown", ["-o x.md`", "`pandoc x.md -o x.docx`"]),
        ("-o x.pdf", ["--format markdown -o x.md`", "`pandoc x.md -o x.pdf`"]),
        ("-o x.jsonl.gz --format json --force", ["plain text"]),
    ],
)
def test_export_rejects_unsupported_file_type(get_overwrite_error, options, expected_commands):
    message = get_overwrite_error(f"run slides.yaml {options}")
    assert all(command in message for command in expected_commands)


@pytest.mark.parametrize("option", ["--save", "--format terminal --export", "--force --save"])
@pytest.mark.parametrize("path", ["slides.yaml", "soft.yaml", "hard.yaml"])
def test_output_rejects_input_file(get_cli_error, working_directory, option, path):
    (working_directory / "soft.yaml").symlink_to("slides.yaml")
    (working_directory / "hard.yaml").hardlink_to("slides.yaml")
    assert "is an input" in get_cli_error(f"run slides.yaml {option} {path}")
    assert (working_directory / "slides.yaml").read_bytes() == (
        FIXTURES / "slides.yaml"
    ).read_bytes()


def test_api_save_rejects_input_file(working_directory):
    with pytest.raises(InputError, match="is an input"):
        trace(load("slides.yaml"), alpha=2).save("slides.yaml")


@pytest.mark.parametrize("file", ["slides.yaml", "text.txt --topics 2"])
def test_export_rejects_stopword_file(run_cli, working_directory, file):
    for name in "text.txt", "stop.txt":
        (working_directory / name).write_text(name)
    assert "is an input" in run_cli(f"run {file} --stopwords stop.txt -o stop.txt", status=2).stderr


def test_unwritable_path_is_rejected_before_run(working_directory):
    process = run_in_shell(
        "run slides.yaml --sweeps 100000000000 --save /proc/state.yaml", timeout=60
    )
    assert process.returncode == 2
    assert "/proc/state.yaml" in process.stderr
    assert process.stdout == ""


@pytest.mark.parametrize("keys", ["n\n", "t 2\nc\n"], ids=["fewer steps", "a choice"])
def test_late_conflict_saves_to_alternative_path(run_cli, keys):
    run_cli("run slides.yaml --save m.yaml")
    before = Path("m.yaml").read_bytes()
    result = run_cli("run slides.yaml --step --save m.yaml", input=keys, status=2)
    assert Path("m.yaml").read_bytes() == before
    assert "m-2.yaml" in result.stderr
    assert load("m-2.yaml").assignments != load("m.yaml").assignments


def test_export_preserves_file_modified_during_run(working_directory, monkeypatch):
    call_during_run(monkeypatch, lambda: Path("a.md").write_text("original"))
    with pytest.raises(InputError, match=r"a-2\.md"):
        trace("slides.yaml", export="a.md", save="s.yaml")
    assert Path("a.md").read_text() == "original"
    assert load("s.yaml").steps_done == 11
    assert "Token K" in Path("a-2.md").read_text("utf-8")


def test_export_and_save_conflicts_are_both_reported(run_cli, monkeypatch):
    def modify_both_files():
        for name in "a.md", "s.yaml":
            Path(name).write_text("mine")

    call_during_run(monkeypatch, modify_both_files)
    stderr = run_cli("run slides.yaml -o a.md --save s.yaml", status=2).stderr
    assert "a-2.md" in stderr
    assert "s-2.yaml" in stderr


def test_failed_save_falls_back_to_temporary_directory(working_directory, monkeypatch):
    Path("out").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(working_directory))
    call_during_run(monkeypatch, Path("out").rmdir)
    with pytest.raises(InputError, match=r"saved instead to (.*)\.$") as caught:
        trace("slides.yaml", export="a.md", save="out/s.yaml")
    assert load(str(caught.value).split()[-1][:-1]).steps_done == 11


def test_api_saves_state_on_interrupt(working_directory, monkeypatch):
    def raise_interrupt():
        raise KeyboardInterrupt

    call_during_run(monkeypatch, raise_interrupt)
    with pytest.raises(KeyboardInterrupt):
        trace("slides.yaml", export="a.md", save="s.yaml")
    assert load("s.yaml").steps_done == 5
    assert not Path("a.md").exists()


@pytest.mark.parametrize("output", ["--export /dev/full --format markdown", "> /dev/full"])
def test_state_is_saved_when_text_output_fails(working_directory, output):
    process = run_in_shell(f"run slides.yaml --sweeps 500 --save k.yaml {output}")
    assert process.returncode == 2
    assert "No space left" in process.stderr
    assert load("k.yaml").steps_done == 5500
