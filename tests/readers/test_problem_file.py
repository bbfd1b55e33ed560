"""Reading problem files: YAML syntax, the spellings of values, and errors with line numbers."""

import json

import pytest

from lda_trace import InputError, load
from tests.readers.samples import get_comparable_config
from tests.support import SLIDES

SLIDES_YAML = SLIDES.read_text("utf-8")


@pytest.fixture
def load_yaml(tmp_path):
    """Return a function that writes a problem file in a given encoding and loads it."""

    def write_and_load(text, encoding="utf-8"):
        (tmp_path / "p.yaml").write_bytes(text.encode(encoding))
        return load(tmp_path / "p.yaml")

    return write_and_load


@pytest.mark.parametrize(
    ("document_text", "expected_words"),
    [
        (
            "[no, on, null, 1e3, 010, 12:30, 2020-13-45]",
            ["no", "on", "null", "1e3", "010", "12:30", "2020-13-45"],
        ),
        ("ox 北京 猫 图书馆", ["ox", "北京", "猫", "图书馆"]),
        ("caf\u00e9 cafe\u0301", ["café", "café"]),
        ("[new york, city]", ["new york", "city"]),
        ('["new york"]', ["new york"]),
        ('"dog, cat"', ["dog,", "cat"]),
        ("1,000 dogs # a comment", ["1,000", "dogs"]),
        ("c# f#", ["c#", "f#"]),
    ],
)
def test_words_are_not_converted_by_yaml(load_yaml, document_text, expected_words):
    assert load_yaml(f"topics: 2\ndocuments:\n  - {document_text}\n").documents == [expected_words]


def test_punctuation_inside_a_document_is_preserved(load_file):
    problem = load_file("problem.yaml", 'documents:\n- "“a”"\n- ’tis “b” – c\n  d\n')
    assert problem.documents == [["“a”"], ["’tis", "“b”", "–", "c", "d"]]


def test_json_surrogate_pairs_are_decoded(load_file):
    words = ["😀", r"\ud83d\ude00"]
    assert load_file("p.json", json.dumps({"documents": [words]})).documents == [words]


@pytest.mark.parametrize("row", ["1 2 3", "1, 2, 3", "[1 2 3]", "1,2,3", "[1.0, 2, '3']"])
def test_assignments_accept_spaces_commas_and_brackets(load_yaml, row):
    assert load_yaml(f"topics: 3\ndocuments: [a b c]\nassignments:\n- {row}").assignments == [
        [1, 2, 3]
    ]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (SLIDES_YAML.replace("\n", "\r\n"), "utf-8"),
        (SLIDES_YAML.replace("\n", "\r"), "utf-8"),
        (SLIDES_YAML, "utf-8-sig"),
        (SLIDES_YAML, "utf-16"),
        (SLIDES_YAML, "utf-16-be"),
        (SLIDES_YAML.replace("alpha:", "Alpha:").replace("argmax", "ARGMAX"), "utf-8"),
        (SLIDES_YAML.replace("\n", "  \n\n"), "utf-8"),
        (f"---\n{SLIDES_YAML}---\n", "utf-8"),
        (SLIDES_YAML.replace("alpha: 1", "alpha: 1.0 1e0 2/2"), "utf-8"),
    ],
    ids=["crlf", "cr", "bom", "utf-16", "no mark", "case", "spaces", "dashes", "numbers"],
)
def test_encoding_and_formatting_do_not_change_problem(load_yaml, text, encoding):
    assert get_comparable_config(load_yaml(text, encoding)) == get_comparable_config(load(SLIDES))


@pytest.mark.parametrize(
    ("lines", "expected_message"),
    [
        ("alpah: 1", "Did you mean alpha?"),
        ("eta: 1", "Did you mean beta?"),
        ("k: 3", "Did you mean topics?"),
        ("Topics: 3", "twice"),
        ("topics: 3", "twice"),
        ("alpha: 0,5", "decimal comma"),
        ("beta: 0,5", "decimal comma"),
        ("alpha: [0,5, 0,5]", "decimal comma"),
        ("draw: {uniforms: [0,5]}", "decimal comma"),
        ("alpha: [1, 2, 3]", "3 numbers for 2 topics"),
        ("alpha: 0", "1e-12 to 1e12"),
        ("alpha: -1", "1e-12 to 1e12"),
        ("beta: 1e13", "1e-12 to 1e12"),
        ("alpha: .nan", "needs a number"),
        ("alpha: 1/0", "divides by zero"),
        ("alpha: 1e999999999", "needs a number"),
        ("alpha:1\nbeta: 1", "a colon and a space"),
        ("seed:\xa01\nbeta: 1", "no-break spaces"),
        ("```", "belong to Markdown"),
        ("\tseed: 1", "tabs"),
        ("seed: -1", "whole number"),
        ("count_from: 2", "from 0 to 1"),
        ("draw: {uniforms: [1]}", "below 1"),
        ("draw: random", "sample, argmax"),
        ("steps_done: 2", "needs assignments"),
        ("title: Lecture #3", "starts a comment"),
        ("assignments: [[0, 1, 1, 1]]", "topics are 1 to 2. If you number topics from 0, add `co"),
        ("assignments: [[1, 1, 0_1, 1]]", 'whole number from 0, not "0_1"'),
        ("assignments: [1 1 ١ 1]", "whole number"),
        ("draw: {topics: [0_1]}", "whole number"),
        ("assignments: [[1, 1, 1]]", "Doc 1 has 4 words but 3 assignments"),
        ("assignments: [[1, 1], [1, 1]]", "2 rows for 1 document"),
        ("vocabulary: [a, b, c, d, a]", '"a" more than once'),
        ("  - note: this", '- "note: this"'),
        ("  - [a, note: this]", '"note:"'),
        ("  - [&foo bar]", '"&word"'),
        ("  - [*foo]", '"*word"'),
        ("  - !big news", '"!word"'),
        ("  - big #news", "starts a comment"),
        ("  - #big news", "starts a comment"),
        ("  - [dog cat pig]", "[dog, cat, pig]"),
        ("  - dog, cat, pig", "dog cat pig"),
        ("  - [北京，猫]", "[dog, cat, pig]"),
        ("  - [北京\u3000猫]", "[dog, cat, pig]"),
        ("  - dog\n   - cat", "indented further"),
        ("  - [a, #b,\n     c]", "starts a comment"),
        ("  - see #$x", "starts a comment"),
        ("  - dog,cat", "dog cat pig"),
        ("  - [dog, cat", "close each bracket"),
        ("  - a \x1b", "U+001B"),
        ("  - " + "[" * 100_000, "limit of 20"),
        ("  - z\nvocabulary: [a, b, c, d]", '"z" is not in vocabulary'),
        (
            "word_topic_counts: {a: [1, 0], b: [0, 5], c: [1, 1], d: [1, 1]}\n"
            "assignments: [[1, 1, 1, 1]]",
            '"b" 0 tokens in topic 1',
        ),
    ],
    ids=lambda value: value[:24],
)
def test_error_names_cause_and_line(load_yaml, lines, expected_message):
    with pytest.raises(InputError) as caught:
        load_yaml(f"topics: 2\ndocuments:\n  - a b c d\n{lines}\n")
    assert expected_message in str(caught.value)
    assert "p.yaml, line 4: " in str(caught.value)


@pytest.mark.parametrize(
    ("entry", "expected_message"),
    [
        ("- “a b”", "line 3: .* curly quotes"),
        ("- „a b“", "line 3: .* curly quotes"),
        ("- [‘a’, ‘b’]", "line 3: .* curly quotes"),
        ("- a b\n  – c d", 'line 4: "–" does not start a list entry'),
        ("- a b\n  • c d", 'line 4: "•" does not start a list entry'),
        ("- a b\n  -c d", 'line 4: "-" does not start a list entry'),
        ("- a b\n– c d\n- e", "line 4: .* a hyphen and a space"),
    ],
)
def test_word_processor_punctuation_is_rejected(load_file, entry, expected_message):
    with pytest.raises(InputError, match=expected_message):
        load_file("problem.yaml", f"documents:\n- x\n{entry}\n")


@pytest.mark.parametrize(
    ("text", "encoding", "expected_message"),
    [
        ("", "utf-8", "has none"),
        ("topics: 2", "utf-8", "documents is missing"),
        ("topics: 2\ndocuments: ['', []]", "utf-8", "line 2: documents has no tokens"),
        ("topics: 2001\ndocuments: [a]", "utf-8", "line 1: .* 1 to 2,000"),
        ("topics: 2\ndocuments: [café]", "cp1252", "line 2: This is not UTF-8"),
        ("topics: 2\n---\ndocuments: [a]", "utf-8", "line 3: A second YAML document"),
    ],
)
def test_file_without_valid_problem_is_rejected(load_yaml, text, encoding, expected_message):
    with pytest.raises(InputError, match=expected_message):
        load_yaml(text, encoding)
