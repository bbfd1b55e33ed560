"""Lines of a program's output that are not usable steps."""

import json

import pytest

from lda_trace import InputError, Notice, limits
from tests.checking.diagnosis.programs import generate_output, generate_steps


def test_other_output_is_ignored(check_text):
    lines = generate_output("r cat").splitlines(keepends=True)
    for sweep in range(19, 0, -1):
        lines[23 * sweep : 23 * sweep] = (
            "-61.25\n",
            "2 3 1 1\n",
            "[1,] 0.2 0.3 0.5\n",
            f"sweep {sweep} ",
        )
    assert check_text("".join(lines)).steps == 460


@pytest.mark.parametrize(
    "damage_line",
    [lambda line: line[:25] + "\n", lambda line: line[30:], lambda line: line.replace("0", "O", 1)],
)
def test_damaged_step_raises_error_or_warning(check_text, damage_line):
    lines = generate_output(seed=2).splitlines(keepends=True)
    damaged_index = next(n for n in range(100, 200) if lines[n][-2] != lines[n - 23][-2])
    with pytest.raises(InputError, match=rf"line {damaged_index + 1}: .*damaged"):
        check_text(
            "".join(
                [
                    *lines[:damaged_index],
                    damage_line(lines[damaged_index]),
                    *lines[damaged_index + 1 :],
                ]
            )
        )
    with pytest.warns(Notice, match="Line 460"):
        assert check_text("".join([*lines[:-1], lines[-1][:25]])).steps == 459


def test_output_with_no_step_says_what_to_print(check_text):
    with pytest.raises(InputError, match=r"print\(list\(p\), new_topic\)"):
        check_text("sweep 1\ndone\n")


@pytest.mark.parametrize(
    ("line", "expected_message"),
    [
        ("[0, 1, 2] 1", r"integers.*list\(p.values\(\)\)"),
        ("['sport', 'politics', 'art'] sport", r"words.*list\(p.values\(\)\)"),
        ("[0.3, 0.7] 1", "2 weights, but the problem has 3 topics"),
        ("0.3 0.7 1", "2 weights, but the problem has 3 topics"),
        ("[0.1, 0.2, 0.3, 0.4] 1", "4 weights, but the problem has 3 topics"),
        ("[0.2, 0.3, 0.5]", "3 weights but no topic"),
    ],
)
def test_unusable_lines_are_described(check_text, line, expected_message):
    with pytest.raises(InputError, match=f"line 2: This line holds {expected_message}"):
        check_text("starting\n" + f"{line}\n" * 5)


def test_log_length_is_limited(check_text, monkeypatch):
    monkeypatch.setattr(limits, "MAX_LOG_LINES", 23)
    assert check_text(generate_output(sweeps=1)).ok
    with pytest.raises(InputError, match="46 lines; the maximum is 23"):
        check_text(generate_output(sweeps=2))
    records = [{"weights": weights, "new_topic": k} for weights, k in generate_steps(sweeps=2)]
    with pytest.raises(InputError, match="46 records; the maximum is 23"):
        check_text(json.dumps(records))
