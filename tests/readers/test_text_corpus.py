"""Reading a corpus from a text file or a directory, and dropping words from it."""

import gzip
import json

import pytest

from lda_trace import InputError, load, trace, why


@pytest.fixture
def load_text(load_file):
    """Return a function that writes a text file in a given encoding and loads it."""

    def write_and_load(text, encoding="utf-8", **options):
        return load_file("t.txt", text.encode(encoding), **options)

    return write_and_load


def write_files(directory, text_by_name):
    for name, text in text_by_name.items():
        path = directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


@pytest.mark.parametrize(
    ("text", "expected_words"),
    [
        ("हिन्दी किताब λόγος Café cafe\u0301", "हिन्दी किताब λόγος café café"),
        ("Don’t, don't! 'Quoted' well-known", "don't don't quoted well known"),
        ("3.14 or 1,000. End.Start", "3.14 or 1,000 end start"),
        ("\x1b[32mgreen\x1b[0m tea\n\n \n", "green tea"),
        ("hy\xadphen a\xa0b \x1b c\x0cd ❤️", "hyphen a b c d"),
    ],
)
def test_text_in_any_script_is_tokenized(load_text, text, expected_words):
    assert load_text(text).documents == [expected_words.split()]


def test_only_inner_underscores_are_kept(load_text):
    assert load_text("_very_ snake_case __x").documents == [["very", "snake_case", "x"]]


def test_long_document_loses_no_word_at_chunk_boundaries(load_text):
    problem = load_text("seam words " * 250_000)
    assert problem.vocabulary == ("seam", "words")
    assert len(problem.corpus) == 500_000


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r", "  \n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
def test_blank_line_is_an_empty_document(load_text, newline, encoding):
    assert load_text(f"a b{newline}{newline}A c{newline}", encoding).documents == [
        ["a", "b"],
        [],
        ["a", "c"],
    ]


@pytest.mark.parametrize(("text", "encoding"), [("tea\ncafé", "cp1252"), ("кот дом", "utf-16-le")])
def test_undetectable_encoding_is_rejected(load_text, text, encoding):
    with pytest.raises(InputError, match=r"t\.txt, line \d: This is not UTF-8"):
        load_text(text, encoding)


@pytest.mark.parametrize("make_iterable", [list, set, iter])
def test_stop_words_may_be_any_iterable(load_text, make_iterable):
    assert load_text("The a don’t b", stopwords=make_iterable(["THE", "don't"])).documents == [
        ["a", "b"]
    ]


def test_stop_words_are_excluded_from_counts(load_text, working_directory):
    (working_directory / "stop.txt").write_bytes("\ufeffThe \r\n\r\n# not a\r\n".encode())
    problem = load_text("the a b\nthe", stopwords="stop.txt", alpha=1, assignments=[[1, 1], []])
    assert problem.documents == [["a", "b"], []]
    assert trace(problem, sweeps=0).end().theta[0] == [0.75, 0.25]
    assert "Dropped 1 word (2 tokens) as stop words." in trace(problem).render()


def test_drop_top_and_min_count_drop_words(load_text):
    problem = load_text("a a a a b b b c c d", drop_top=1, min_count=2)
    assert problem.documents == [list("bbbcc")]
    assert problem.vocabulary == ("b", "c")
    with pytest.raises(InputError, match="No word is left"):
        load_text("a b", drop_top=2)


def test_directory_has_one_document_per_txt_file_in_name_order(working_directory, get_cli_error):
    text_by_name = {"b.TXT": "x\ny", "a.txt": "w", "c.txt": "", "d.md": "no", "._a.txt": "no"}
    write_files(working_directory / "texts", text_by_name)
    assert load("texts", topics=2).documents == [["w"], ["x", "y"], []]
    assert "input directory" in get_cli_error("run texts --topics 2 -o texts/trace.txt")
    assert "--topics" in get_cli_error("run texts")
    (working_directory / "texts" / "e.txt").write_bytes(b"\xff")
    assert "e.txt, line 1: This is not UTF-8" in get_cli_error("run texts --topics 2")


def test_nested_file_names_appear_in_all_formats_and_saved_states(
    run_cli, get_cli_error, working_directory
):
    text_by_name = {
        "10.txt": "a b",
        "2.txt": "b the",
        "sea/my boat.txt": "c a",
        "stop.txt": "the",
        ".git/x.txt": "x",
    }
    write_files(working_directory / "in", text_by_name)
    command = "run in --topics 2 --stopwords in/stop.txt"
    expected_names = ["10.txt", "2.txt", "sea/my boat.txt"]

    start_record = json.loads(run_cli(f"{command} --format json").stdout.splitlines()[0])
    assert start_record["names"] == expected_names
    for output_format in "terminal", "markdown", "html", "beamer", "latex":
        assert "boat.txt" in run_cli(f"{command} --format {output_format}").stdout
    assert "input directory" in get_cli_error(f"{command} -o in/sea/t.md")

    run_cli(f"{command} --save s.gz")
    run_cli("run s.gz --save again.gz")
    run_cli("run again.gz --save s.yaml")
    for saved_path in "s.gz", "s.yaml":
        assert list(load(saved_path).corpus.document_names) == expected_names
        assert [token.word for token in why(saved_path, doc="sea/my boat.txt")] == ["c", "a"]
    token_lines = gzip.decompress((working_directory / "s.gz").read_bytes()).splitlines()[3:]
    assert {len(line.split(b" ")) for line in token_lines} == {6}
    assert 'Did you mean "2.txt"' in get_cli_error("run s.yaml --doc 2.tx")
