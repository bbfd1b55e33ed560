"""The whitespace footer of a JSON export does not affect its readers."""

import json
from pathlib import Path

from lda_trace import trace
from tests.support import DATA


def test_json_footer_leaves_records_unchanged(run_cli):
    run_cli("run slides.yaml -o a.jsonl")
    exported, rendered = Path("a.jsonl").read_text(), trace("slides.yaml").render("json")
    assert list(map(json.loads, exported.splitlines())) == list(
        map(json.loads, rendered.splitlines())
    )


def test_json_export_from_0_2_0_passes_check(run_cli):
    run_cli(["check", "river.yaml", str(DATA / "saved-0.2.0" / "trace.jsonl"), "--token", "A"])
