"""Normalization, stop lists, elision, and the lookup of words."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lda_trace import InputError, Notice, load, trace
from lda_trace.readers import tokenizer
from lda_trace.readers.tokenizer import (
    TEXT_SEPARATORS,
    VocabularyMatcher,
    _build_class_table,
    check_estimated_token_count,
    tokenize_text,
)

pytestmark = pytest.mark.filterwarnings("ignore:The other documents' topics are random")


@pytest.fixture
def load_text(tmp_path):
    def write_and_load(text, stop_list=""):
        (tmp_path / "corpus.txt").write_text(text, "utf-8")
        (tmp_path / "stop.txt").write_text(stop_list, "utf-8")
        return load(tmp_path / "corpus.txt", topics=2, stopwords=tmp_path / "stop.txt")

    return write_and_load


def get_new_words(problem, text):
    return [step.word for step in trace(problem, new=text)]


@pytest.mark.parametrize(
    "stop_list",
    [
        "the   | an article\nof    | as in harbour of refuge\n| ship\n",
        " | ship\nthe of| harbour\n",
        "the|of\n",
        "the # ship\nof\n",
    ],
)
def test_stop_list_comments_are_ignored(load_text, stop_list):
    problem = load_text("the ship left the harbour of refuge", stop_list)
    assert problem.documents == [["ship", "left", "harbour", "refuge"]]


@pytest.mark.parametrize(
    ("text", "stop_list", "expected"),
    [
        ("L'usine une usine d’usine", "l d une", "usine usine usine"),
        ("l'usine d'usine", "l'", "usine d'usine"),
        ("qu'il l'homme d'été qu'aujourd'hui", "qu il l d", "homme été aujourd'hui"),
        ("aujourd'hui dell'arte", "aujourd aujourd'hui dell", "arte"),
        (
            "don't it's o'clock O'Hara we'll",
            "don t it s o we ll",
            "don't it's o'clock o'hara we'll",
        ),
        ("İnsan insan İçin için", "için", "insan insan"),
        ("ﬁnance finance ｆｉｎａｎｃｅ ﬁrst", "first", "finance finance finance"),
        ("1½ nº x² Java™", "", "1 ½ nº x ² java"),
    ],
)
def test_words_are_normalized_and_elisions_removed(load_text, text, stop_list, expected):
    problem = load_text(text, stop_list)
    assert problem.documents == [expected.split()]
    assert problem.vocabulary == tuple(dict.fromkeys(expected.split()))


def test_elisions_are_reported(load_text):
    page = " ".join(trace(load_text("l'usine une d'usine", "l d une")).render().split())
    assert "elided stop word at the start of 2 tokens" in page


def test_new_text_is_tokenized_like_the_corpus(load_text):
    problem = load_text("l'usine d'acier insan finance ferme", "l")
    assert get_new_words(problem, "L’usine, İnsan ﬁnance") == ["usine", "insan", "finance"]
    with pytest.warns(Notice, match="d'usine"):  # "d" is not a stop word here
        assert get_new_words(problem, "d'usine d'acier") == ["d'acier"]


def test_word_filter_is_normalized_like_the_corpus(load_text):
    problem = load_text("l'usine insan finance ferme", "l")
    steps = trace(problem, word=["L’usine", "İnsan", "ﬁnance"])
    assert [step.word for step in steps] == ["usine", "insan", "finance"]


def test_state_from_release_0_2_0_keeps_its_words(tmp_path):
    words = ["i\N{COMBINING DOT ABOVE}nsan", "ﬁnance", "l'usine", "usine", "“quoted”"]
    path = tmp_path / "state.yaml"
    path.write_text(f'topics: 2\ndocuments:\n- "{" ".join(words)}"\n', "utf-8")
    problem = load(path)
    assert problem.documents == [words]
    assert get_new_words(problem, "İnsan Finance L'usine") == words[:3]


def test_matcher_prefers_exact_spelling_and_preserves_case():
    matcher = VocabularyMatcher({"ﬁn", "fin", "Dog"})
    matches = [matcher.find_word(word) for word in ("ﬁn", "FIN", "Dog", "dog")]
    assert matches == ["ﬁn", "fin", "Dog", None]


def test_long_text_without_spaces_splits_no_word():
    words = list(tokenize_text("don't,3.14;" * 300_000))
    assert words == ["don't", "3.14"] * 300_000


def test_estimated_token_count_is_a_lower_bound(monkeypatch):
    class_table = _build_class_table(TEXT_SEPARATORS)
    monkeypatch.setattr(tokenizer, "_build_class_table", lambda _: class_table)

    @given(st.lists(st.text("aя字1½ ,.，—'’_\xad\u0301\n", max_size=8), max_size=4))
    def check_chunks(chunks):
        monkeypatch.setattr(
            "lda_trace.limits.MAX_TOKENS", len(list(tokenize_text("".join(chunks))))
        )
        check_estimated_token_count(chunks, TEXT_SEPARATORS)

    check_chunks()
    monkeypatch.setattr("lda_trace.limits.MAX_TOKENS", 3)
    with pytest.raises(InputError, match=r"tokens is at least .*; the maximum is 3"):
        check_estimated_token_count(["a,b—", "字，я"], TEXT_SEPARATORS)
