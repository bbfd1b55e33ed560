"""Every reader gives the same result for any encoding, line ending and trailing whitespace."""

import gzip
import json
from typing import NamedTuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lda_trace import InputError, check, load, trace
from tests.readers.samples import LDAC_COUNTS
from tests.support import (
    DATA,
    FIXTURES,
    SLIDES,
)

pytestmark = pytest.mark.filterwarnings("ignore::lda_trace.Notice")
TEXT = "Café by the river\n\nthe river bank\n"
VOCABULARY = "kite\ncafé\nsoup\n"
STEPS = list(trace(SLIDES, draw="sample", sweeps=2))
HANDWRITTEN_ANSWERS = "".join(
    f"- weights: {list(step.weights)}\n  new_topic: {step.new_topic}\n" for step in STEPS[:3]
)


class FileStyle(NamedTuple):
    """The ways in which editors and operating systems differ when they save text."""

    encoding: str
    newline: str
    trailing_spaces: str
    final_newline_count: int

    def encode_text(self, text):
        lines = [line + self.trailing_spaces for line in text.splitlines()]
        styled_text = self.newline.join(lines) + self.newline * self.final_newline_count
        return styled_text.encode(self.encoding)


PLAIN_STYLE = FileStyle("utf-8", "\n", "", 1)
file_styles = st.builds(
    FileStyle,
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["", " ", "  "]),
    st.integers(0, 3),
)


def render_trace(path, **options):
    return trace(load(path, **options)).render("json")


def make_corpus_reader(**options):
    return lambda path: render_trace(path, topics=2, **options)


def render_check(path):
    return check(SLIDES, path, draw="sample").render("json")


def grade_parent_directory(path):
    return check(SLIDES, path.parent, draw="sample", sweeps=2).rows


# For each type of input: a file name, its text, and a function that reads it to a comparable value.
READER_CASES = {
    "problem": ("p.yaml", (FIXTURES / "exam.yaml").read_text("utf-8"), render_trace),
    "saved state": ("p.yaml", (DATA / "saved-by-0.1.0.yaml").read_text("utf-8"), render_trace),
    "text": ("t.txt", TEXT, make_corpus_reader()),
    "directory": ("in/t.txt", TEXT, lambda path: render_trace(path.parent, topics=2)),
    "stop words": (
        "s.txt",
        "the\nby\n",
        lambda path: render_trace("text.txt", topics=2, stopwords=path),
    ),
    "csv": (
        "t.csv",
        'id,text\n1,"a, b"\n2,café\n',
        make_corpus_reader(text_column="text", name_column="id"),
    ),
    "tsv": ("t.tsv", 'x\ta "b\ny\tcafé\n', make_corpus_reader(text_column=2, name_column=1)),
    "ldac": ("t.ldac", LDAC_COUNTS, make_corpus_reader(vocabulary=VOCABULARY.split())),
    "uci": (
        "docword.t.txt",
        "2\n3\n2\n1 1 3\n2 3 4\n",
        make_corpus_reader(vocabulary=VOCABULARY.split()),
    ),
    "vocabulary": (
        "v.txt",
        VOCABULARY,
        lambda path: render_trace("counts.ldac", topics=2, vocabulary=path),
    ),
    "mallet": (
        "state",
        gzip.decompress((DATA / "mallet" / "empty-document.gz").read_bytes()).decode(),
        render_trace,
    ),
    "answers by hand": ("a.yaml", HANDWRITTEN_ANSWERS, render_check),
    "answers in JSON": (
        "a.jsonl",
        "\n".join(json.dumps(vars(step)) for step in STEPS),
        render_check,
    ),
    "printed answers": (
        "a.txt",
        "\n".join(f"{step.weights} {step.new_topic}" for step in STEPS),
        render_check,
    ),
    "submissions": ("in/a.yaml", HANDWRITTEN_ANSWERS, grade_parent_directory),
}


@pytest.fixture(params=READER_CASES)
def reader_case(request, working_directory):
    """Return an input's text, and a function that writes bytes to its file and reads the file."""
    name, text, read_path = READER_CASES[request.param]
    (working_directory / "in").mkdir()
    (working_directory / "text.txt").write_text(TEXT, "utf-8")
    (working_directory / "counts.ldac").write_text(LDAC_COUNTS)

    def write_and_read(data):
        (working_directory / name).write_bytes(data)
        return read_path(working_directory / name)

    return text, write_and_read


def is_mallet_state(text):
    return text.startswith("#doc")


def test_file_style_does_not_change_result(reader_case):
    text, write_and_read = reader_case
    expected = write_and_read(PLAIN_STYLE.encode_text(text))

    @settings(max_examples=40)
    @given(file_styles)
    def check_style(style):
        if is_mallet_state(text) and style.encoding == "utf-16":  # MALLET could not read it either
            with pytest.raises(InputError, match=r"MALLET state\. Save the file as UTF-8"):
                write_and_read(style.encode_text(text))
        else:
            assert write_and_read(style.encode_text(text)) == expected

    check_style()


def test_legacy_encoding_is_rejected(reader_case):
    text, write_and_read = reader_case
    accented_text = text.replace(" NA ", " café ") if is_mallet_state(text) else f"{text}\n# café"
    try:
        # Grading a directory reports the error in the submission's row, instead of raising it.
        [row] = write_and_read(accented_text.encode("cp1252", "replace"))
        message = row["error"]
    except InputError as error:
        message = str(error)
    assert "Save the file as UTF-8" in message
