"""For any mutated input, a reader gives a consistent result or a one-line error naming the file."""

import gzip
import json
import re
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from lda_trace import InputError, check, limits, load, trace
from lda_trace.readers.problem_fields import PROBLEM_DEFAULTS, PROBLEM_KEYS
from tests.readers.samples import (
    LDAC_COUNTS,
)
from tests.support import (
    BASE_CONFIG,
    DATA,
    FIXTURES,
    SLIDES,
)

pytestmark = pytest.mark.filterwarnings("ignore::lda_trace.Notice")
INSERTED_FRAGMENTS = [
    *(b"[", b"]", b"{", b"}", b":", b": ", b",", b"-", b"- ", b"\n", b"\r", b"\t", b" ", b"#"),
    *(b"&a", b"*a", b"!", b"? ", b"|", b"'", b'"', b"\\", b"0", b"9" * 30, b"/", b"e99", b"."),
    *(b"\0", b"\xff", b"\xc3", "²".encode(), "\u2028".encode()),
    *(b"null", b"---\n", b"%", b"\\ud800"),
]
JSON_ANSWERS = trace(SLIDES, draw="sample").render("json").encode()
YAML_ANSWERS = b"- {token: A, weights: [1/24, 1/27, 1/12], u: 0.6, new_topic: 3}\n" + (
    b"- probabilities: 0.24, 0.12, 0.64\n  new_topic: 1\n"
)
PRINTED_ANSWERS = b"[0.0416667, 0.037037, 0.0833333] 3\n[0.0416667, 0.0208333, 0.111111] 1\n"
MALLET_STATE = (DATA / "mallet" / "empty-document.gz").read_bytes()
# For each key, values that are valid with BASE_CONFIG, in various spellings.
VALID_VALUES_BY_KEY = {
    "author": ["A. Lecturer"],
    "view": ["tables", "Lists"],
    "documents": [[["a", "b"], "c  a"], ["1 2", [1, 3]]],
    "topics": [3, "2", 2.0, ["x", "y"], "x, y z"],
    "alpha": [0.5, "1/3", "1 2", [1, "1e-2"]],
    "beta": [2, " 1 / 3", 1e-12],
    "assignments": [["1 2", "2,1"], ["?", [None, "?"]], [["1", 2.0], ["2 2"]]],
    "vocabulary": ["c b a", ["a", "b", "c", "unused"]],
    "count_from": ["1"],
    "draw": ["ARGMAX", {"uniforms": "0.5 1/3 0"}, {"topics": [1, 2, 2]}],
    "seed": [2**64, "7"],
    "steps_done": [1, "2"],
    "word_topic_counts": [{"a": [1, 1], "b": "5 0", "c": [0, 2], "d": [0, 0]}],
    "random_start": [True, "no"],
    "names": [["a.txt", 2], ["", "b c"]],
    "visit": ["all", "B", ["2:1", "a-b"], "D, A"],
    "doc_topic_counts": [[[2, 0], "0 2"]],
    "topic_totals": [[2, 2], {1: 2, 2: 2}],
    "vocabulary_size": [3, "1000"],
    "notation": ["Heinrich", {"beta": "η", "word_factor_first": True}, {"a": "a"}],
    "title": ["", 12, "a\nb"],
}
scalars = st.sampled_from([0, 1, 2, -1, 0.5, 1e300, 1e-320, "", "a", "1/3", "1 2", "A", None, True])
mapping_keys = st.sampled_from(["a", "uniforms", "topics"])
nested_values = st.recursive(
    scalars,
    lambda children: st.lists(children, max_size=3) | st.dictionaries(mapping_keys, children),
    max_leaves=6,
)


@st.composite
def generate_mutations(draw, *originals):
    """Draw one of the byte strings `originals`, with one to three insertions or deletions."""
    data = draw(st.sampled_from(originals))
    # Prefer one mutation, since few inputs in a strict format stay valid after several.
    mutation_count = draw(st.sampled_from([1, 1, 1, 1, 2, 3]))
    for _ in range(mutation_count):
        index = draw(st.integers(0, len(data)))
        deleted_count = draw(st.sampled_from([0, 0, 1, 2, 9, 10**6]))
        fragment = draw(st.sampled_from([b"", *INSERTED_FRAGMENTS]))
        data = data[:index] + fragment + data[index + deleted_count :]
    return data


@st.composite
def generate_digit_changes(draw, original):
    """Draw the byte string `original`, with one digit replaced."""
    digit_indexes = [match.start() for match in re.finditer(rb"\d", original)]
    index = draw(st.sampled_from(digit_indexes))
    digit = draw(st.sampled_from("0123456789")).encode()
    return original[:index] + digit + original[index + 1 :]


def assert_traces_and_resumes(path, **options):
    """Assert that `path` can be traced, and that its saved state gives the same steps."""
    problem = load(path, **options)
    # A mutated count can give millions of tokens, whose steps are slow and not shown by default.
    assume(len(problem.corpus) <= limits.MAX_TOKENS_TRACED_BY_DEFAULT)
    steps = trace(problem)
    assert steps.render().count("── Sampling Token") == len(steps)
    trace(steps.plan.problem, sweeps=0, save=path.with_name("saved.yaml"), force=True)
    assert list(trace(path.with_name("saved.yaml"))) == list(steps)


def assert_check_is_consistent(path):
    """Assert that the page, `ok` and `where` agree on whether the answers are correct."""
    result = check(SLIDES, path)
    assert ("all weights are right." in result.render()) == result.ok != bool(result.where)


def assert_reads_or_rejects(path, contents, read_path, max_examples=300):
    """Assert that `read_path` passes or raises a well-formed InputError for each of `contents`.

    Each outcome must occur in at least a tenth of the examples, or the test would prove little.
    """
    outcomes = Counter()
    error_pattern = rf"{re.escape(str(path.parent))}\S+(, line \d+)?: .{{20,}}"

    @settings(max_examples=max_examples)
    @given(contents)
    def check_example(data):
        path.write_bytes(data)
        try:
            read_path(path)
            outcomes["read"] += 1
        except InputError as error:
            assert re.fullmatch(error_pattern, str(error))
            outcomes["rejected"] += 1

    check_example()
    assert min(outcomes["read"], outcomes["rejected"]) >= outcomes.total() / 10, outcomes


def test_mutated_problem_file_is_read_or_rejected(tmp_path):
    assert_reads_or_rejects(
        tmp_path / "p.yaml",
        generate_mutations(*map(Path.read_bytes, sorted(FIXTURES.iterdir()))),
        assert_traces_and_resumes,
    )


def test_any_value_of_any_key_is_read_or_rejected(tmp_path):
    def generate_entries(key):
        valid_values = VALID_VALUES_BY_KEY.get(key) or [PROBLEM_DEFAULTS[key]]
        return st.tuples(st.just(key), st.sampled_from(valid_values) | nested_values)

    def encode_config(entries):
        return json.dumps(BASE_CONFIG | dict(entries)).encode()

    entries = st.sampled_from(PROBLEM_KEYS).flatmap(generate_entries)
    contents = st.lists(entries, min_size=1, max_size=2).map(encode_config)
    assert_reads_or_rejects(tmp_path / "p.yaml", contents, assert_traces_and_resumes)


def test_mutated_text_and_stop_list_are_read_or_rejected(tmp_path):
    def read_as_corpus(path):
        assert_traces_and_resumes(path, topics=2)

    def read_as_stop_list(path):
        assert_traces_and_resumes(tmp_path / "t.txt", topics=2, stopwords=path)

    contents = generate_mutations("tea café\n\n北京 don't\n".encode()) | st.binary()
    assert_reads_or_rejects(tmp_path / "t.txt", contents, read_as_corpus, max_examples=100)
    (tmp_path / "t.txt").write_text("tea for two")
    assert_reads_or_rejects(tmp_path / "s.txt", contents, read_as_stop_list, max_examples=100)


@pytest.mark.parametrize(
    ("name", "original", "options"),
    [
        (
            "s.csv",
            b'id,text\n1,"a b, c"\n2,b a\n3,c\n',
            {"text_column": "text", "name_column": "id"},
        ),
        ("s.tsv", b'x\ta "b\ny\tb a\nz\tc\n', {"text_column": 2, "name_column": 1}),
        (
            "s.ldac",
            b"2  0:5  1:1 \n\n0 \n\n1:2  2:4 \n\n",
            {"vocabulary": ["a", "b", "c"]},
        ),
        (
            "docword.s.txt",
            b"2 \n3 \n2 \n\n1  1  3 \n\n2  3  4 \n\n",
            {"vocabulary": ["a", "b", "c"]},
        ),
    ],
    ids=["csv", "tsv", "ldac", "uci"],
)
def test_mutated_table_or_counts_are_read_or_rejected(tmp_path, name, original, options):
    contents = generate_mutations(original)
    if "vocabulary" in options:  # few arbitrary mutations leave a file of counts valid
        contents |= generate_digit_changes(original)
    assert_reads_or_rejects(
        tmp_path / name,
        contents,
        lambda path: assert_traces_and_resumes(path, topics=2, **options),
    )


def test_mutated_vocabulary_is_read_or_rejected(tmp_path):
    def read_as_vocabulary(path):
        assert_traces_and_resumes(tmp_path / "s.ldac", topics=2, vocabulary=path)

    (tmp_path / "s.ldac").write_text(LDAC_COUNTS)
    contents = generate_mutations(b"kite\nwind\nsoup\n")
    assert_reads_or_rejects(tmp_path / "v.txt", contents, read_as_vocabulary)


def test_mutated_mallet_state_is_read_or_rejected(tmp_path):
    lines = gzip.decompress(MALLET_STATE).splitlines(keepends=True)
    truncated = st.integers(0, len(lines)).map(lambda line_count: b"".join(lines[:line_count]))
    compressed = (generate_mutations(b"".join(lines)) | truncated).map(gzip.compress)
    assert_reads_or_rejects(
        tmp_path / "s.gz", generate_mutations(MALLET_STATE) | compressed, assert_traces_and_resumes
    )


@pytest.mark.parametrize(
    ("name", "original"),
    [("a.jsonl", JSON_ANSWERS), ("a.yaml", YAML_ANSWERS), ("a.txt", PRINTED_ANSWERS)],
    ids=["json", "yaml", "printed"],
)
def test_mutated_answers_are_checked_or_rejected(tmp_path, name, original):
    assert_reads_or_rejects(
        tmp_path / name, generate_mutations(original), assert_check_is_consistent
    )


def test_mutated_worksheet_answers_are_graded_or_rejected(tmp_path):
    def assert_scores_agree(path):
        result = check(SLIDES, path, draw="sample", token="A-B", same_draws=True)
        assert f"Score: {result.score} of 2" in result.render()
        [row] = check(SLIDES, path.parent, draw="sample", token="A-B", same_draws=True).rows
        assert row["score"] == result.score

    assert_reads_or_rejects(
        tmp_path / "a.yaml", generate_mutations(YAML_ANSWERS), assert_scores_agree
    )


def test_any_value_in_any_record_is_checked_or_rejected(tmp_path):
    @st.composite
    def generate_modified_answers(draw):
        records = [json.loads(line) for line in JSON_ANSWERS.splitlines()[:3]]
        record = records[draw(st.integers(0, 1))]
        field_values = nested_values | st.lists(scalars, min_size=3, max_size=3)
        record |= draw(st.dictionaries(st.sampled_from(list(record)), field_values, max_size=2))
        return "\n".join(map(json.dumps, records)).encode()

    assert_reads_or_rejects(
        tmp_path / "a.jsonl", generate_modified_answers(), assert_check_is_consistent
    )
