"""Reading LDA-C and UCI counts, and their vocabularies."""

import gzip
import tracemalloc

import pytest

from lda_trace import InputError, Notice
from tests.readers.samples import LDAC_COUNTS, UCI_COUNTS

VOCABULARY = ["kite", "wind", "soup"]


@pytest.fixture
def vocabulary_file(working_directory):
    """Write `VOCABULARY` to a file, and return its relative path."""
    (working_directory / "vocab.txt").write_text("kite\nwind\nsoup\n")
    return "vocab.txt"


def test_ldac_counts_are_expanded_to_tokens(load_file, vocabulary_file):
    problem = load_file("t.ldac", LDAC_COUNTS + "0\n", vocabulary=vocabulary_file)
    assert problem.documents == [["kite"] * 5 + ["wind"], ["wind"] * 2 + ["soup"] * 4, []]


def test_ldac_accepts_gensim_float_counts(load_file, vocabulary_file):
    problem = load_file("g.ldac", "2 0:1.0 2:2.0\n", vocabulary=vocabulary_file)
    assert problem.documents == [["kite", "soup", "soup"]]


def test_drop_top_applies_to_ldac(load_file, vocabulary_file):
    problem = load_file(
        "ap.dat", LDAC_COUNTS, read_as="ldac", vocabulary=vocabulary_file, drop_top=1
    )
    assert problem.vocabulary == ("wind", "soup")


@pytest.mark.parametrize(
    ("name", "compress"), [("docword.t.txt", bytes), ("docword.t.txt.gz", gzip.compress)]
)
def test_uci_triples_may_be_unsorted_and_gzipped(load_file, name, compress):
    data = compress(b"3\n3\n4\n3 2 2\n1 1 3\r\n\n3 3 4\n1 2 1")
    problem = load_file(name, data, vocabulary=VOCABULARY)
    assert problem.documents == [["kite"] * 3 + ["wind"], [], ["wind"] * 2 + ["soup"] * 4]


def test_gensim_uci_may_have_unused_and_unnamed_words(load_file):
    header = "".join(f"{number:<20}\n" for number in (1, 3, 2))
    vocabulary = ["kite", "---", "soup", "---", "wind"]
    problem = load_file("docword.txt", f"{header}1 1 1\n1 3 2\n", vocabulary=vocabulary)
    assert problem.documents == [["kite", "soup", "soup"]]
    assert problem.vocabulary == ("kite", "(unnamed word 1)", "soup", "(unnamed word 3)", "wind")
    with pytest.raises(InputError, match="vocabulary has 5"):
        load_file("docword.txt", "1\n3\n1\n1 3 2\n", vocabulary=vocabulary)


@pytest.mark.parametrize(
    ("name", "template"), [("docword.txt", "1\n3\n1\n1 3 {}\n"), ("counts.ldac", "1 2:{}\n")]
)
def test_counts_are_whole_numbers_in_any_notation(load_file, name, template):
    for count in "2.0", "2.000e+00", "2e0":
        problem = load_file(name, template.format(count), vocabulary=VOCABULARY)
        assert problem.documents == [["soup", "soup"]]
    with pytest.raises(InputError, match=r"line \d: .* whole numbers, not 2.5"):
        load_file(name, template.format("2.5"), vocabulary=VOCABULARY)


@pytest.mark.parametrize(
    ("name", "content", "options", "expected_message"),
    [
        ("s.ldac", LDAC_COUNTS, {"vocabulary": None}, "--vocabulary"),
        ("s.ldac", "1 0:1000000000000\n", {}, "the maximum is"),
        ("s.ldac", f"2 0:{2**64 - 1} 1:2\n", {}, "the maximum is"),
        ("s.ldac", LDAC_COUNTS + "3 0:1 1:1", {}, "line 3: .* declares 3"),
        ("s.ldac", LDAC_COUNTS + "\n1 3:1", {}, "line 4: There is no word 3"),
        ("s.ldac", "1 0:0.5\n", {}, "line 1: .* whole numbers"),
        ("s.ldac", LDAC_COUNTS, {"vocabulary": ["a", "b", "a"]}, "more than once"),
        ("docword.s.txt", "1\n3\n1\n1 1 1000000000000\n", {}, "the maximum is"),
        ("docword.s.txt", "1000000000000\n3\n1\n1 1 1\n", {}, "the maximum is"),
        ("docword.s.txt", UCI_COUNTS[:-6], {}, "declares 4 counts"),
        ("docword.s.txt", UCI_COUNTS.replace("2 2 2", "2 0 2"), {}, "line 6: There is no word 0"),
        ("docword.s.txt", UCI_COUNTS.replace("\n3\n", "\n4\n"), {}, "vocabulary has 3"),
    ],
)
def test_invalid_counts_are_rejected(
    load_file, vocabulary_file, name, content, options, expected_message
):
    with pytest.raises(InputError, match=expected_message):
        load_file(name, content, **({"vocabulary": vocabulary_file} | options))


@pytest.mark.parametrize(
    "text", ["2\n0\tkite\t1\n1\twind\t2\n", ",0\n0,kite\n1,wind\n", "kite 4\nwind 2\nsoup 1\n"]
)
def test_vocabulary_with_several_columns_is_rejected(load_file, tmp_path, text):
    (tmp_path / "vocabulary.txt").write_text(text)
    with pytest.raises(InputError, match="more than one column"):
        load_file("counts.ldac", "2 0:1 1:1\n", vocabulary=tmp_path / "vocabulary.txt")


def test_possible_vocabulary_header_is_reported(load_file):
    with pytest.warns(Notice, match='If "word" is a header'):
        load_file("counts.ldac", "2 0:1 2:1\n", vocabulary=["word", *VOCABULARY])


def test_uci_header_is_checked_before_allocation(load_file):
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=r"counts.*maximum is 500,000,000"):
            load_file("docword.txt", "49000000\n3\n1\n1 1 1\n", vocabulary=VOCABULARY, topics=2000)
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak_bytes < 50_000_000
