"""Reading MALLET states, and writing them back."""

import gzip
import warnings

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lda_trace import InputError, Notice, load, trace
from tests.support import DATA, SLIDES, make_base_problem

HEADER = "#doc source pos typeindex type topic\n#alpha : 0.5 0.5 \n#beta : 0.1\n"
WORDS = ["a", "new york", "world war 2", "0", "łódź", "a very long first word"]


def write_state(directory, text):
    """Write `text` as a gzipped state in `directory`, and return its path."""
    path = directory / "s.gz"
    path.write_bytes(gzip.compress(text.encode()))
    return path


def save_and_read_state(problem, path):
    """Save the initial state of `problem` to `path`, and return the decompressed text."""
    with warnings.catch_warnings(action="ignore", category=Notice):
        trace(problem, sweeps=0, save=path)
    return gzip.decompress(path.read_bytes()).decode()


def test_log_joint_matches_mallet_output():
    problem = load(DATA / "mallet" / "learned-alpha.gz")
    assert (len(problem.corpus), len(problem.vocabulary), len(set(problem.alpha))) == (38, 14, 3)
    assert trace(problem, sweeps=0).end().log_joint / 38 == pytest.approx(-2.91885, abs=1e-5)
    assert trace(problem)[0].token == "0:0"


def test_state_may_have_empty_documents_and_spaces_in_source():
    documents = load(DATA / "mallet" / "empty-document.gz").documents
    assert len(documents) == 4
    assert documents[1] == []
    assert load(DATA / "mallet" / "spaces-in-source.gz").documents == [["river", "bank", "water"]]


def test_saved_state_equals_mallet_original(tmp_path):
    original = DATA / "mallet" / "learned-alpha.gz"
    assert (
        save_and_read_state(original, tmp_path / "s.gz")
        == gzip.decompress(original.read_bytes()).decode()
    )


def test_save_numbers_words_by_first_appearance(tmp_path):
    assert save_and_read_state(SLIDES, tmp_path / "s.gz").splitlines()[3:5] == [
        "0 NA 0 0 dog 0",
        "0 NA 1 1 cat 1",
    ]


def test_save_reports_only_what_is_lost(tmp_path):
    with pytest.warns(Notice, match="counts from 0 and resumes with --draw sample"):
        trace(SLIDES, save=tmp_path / "s.gz")
    with warnings.catch_warnings(action="error"):
        trace(tmp_path / "s.gz", save=tmp_path / "s.gz")


def test_saved_lines_have_six_fields_despite_spaces(tmp_path):
    original = load(write_state(tmp_path, HEADER + "0 my file 1.txt 0 0 new york 1\n"))
    line = save_and_read_state(original, tmp_path / "again.gz").splitlines()[3]
    assert line.split(" ") == ["0", "my\xa0file\xa01.txt", "0", "0", "new\xa0york", "1"]
    reloaded = load(tmp_path / "again.gz")
    assert (reloaded.corpus.document_names, reloaded.documents) == (
        ("my file 1.txt",),
        [["new york"]],
    )


def test_save_rejects_words_that_no_break_spaces_would_merge(tmp_path):
    path = write_state(tmp_path, HEADER + "0 NA 0 0 a b 0\n0 NA 1 1 a\xa0b 0\n")
    with pytest.raises(InputError, match="merge two words"):
        trace(path, save=tmp_path / "again.gz")


def test_unused_word_ids_count_in_vocabulary_and_are_preserved(tmp_path):
    text = HEADER + "0 NA 0 3 a 0\n0 NA 1 0 b 1\n"
    problem = load(write_state(tmp_path, text.replace("a 0\n", "a 0\r\n\n")))
    assert len(problem.vocabulary) == 4
    assert save_and_read_state(problem, tmp_path / "again.gz") == text


@pytest.mark.parametrize(
    ("changes", "expected_message"),
    [
        ({"documents": [["new york", "b"], ["a", "c"]]}, '"new york"'),
        ({"vocabulary": ["a", "b", "c", "zebra"]}, '"zebra"'),
        ({"word_topic_counts": dict.fromkeys("abc", (2, 2))}, "word_topic_counts"),
    ],
)
def test_save_rejects_problem_that_state_cannot_represent(tmp_path, changes, expected_message):
    with pytest.raises(InputError, match=expected_message):
        trace(make_base_problem(**changes), save=tmp_path / "s.gz")
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("some text\n", "line 1: A MALLET state must start with"),
        (HEADER.replace("0.1", "0,1") + "0 NA 0 0 a 0\n", "line 3: beta has a decimal comma"),
        (HEADER, "no tokens"),
        (HEADER + "0 NA 0 0 a\n", "line 4: This line is not"),
        (HEADER + "0 NA 0 0 a 2\n", "line 4: Topic 2"),
        (HEADER + "0 NA 0 0 a 0\n0 NA 2 0 a 0\n", "line 5: .* missing"),
        (HEADER + "0 NA 0 0 a 0\n0 NA 1 0 b 0\n", "line 5: typeindex 0"),
        (
            HEADER + "0 NA 0 0 internationalize 0\n0 NA 1 0 internationalism 0\n",
            "line 5: typeindex",
        ),
        (HEADER + "0 NA 0 4000000000 a 0\n", "unused words.*maximum is 1,000,000"),
        (HEADER + "4000000000 NA 0 0 a 0\n", "documents.*maximum is 50,000,000"),
    ],
)
def test_invalid_state_is_rejected(tmp_path, text, expected_message):
    with pytest.raises(InputError, match=expected_message):
        load(write_state(tmp_path, text))


def test_words_are_normalized_unless_two_would_merge(tmp_path):
    decomposed = HEADER + "0 NA 0 0 cafe\u0301 0\n"
    assert load(write_state(tmp_path, decomposed)).vocabulary == ("café",)
    assert len(load(write_state(tmp_path, decomposed + "0 NA 1 1 café 0\n")).vocabulary) == 2


@pytest.mark.parametrize("name", ["state.gz.10", "state.txt", "state"])
@pytest.mark.parametrize("compress", [gzip.compress, bytes])
def test_state_is_detected_under_any_file_name(tmp_path, name, compress):
    (tmp_path / name).write_bytes(
        compress(f"{HEADER}0 sea.txt 0 0 a 1\n0 sea.txt 1 1 b 0".encode())
    )
    assert load(tmp_path / name).assignments == [[1, 0]]


@given(
    documents=st.lists(st.lists(st.sampled_from(WORDS), max_size=4), max_size=5),
    sources=st.lists(st.sampled_from(["NA", "a.txt", "my file 1.txt", "x 0 é"]), min_size=6),
    block_bytes=st.sampled_from([1, 30, 10**6]),
    line_ending=st.sampled_from(["\n", "\r\n", " \n\n"]),
)
def test_spaces_in_words_and_sources_are_parsed_across_blocks(
    tmp_path, monkeypatch, documents, sources, block_bytes, line_ending
):
    monkeypatch.setattr("lda_trace.readers.mallet_state._BLOCK_BYTES", block_bytes)
    documents = [*documents, WORDS]
    lines = [
        f"{doc} {sources[doc]} {position} {WORDS.index(word)} {word} {position % 2}{line_ending}"
        for doc, words in enumerate(documents)
        for position, word in enumerate(words)
    ]
    problem = load(write_state(tmp_path, HEADER + "".join(lines)))
    assert problem.documents == documents
    assert problem.assignments == [
        [position % 2 for position in range(len(words))] for words in documents
    ]
    expected_names = [
        name.replace("NA", "") if words else ""
        for name, words in zip(sources, documents, strict=False)
    ]
    assert list(problem.corpus.document_names) == (expected_names if any(expected_names) else [])


def test_state_without_priors_requires_options(tmp_path):
    path = write_state(tmp_path, HEADER.partition("\n")[0] + "\n0 NA 0 0 a 1\n")
    assert load(path, topics=3, alpha=1, beta=1).assignments == [[1]]
    with pytest.raises(InputError, match=r"SimpleLDA.* --topics and --beta"):
        load(path, alpha=1)


def test_polylingual_state_is_rejected(tmp_path):
    with pytest.raises(InputError, match="polylingual"):
        load(write_state(tmp_path, "#doc lang pos typeindex type topic\n0 0 0 0 a 1\n"))
