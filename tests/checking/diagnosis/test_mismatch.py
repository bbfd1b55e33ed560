"""What the report says about the first step with wrong weights."""

from itertools import product

from lda_trace import check
from tests.checking.diagnosis import programs
from tests.checking.diagnosis.helpers import LOGS
from tests.checking.diagnosis.programs import COUNT_NAMES, K, generate_output, generate_steps
from tests.support import FIXTURES, SLIDES, render_unwrapped


def test_actual_counts_are_shown_with_expected_counts(check_text):
    result = check_text(generate_output(bug="total gets the old topic", seed=1))
    step = result.first_wrong_step
    assert "you used due" in render_unwrapped(
        result
    ) and f"as step {step - 1} left it" in render_unwrapped(result)


def test_counts_stated_as_fact_are_those_that_the_sampler_used(check_text, monkeypatch):
    used_counts = []
    compute_weight = programs.compute_weight

    def record_counts(bugs, n_dk, n_kw, n_k, document_vocabulary_size):
        used_counts.append((n_dk, n_kw, n_k))
        return compute_weight(bugs, n_dk, n_kw, n_k, document_vocabulary_size)

    monkeypatch.setattr(programs, "compute_weight", record_counts)
    stated_count = 0
    for seed, bug in product(range(3), ["token stays in", "z is a copy", "word is added twice"]):
        used_counts.clear()
        result = check_text(generate_output(bug=bug, seed=seed, sweeps=3))
        text = render_unwrapped(result)
        if "you used due" not in text:
            continue
        stated_count += 1
        first_index = K * (result.first_wrong_step - 1)
        rows = zip(*used_counts[first_index : first_index + K], strict=True)
        for name, row in zip(COUNT_NAMES, rows, strict=True):
            assert f"{name} {' '.join(map(str, row))} " in text, (seed, bug)
    assert stated_count >= 6


def test_ambiguous_counts_are_not_stated():
    result = check(LOGS / "round-priors-two-bugs.yaml", LOGS / "round-priors-two-bugs.txt")
    text = render_unwrapped(result)
    assert not result.ok and "example diagnostic" in text
    assert "you used" not in text and "36 33" not in text


def test_transposed_digits_name_the_weight_and_a_possible_count():
    result = check(FIXTURES / "river.yaml", [{"token": "A", "weights": [0.057, 0.081]}])
    text = render_unwrapped(result)
    assert "Only topic 1 is off. It is 0.375 × 0.200 = 0.075; you wrote 0.057." in text
    assert "you may have used 7" in text and "you used" not in text


def test_wrong_old_topic_is_traced_to_earlier_step(check_text):
    result = check_text(generate_output(bug="z is a copy", seed=3))
    expected_topic = [topic for _, topic in generate_steps(bug="z is a copy", seed=3)][
        result.first_wrong_step - 24
    ]
    previous_step = result.first_wrong_step - 23
    assert (
        f"the topic that it had before step {previous_step}. It was in topic {expected_topic},"
        in render_unwrapped(result)
    )


def test_nan_weights_are_a_mismatch(check_text):
    lines = generate_output().splitlines(keepends=True)
    result = check_text("".join([*lines[:50], "[nan, nan, nan] 0\n"]))
    assert result.first_wrong_step == 51 and "not all numbers" in render_unwrapped(result)


def test_negative_weights_are_a_mismatch():
    records = [{"weights": "9 8 18", "new_topic": 3}, {"weights": "-1 -2 -3", "new_topic": 3}]
    result = check(SLIDES, records)
    assert result.first_wrong_step == 2 and "below 0" in render_unwrapped(result)
