"""`why` explains a state without changing it."""

import json
import re
from fractions import Fraction

import pytest
from hypothesis import given, settings

from lda_trace import InputError, Notice, Problem, load, trace, why
from tests.reference import ReferenceModel
from tests.support import (
    FIXTURES,
    SLIDES,
    make_base_problem,
    make_hostile_problem,
    make_large_problem,
    problem_configs,
)


def collapse_whitespace(page):
    return " ".join(page.split())


@given(problem_configs())
def test_probabilities_match_reference_conditional(config):
    model, tokens = ReferenceModel(**config), list(why(Problem(**config)))
    expected = [model.compute_conditional(model.initial_z, i) for i in range(len(model.initial_z))]
    assert [token.old_topic - 1 for token in tokens] == model.initial_z
    for token, conditional in zip(tokens, expected, strict=True):
        assert token.probabilities == pytest.approx(conditional, rel=1e-9)
    max_probabilities = [max(token.probabilities) for token in why(Problem(**config), uncertain=3)]
    assert max_probabilities == pytest.approx(sorted(map(max, expected))[:3], abs=1e-11)


@settings(max_examples=20)
@given(problem_configs())
def test_every_layout_renders_for_any_problem(config):
    problem = Problem(**config)
    word = next(word for words in config["documents"] for word in words)
    doc = 1 + [bool(words) for words in config["documents"]].index(True)
    for options in {"token": "A"}, {"word": word}, {"doc": doc}, {"uncertain": 2}:
        assert all(
            why(problem, **options).render(output_format)
            for output_format in ("terminal", "markdown", "html")
        )


def test_token_report_names_deciding_factor_without_header(run_cli):
    page = collapse_whitespace(run_cli("why slides.yaml --token A").stdout)
    assert "It has topic 1 (0.257), though topic 3 is likelier (0.514)" in page
    assert "The word decides for topic 3: its document's factor is 1.00 times" in page
    assert "word's factor 2.00 times" in page
    assert not re.search("The problem|Final state|New assignment|u = ", page)
    document_result = why(
        make_base_problem(documents=["a b b", "a c"], assignments=["1 1 1", "2 2"], beta=9),
        token="A",
    )
    assert "The document decides for topic 1" in collapse_whitespace(document_result.render())


def test_json_has_record_for_each_selected_token(run_cli):
    first, *others = map(
        json.loads, run_cli("why slides.yaml --word iron --format json").stdout.splitlines()
    )
    step = json.loads(trace(SLIDES, visit="H").render("json").splitlines()[1])
    draw_keys = "step", "sweep", "u", "chosen", "new_topic"
    assert first == {key: step[key] for key in step if key not in draw_keys} | {"type": "token"}
    assert [record["token"] for record in others] == ["I", "K"]


def test_word_and_document_reports_show_topic_proportions():
    page = collapse_whitespace(why(FIXTURES / "counts.yaml", word="goal").render())
    assert '"goal" has 36 tokens, in 3 topics' in page
    assert "Topic 1 30 0.833" in page
    assert "[goal] market goal election" in page
    assert "goal market [goal] election" in page
    page = collapse_whitespace(why(SLIDES, doc=1).render())
    assert "dog cat cat pig 1 2 3 1" in page
    assert "Topic 1 2 0.429" in page
    large_problem = make_large_problem(40).replace(assignments=make_large_problem(40).assignments)
    proportions = re.findall(
        r"(?m)^(?:Topic \d+|others) +\d+ +([\d/]+)",
        why(large_problem, doc=2, fractions=True).render(),
    )
    assert sum(map(Fraction, proportions)) == 1
    assert len(why(large_problem)) == 10


def test_partial_table_explains_only_known_words():
    problem = load(FIXTURES / "exam.yaml", word_topic_counts={"race": [9, 27]})
    assert [(token.token, token.old_topic) for token in why(problem, uncertain=4)] == [("D", None)]
    with pytest.raises(InputError, match='no row for "coach"'):
        why(problem, token="A")


def test_export_leaves_input_unchanged(run_cli, get_cli_error, working_directory):
    before = (working_directory / "slides.yaml").read_bytes()
    run_cli("why slides.yaml --doc 1 -o w.html")
    run_cli("why slides.yaml --uncertain 2 -o w.html")
    assert "most doubt" in (working_directory / "w.html").read_text()
    assert (working_directory / "slides.yaml").read_bytes() == before
    assert "an input" in get_cli_error("why slides.yaml -o slides.yaml --format markdown --force")
    with pytest.warns(Notice, match="random"):
        assert "\x1b" not in why(make_hostile_problem(), doc=2).render()
