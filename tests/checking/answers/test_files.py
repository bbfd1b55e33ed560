"""Reading answer files: their formats, their start records, and errors in their records."""

import json
import re
import subprocess

import pytest

from tests.support import ROOT, require_programs

TOKEN_A_RECORD = '{"weights": [0.042, 0.037, 0.083], "new_topic": 3}'


@pytest.mark.parametrize("name", ["slides", "river", "uniforms", "counts", "diagnostic"])
def test_check_accepts_json_export(run_cli, name):
    run_cli(f"run {name}.yaml -o a.jsonl")
    assert json.loads(run_cli(f"check {name}.yaml a.jsonl --format json").stdout)["ok"] is True


def test_start_record_supplies_random_initial_assignments(
    run_cli, get_cli_error, working_directory
):
    (working_directory / "p.yaml").write_text("topics: 2\ndocuments: [a b c, a c]")
    run_cli("run p.yaml --seed 5 --sweeps 3 -o a.jsonl")
    assert "15 steps checked" in run_cli("check p.yaml a.jsonl").stdout
    log_path = working_directory / "a.jsonl"
    _start_record, step_records = log_path.read_text().split("\n", 1)
    log_path.write_text(step_records)
    assert "from a start of its own" in " ".join(run_cli("check p.yaml a.jsonl").stdout.split())
    assert "--seed" in get_cli_error("check p.yaml a.jsonl --same-draws")


def test_resumed_chain_is_checked_from_saved_step(run_cli):
    run_cli("run river.yaml --step --save mid.yaml", input="n\nn\n")
    run_cli("run mid.yaml -o a.jsonl")
    assert "14 steps checked" in run_cli("check mid.yaml a.jsonl").stdout


def test_wrong_answer_gives_json_result_and_exit_status_1(run_cli, working_directory):
    (working_directory / "a.yaml").write_text("- {weights: [1/18, 1/21, 1/9], new_topic: 3}")
    assert json.loads(run_cli("check slides.yaml a.yaml --format json", status=1).stdout) == {
        "ok": False,
        "steps": 1,
        "first_wrong_step": 1,
        "where": ["formula"],
        "mistakes": ["k-for-v"],
        "not_ruled_out": [],
    }


@pytest.mark.parametrize(
    ("file_name", "content"),
    [
        ("a.jsonl", f"\ufeff{TOKEN_A_RECORD}  \r\n\r\n".encode()),
        (
            "a.log",
            TOKEN_A_RECORD.replace("weights", "Weights").replace("3}", '[3], "mine": 1}').encode(),
        ),
        ("a.json", f"[\n\t{TOKEN_A_RECORD}\n]".encode()),
        ("a.yaml", "- Token: a\n  weights: 1/24, 1/27, 1/12\n  new_topic: 3\n".encode("utf-16")),
    ],
)
def test_reader_accepts_each_format_and_encoding(run_cli, working_directory, file_name, content):
    (working_directory / file_name).write_bytes(content)
    assert "1 step checked" in run_cli(f"check slides.yaml {file_name}").stdout


@pytest.mark.parametrize(
    ("line", "expected_message"),
    [
        ('{"weights": [0.04, 0.0', "damaged JSON record"),
        ('0.083], "new_topic": 3}', "damaged JSON record"),
        ('{"weights": [1, 2, 3], "new_topic": 0}', "from 0, add --count-from 0"),
        ('{"weights": [1, 2], "new_topic": 1}', "2 numbers for 3 topics"),
        ('{"weights": [0.0, 0.0, 0.0], "new_topic": 1}', "zero"),
        ('{"weights": [1, 2, 3], "new_topic": 1, "doc": 0, "position": 9}', "no token at"),
        ('{"weights": [1, NaN, 3], "new_topic": 1}', '"NaN"'),
        ('{"weigths": [1, 2, 3], "new_topic": 1}', '"weigths"'),
        ('{"weights": [1, 2, 3], "new_topic": 1, "u": 1.7}', "from 0 to 1"),
        ('{"weights": [1, 2, 3], "new_topic": 1, "token": "Z"}', "no token"),
        ('{"type": "start"}', "second run"),
    ],
)
def test_invalid_record_error_names_its_line(
    get_cli_error, working_directory, line, expected_message
):
    (working_directory / "a.jsonl").write_text(f"{TOKEN_A_RECORD}\n{line}\n")
    message = get_cli_error("check slides.yaml a.jsonl")
    assert "a.jsonl, line 2: " in message and expected_message in message


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ("--alpha 2", "about alpha"),
        ("--word cat", "comes next"),
        ("--sweeps 2 --show 2", "step 1 c"),
    ],
)
def test_export_of_different_run_is_rejected(run_cli, get_cli_error, options, expected_message):
    run_cli(f"run slides.yaml {options} -o a.jsonl")
    assert expected_message in get_cli_error("check slides.yaml a.jsonl")


def test_different_token_order_or_initial_assignments_are_rejected(
    get_cli_error, working_directory
):
    (working_directory / "a.jsonl").write_text(
        f'{TOKEN_A_RECORD}\n{{"weights": [1, 2, 3], "token": "C"}}'
    )
    assert "token B comes next" in get_cli_error("check slides.yaml a.jsonl --same-draws")
    start_record = '{"type": "start", "assignments": ["1 1 1 1", "2 2 2", "3 3 3 3"]}'
    (working_directory / "a.jsonl").write_text(f"{start_record}\n{TOKEN_A_RECORD}")
    assert "about assignments" in get_cli_error("check slides.yaml a.jsonl")


def test_zero_based_topics_are_detected_without_topic_zero(
    run_cli, get_cli_error, working_directory
):
    export = run_cli("run slides.yaml --token A-D --format json").stdout
    steps = map(json.loads, export.splitlines()[1:-1])
    records = [{"weights": step["weights"], "new_topic": step["new_topic"] - 1} for step in steps]
    (working_directory / "a.yaml").write_text(
        "".join(f"- {json.dumps(record)}\n" for record in records)
    )
    assert "number topics from 0" in get_cli_error("check slides.yaml a.yaml")
    run_cli("check slides.yaml a.yaml --count-from 0")


@require_programs("Rscript")
def test_documented_r_statement_prints_readable_step(run_cli, working_directory):
    line = re.search(r"\| R \| `(.*?)`", (ROOT / "docs" / "checking.md").read_text("utf-8"))[1]
    (working_directory / "log.R").write_text(
        f"p <- c(1/24, 1/27, 1/12) / 1e5\nnew_topic <- 3\n{line}"
    )
    output = subprocess.check_output(["Rscript", "log.R"])
    assert "1 step checked" in run_cli("check slides.yaml -", input=output).stdout
