"""Logs with their own initial assignments, token order and weight encoding."""

import json
from dataclasses import asdict

import numpy as np
import pytest

from lda_trace import InputError, Problem, check, trace
from tests.checking.diagnosis import programs
from tests.checking.diagnosis.helpers import LOGS, SLIDES_DOCUMENTS
from tests.checking.diagnosis.programs import generate_output, generate_steps
from tests.support import SLIDES, render_unwrapped


def test_one_sweep_in_matrix_order_passes():
    result = check(LOGS / "matrix-order-one-sweep.yaml", LOGS / "matrix-order-one-sweep.txt")
    assert result.ok


@pytest.mark.parametrize("log_format", ["printed", "JSON Lines", "JSON array"])
def test_one_sweep_from_random_assignments_passes(check_text, monkeypatch, log_format):
    monkeypatch.setattr(programs, "ALPHA", 1)
    monkeypatch.setattr(programs, "BETA", 1)
    steps = list(generate_steps(documents=SLIDES_DOCUMENTS, sweeps=1))
    records = [{"weights": weights, "new_topic": topic} for weights, topic in steps]
    texts = {
        "printed": "".join(f"{weights} {topic}\n" for weights, topic in steps),
        "JSON Lines": "\n".join(map(json.dumps, records)),
        "JSON array": json.dumps(records),
    }
    result = check_text(texts[log_format], SLIDES)
    assert result.ok and "a start of its own" in render_unwrapped(result)


def test_first_sweep_may_start_from_empty_counts():
    problem = Problem(["a b a", "c a"], 2, alpha=0.613, beta=0.271)
    tokens = [(0, "a"), (0, "b"), (0, "a"), (1, "c"), (1, "a")]
    rng = np.random.default_rng(0)
    z = {}
    records = []
    for token_index, (document, word) in list(enumerate(tokens)) * 5:
        weights = []
        for k in range(2):
            members = [tokens[index] for index in z if index != token_index and z[index] == k]
            n_dk = sum(member[0] == document for member in members)
            n_kw = sum(member[1] == word for member in members)
            weights.append((n_dk + 0.613) * (n_kw + 0.271) / (len(members) + 0.813))
        z[token_index] = int(rng.random() * sum(weights) > weights[0])
        records.append((weights, z[token_index]))
    assert "from empty counts" in render_unwrapped(check(problem, records))


def test_long_log_with_round_priors_may_have_own_assignments(check_text, monkeypatch):
    monkeypatch.setattr(programs, "ALPHA", 1)
    monkeypatch.setattr(programs, "BETA", 1)
    result = check_text(generate_output(documents=SLIDES_DOCUMENTS, order="by matrix"), SLIDES)
    assert result.ok and "── Right" not in result.render() and "bare-v" in result.not_ruled_out
    assert check_text(
        generate_output(documents=SLIDES_DOCUMENTS, bug="no running sum"), SLIDES
    ).where == ["draw"]


def test_large_corpus_is_checked_from_second_sweep(check_text):
    documents = [" ".join(["sun moon star sun comet planet"] * 40)] * 3
    problem = Problem(documents, 3, alpha=0.613, beta=0.271)
    assert "first sweep was not checked" in render_unwrapped(
        check_text(generate_output(documents=documents, sweeps=2), problem)
    )
    result = check_text(generate_output(documents=documents, sweeps=2, bug="K for V"), problem)
    assert result.mistakes == ["k-for-v"] and "after sweep 1, which could not" in render_unwrapped(
        result
    )
    with pytest.raises(InputError, match="example diagnostic"):
        check_text(generate_output(documents=documents, sweeps=2, order="permuted"), problem)


def test_seed_selects_initial_assignments():
    problem = Problem(["a b c", "a c d"], 3)
    answer_key = [asdict(step) for step in trace(problem, seed=2)]
    assert check(problem, answer_key, seed=2, same_draws=True).ok
    assert not check(problem, [step | {"u": None} for step in answer_key], seed=3).ok


def test_report_describes_encoding_and_assumptions(run_cli):
    log = (
        "starting\n" + generate_output("running sums to 1", order="by matrix") + "done in 0.25 s\n"
    )
    text = " ".join(run_cli("check diagnostic.yaml -", input=log.encode("utf-16")).stdout.split())
    for phrase in (
        "running sums with topics from 1",
        "over: 2.",
        "start of its own, in an order of its",
    ):
        assert phrase in text


def test_initially_ascending_weights_are_not_running_sums(check_text):
    steps = enumerate(generate_steps(bug="factors are added"))
    log = "".join(f"{sorted(p) if index < 12 else p} {k}\n" for index, (p, k) in steps)
    assert "as weights with" in render_unwrapped(check_text(log))
