"""Without confirmation, an output replaces a file only if that loses nothing."""

import gzip
import shutil
from pathlib import Path

import pytest

from lda_trace import InputError, load, trace
from tests.cli.processes import Terminal
from tests.support import DATA, make_base_problem

SUFFIXES = "md", "tex", "html", "txt", "jsonl"
TRAIN_COMMAND = "run river.yaml --show none"
MODIFICATIONS = {
    "changed word": lambda data: data.replace(b"dog", b"god", 1),
    "prepended line": lambda data: b"# mine\n" + data,
    "appended line": lambda data: data + b"# mine\n",
    "many appended lines": lambda data: data + b"# mine\n" * 100,
}

pytestmark = pytest.mark.filterwarnings("ignore:A MALLET state")


@pytest.mark.parametrize("option", ["-o README.md", "-o corpus.txt", "-o a.jsonl", "--save a.yaml"])
def test_foreign_file_is_replaced_only_with_force(run_cli, get_overwrite_error, option):
    path = Path(option.split()[1])
    path.write_text("original\n")
    assert "--force" in get_overwrite_error(f"run slides.yaml --sweeps 1000000000 {option} --yes")
    run_cli(f"run slides.yaml {option} --force")
    assert "hamburger" in path.read_text("utf-8")


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_export_replaces_unmodified_export(run_cli, suffix, line_end):
    path = Path(f"out.{suffix}")
    run_cli(f"run slides.yaml -o {path}")
    path.write_bytes(path.read_bytes().replace(b"\n", line_end))
    shutil.copy("river.yaml", "slides.yaml")
    assert run_cli(f"run slides.yaml -o {path}").stderr == f"Replaced {path} with 14 steps.\n"
    assert "bank" in path.read_text("utf-8")


@pytest.mark.parametrize(
    ("first_command", "second_command", "name", "expected_reason"),
    [
        ("run river.yaml --worksheet", "run river.yaml", "a.html", "is the worksheet"),
        ("run river.yaml", "run river.yaml --worksheet", "a.tex", "is the trace"),
        ("run river.yaml", "why river.yaml", "a.jsonl", "is the trace"),
        ("why river.yaml", "run river.yaml", "a.md", "is the explanation"),
        ("run river.yaml --format latex", "run river.yaml", "a.tex", "has the format latex"),
        *(
            (first_command, "run river.yaml", f"a.{suffix}", expected_reason)
            for suffix in SUFFIXES
            for first_command, expected_reason in [
                ("run slides.yaml", "another input file"),
                ("run river.yaml --step", "chosen in step mode"),
            ]
        ),
    ],
)
def test_export_preserves_different_export(
    run_cli, get_overwrite_error, first_command, second_command, name, expected_reason
):
    run_cli(f"{first_command} -o {name}", input="t 2\n")
    assert expected_reason in get_overwrite_error(f"{second_command} -o {name}")
    assert "Replaced" in run_cli(f"{second_command} -o {name} --force").stderr


def test_export_replaces_step_mode_export_without_choices(run_cli):
    run_cli("run river.yaml --step -o a.md", input="n\n")
    assert "Replaced" in run_cli("run river.yaml -o a.md").stderr


def test_export_identifies_input_by_relative_path(run_cli, get_cli_error):
    Path("week1").mkdir()
    shutil.copy("river.yaml", "week1")
    run_cli("run week1/river.yaml -o week1/a.md")
    Path("week1").rename("week2")
    run_cli(f"run {Path('week2/river.yaml').absolute()} -o week2/a.md")
    assert "another input file" in get_cli_error("run river.yaml -o week2/a.md")


def test_export_identifies_python_problem_by_documents(working_directory):
    trace(make_base_problem(), export="a.md")
    trace(make_base_problem(alpha=2), export="a.md")
    with pytest.raises(InputError, match="another input"):
        trace(make_base_problem(documents=["x y", "x z"]), export="a.md")


@pytest.mark.parametrize("name", ["sheet.txt", "trace.jsonl"])
def test_export_preserves_export_from_0_2_0(get_overwrite_error, name):
    shutil.copy(DATA / "saved-0.2.0" / name, name)
    assert "an earlier version" in get_overwrite_error(f"run river.yaml -o {name}")


@pytest.mark.parametrize(
    ("metadata", "name", "expected_label"),
    [
        ({"title": "Week 3"}, "m.yaml", "title"),
        ({"author": "Statistics"}, "m.yaml", "author"),
        ({"topics": ["sport", "law"]}, "m.yaml", "topic names"),
        ({"names": ["first", "second"]}, "m.yaml", "document names"),
        ({"names": ["first", "second"]}, "m.gz", "document names"),
        ({"view": "tables"}, "m.yaml", "view"),
        ({"notation": "blei"}, "m.yaml", "notation"),
    ],
)
def test_save_preserves_metadata(working_directory, metadata, name, expected_label):
    trace(make_base_problem(), save=name)
    trace(make_base_problem(**metadata), save=name)
    trace(make_base_problem(**metadata), sweeps=2, save=name)
    with pytest.raises(InputError, match=f"drop or change: {expected_label}\\. .*force=True"):
        trace(make_base_problem(), sweeps=3, save=name)


def test_save_in_place_preserves_topic_names(run_cli, get_overwrite_error):
    run_cli(f"{TRAIN_COMMAND} --topics water,money --save m.yaml")
    assert "topic names" in get_overwrite_error("run m.yaml --topics 2 --save m.yaml")
    run_cli("run m.yaml --topics nature,finance --save m.yaml")
    assert load("m.yaml").topic_names == ("nature", "finance")


@pytest.mark.parametrize("modification", MODIFICATIONS)
@pytest.mark.parametrize(
    "option", [*(f"-o out.{suffix}" for suffix in SUFFIXES), "--save out.yaml"]
)
def test_output_preserves_modified_file(run_cli, get_overwrite_error, option, modification):
    run_cli(f"run slides.yaml {option}")
    path = Path(option.split()[1])
    path.write_bytes(MODIFICATIONS[modification](path.read_bytes()))
    assert "edited" in get_overwrite_error(f"run slides.yaml {option}")


def test_save_preserves_recompressed_mallet_state(run_cli, get_overwrite_error):
    run_cli(f"{TRAIN_COMMAND} --save m.gz")
    Path("m.gz").write_bytes(gzip.compress(gzip.decompress(Path("m.gz").read_bytes())))
    assert "edited" in get_overwrite_error(f"{TRAIN_COMMAND} --save m.gz")


def test_export_and_save_do_not_replace_each_other(run_cli, get_overwrite_error):
    run_cli("run slides.yaml --format json -o trace.yaml --save state.yaml")
    assert "is an export" in get_overwrite_error("run slides.yaml --save trace.yaml")
    assert "is a saved state" in get_overwrite_error("run slides.yaml --format json -o state.yaml")


def test_export_preserves_export_used_as_input(run_cli, get_overwrite_error):
    run_cli("run slides.yaml -o a.txt")
    assert "is an input" in get_overwrite_error("run a.txt --topics 2 -o a.txt --force")


@pytest.mark.parametrize("name", ["m.yaml", "m.gz"])
def test_save_replaces_only_same_chain_with_no_more_steps(run_cli, get_overwrite_error, name):
    run_cli(f"{TRAIN_COMMAND} --sweeps 200 --save {name}")
    assert "after 2,800 steps, not 14" in get_overwrite_error(f"{TRAIN_COMMAND} --save {name}")
    for changed_option in "--seed 2", "--alpha 1", "--beta 1", "--draw argmax", "--topics 3":
        assert "another chain" in get_overwrite_error(
            f"{TRAIN_COMMAND} --sweeps 300 {changed_option} --save {name}"
        )
    assert "another chain" in get_overwrite_error(f"run slides.yaml --sweeps 300 --save {name}")
    run_cli(f"{TRAIN_COMMAND} --sweeps 200 --save {name}")
    run_cli(f"{TRAIN_COMMAND} --sweeps 201 --count-from 0 --save {name}")
    assert load(name).assignments == trace("river.yaml", sweeps=201, count_from=0).end().assignments


def test_save_replaces_input_only_with_same_chain(run_cli, get_overwrite_error):
    run_cli(f"{TRAIN_COMMAND} --sweeps 20 --save m.yaml")
    run_cli("run m.yaml --sweeps 50 --save m.yaml")
    run_cli("run m.yaml --sweeps 5 --topics 2 --seed 1 --save ./m.yaml")
    assert load("m.yaml").assignments == trace("river.yaml", sweeps=75).end().assignments
    assert "is an input, and it was saved from another chain" in get_overwrite_error(
        "run m.yaml --seed 9 --save m.yaml --force"
    )
    assert "not 1,036" in get_overwrite_error(f"{TRAIN_COMMAND} --sweeps 74 --save m.yaml")
    run_cli(f"{TRAIN_COMMAND} --sweeps 76 --save m.yaml")
    Path("m.yaml").write_text("# my notes\n" + Path("m.yaml").read_text("utf-8"))
    assert "is an input" in get_overwrite_error("run m.yaml --save m.yaml --force")


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("counts.yaml", "m.yaml"),
        *(("t.txt --topics 3 --alpha 1/3", name) for name in ("m.yaml", "m.gz")),
    ],
)
def test_save_in_place_continues_chain_from_any_source(run_cli, source, name):
    Path("t.txt").write_text("b a\n\nc a\n-\n")
    run_cli(f"run {source} --seed 3 --save {name}")
    expected = trace(name, sweeps=5).end().assignments
    run_cli(f"run {name} --sweeps 5 --save {name}")
    assert load(name).assignments == expected


def test_resumed_run_recognizes_other_saves_of_chain(run_cli, get_overwrite_error):
    for sweeps in 5, 10, 15:
        run_cli(f"{TRAIN_COMMAND} --sweeps {sweeps} --save m{sweeps}.yaml")
    run_cli("run m10.yaml --save m5.yaml")
    assert "after 210 steps" in get_overwrite_error("run m10.yaml --sweeps 4 --save m15.yaml")
    run_cli("run m10.yaml --sweeps 5 --save m15.yaml")


def test_chosen_topic_starts_different_chain(run_cli, get_overwrite_error):
    run_cli("run slides.yaml --step --save m.yaml", input="t 2\n")
    assert "another chain" in get_overwrite_error("run slides.yaml --save m.yaml")
    run_cli("run m.yaml --step --save m.yaml", input="t 1\n")
    assert load("m.yaml").assignments[0][:2] == [2, 1]


@pytest.mark.parametrize(
    "write_output",
    [
        lambda **force: trace("slides.yaml").export("mine.yaml", "json", **force),
        lambda **force: trace("slides.yaml").save("mine.yaml", **force),
        lambda **force: trace("slides.yaml", save="mine.yaml", **force),
    ],
)
def test_api_replaces_foreign_file_only_with_force(working_directory, write_output):
    Path("mine.yaml").write_text("original")
    with pytest.raises(InputError, match="force=True"):
        write_output()
    assert Path("mine.yaml").read_text() == "original"
    write_output(force=True)
    assert "hamburger" in Path("mine.yaml").read_text()


def test_save_in_place_is_repeatable_from_loaded_problem(working_directory):
    trace("river.yaml", save="m.yaml")
    problem = load("m.yaml")
    for sweeps in 3, 3, 4:
        trace(problem, sweeps=sweeps).save("m.yaml")
    assert load("m.yaml").steps_done == 70


@pytest.mark.parametrize(("answer", "status"), [("y\n", 0), ("\n", 2), ("\x04", 2), ("\x03", 130)])
def test_export_asks_terminal_before_replacing_file(working_directory, answer, status):
    (working_directory / "notes.md").write_text("original")
    terminal = Terminal("run slides.yaml -o notes.md")
    assert "notes.md may hold your own work" in terminal.send_keys("", wait_for="[y/N]")
    assert terminal.wait_for_exit(answer) == status
    assert ((working_directory / "notes.md").read_text("utf-8") == "original") == bool(status)
