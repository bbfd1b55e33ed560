"""Content in another format is rejected with the fix, and prose is not mistaken for it."""

import json

import pytest

from lda_trace import InputError
from tests.readers.samples import LDAC_COUNTS, NEWS_TSV, R_TSV, SURVEY_CSV, UCI_COUNTS
from tests.support import DATA, FIXTURES


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("1 1 4\n1 2 3\n2 2 1\n2 3 5\n", "count triples.*--read-as uci"),
        ("doc,word,count\n1,kite,4\n2,wind,3\n", "count triples"),
        ("%%MatrixMarket matrix coordinate real general\n1 1 1\n1 1 2.0\n", "Matrix Market"),
        ("4 3 0\n0 1 5\n", "document-term matrix.*--read-as ldac"),
        ("4.0e+00\t0.0e+00\n1.0e+00\t5.0e+00\n", "document-term matrix"),
        ('"a" "b" "c"\n"d1" 4 3 0\n"d2" 0 1 5\n', "document-term matrix"),
        ("1\n3\n1\n1 1 2.0\n", "UCI"),
    ],
)
def test_counts_in_text_file_are_rejected_unless_read_as_text(load_file, text, expected_message):
    with pytest.raises(InputError, match=expected_message):
        load_file("counts.txt", text)
    assert load_file("counts.txt", text, read_as="text").documents


@pytest.mark.parametrize(
    "text",
    [
        *(path.read_text("utf-8") for path in sorted(FIXTURES.glob("*.yaml"))),
        (DATA / "saved-by-0.1.0.yaml").read_text("utf-8"),
        json.dumps({"topics": 2, "documents": ["a b"]}, indent=2),
        "documents: # two\n  - a b\n  - c\n",
    ],
    ids=lambda text: text[:20],
)
@pytest.mark.parametrize("topics", [None, 2])
def test_problem_file_with_txt_suffix_is_rejected(load_file, text, topics):
    with pytest.raises(InputError, match=r"a problem file.*--read-as yaml"):
        load_file("problem.yaml.txt", text, topics=topics)


@pytest.mark.parametrize(
    ("name", "content", "options", "expected_message"),
    [
        ("s.txt", '{"id": 1, "text": "a b"}\n{"id": 2, "text": "c"}\n', {}, "JSON Lines"),
        ("s.txt", SURVEY_CSV, {}, "--read-as csv"),
        ("s.txt", NEWS_TSV, {}, "--read-as tsv --text-column 3"),
        ("s.txt", NEWS_TSV, {"text_column": 3}, "--read-as"),
        ("s.txt", LDAC_COUNTS, {}, "--read-as ldac"),
        ("ap.dat", LDAC_COUNTS, {}, "--read-as ldac"),
        ("s.txt", UCI_COUNTS, {}, "--read-as uci"),
    ],
)
def test_file_with_wrong_suffix_is_rejected(load_file, name, content, options, expected_message):
    with pytest.raises(InputError, match=expected_message):
        load_file(name, content, **options)


@pytest.mark.parametrize("text", [R_TSV, '"","text"\n"1","a b"\n', "1 0:1.0\n"])
def test_r_and_gensim_output_with_txt_suffix_is_rejected(load_file, text):
    with pytest.raises(InputError, match="--read-as"):
        load_file("r.txt", text)


@pytest.mark.parametrize(
    "text", ["0 4 2\n7 1\n3 3 3 9\n", "Topics: war and peace\nDocuments: none were found\n"]
)
def test_word_numbers_and_labeled_lines_are_read_as_text(load_file, text):
    assert len(load_file("corpus.txt", text).documents) == text.count("\n")


@pytest.mark.parametrize(
    "text",
    [
        "\tIndented one\n\tIndented two\n",
        "Well, yes\nNo, sir\n",
        "12:30 lunch\n1:2\n",
        "a\tb\n",
        "1:" + "111:" * 40 + "x",
    ],
)
def test_prose_resembling_table_is_read_as_text(load_file, text):
    assert load_file("s.txt", text).documents == load_file("s.txt", text, read_as="text").documents
