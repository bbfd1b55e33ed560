"""Reading documents from CSV and TSV tables."""

import csv
import json
from io import StringIO

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lda_trace import InputError, Notice, trace
from tests.readers.samples import (
    NEWS_TSV,
    R_TSV,
    SURVEY_CSV,
)

SURVEY_DOCUMENTS = [
    ["buses", "run", "late", "and", "fares", "rise"],
    ["note", "parks", "need", "benches"],
]
ignore_warnings = pytest.mark.filterwarnings("ignore::lda_trace.Notice")


@pytest.mark.parametrize(
    "text",
    [
        SURVEY_CSV,
        SURVEY_CSV.replace("late,", "late@").replace(",", ";").replace("@", ","),
        "\ufeffsep=,\r\n" + SURVEY_CSV.replace("\n", "\r\n"),
        "Answer,,\nSpring survey,,\n,,\n" + SURVEY_CSV.replace("\n2,", "\n\n,,\n2,") + ",,\n",
        "Survey of 2024; spring, by post\n" + SURVEY_CSV.replace("answer", " ANSWER "),
        SURVEY_CSV.replace("answer\n", "answer,\n").replace(",0,", ", 0, ").encode("utf-16"),
    ],
    ids=["clean", "semicolons", "windows", "title and empty rows", "bare title", "spaced"],
)
def test_csv_variants_give_same_documents_and_names(load_file, text):
    problem = load_file("s.csv", text, text_column="Answer", name_column="ID")
    assert (problem.documents, problem.corpus.document_names) == (SURVEY_DOCUMENTS, ("1", "2"))


@given(
    texts=st.lists(st.text('ab ,;"\n\t', max_size=12), min_size=1, max_size=4),
    separator=st.sampled_from(",;"),
)
def test_csv_cell_may_contain_separators_quotes_and_newlines(load_file, texts, separator):
    rows = [(f"d{index}", f"x {text}") for index, text in enumerate(texts)]
    file = StringIO()
    csv.writer(file, delimiter=separator).writerows([("name", "text"), *rows])
    expected = [text.translate(str.maketrans(',;"', "   ")).split() for _, text in rows]
    assert load_file("s.csv", file.getvalue(), text_column="text").documents == expected


@ignore_warnings
def test_tsv_columns_are_selected_by_number_and_quotes_are_literal(load_file):
    problem = load_file("s.tsv", "Harbour news\n" + NEWS_TSV, text_column=3, name_column=1)
    assert problem.documents[1] == ["nets", "dry", "in"]
    assert problem.corpus.document_names[2] == "n-3"


@ignore_warnings
def test_first_row_with_blank_last_cell_is_not_skipped_as_title(load_file):
    problem = load_file("s.csv", "no label here,\nboats,sea\n", text_column=1)
    assert problem.corpus.document_count == 2


@pytest.mark.parametrize(
    "text", ["text\na; b\nc; d\n", "text\na, b\nc, d\n", "text,\na b,x\nc d,y\n"]
)
def test_separator_is_detected_from_header_with_one_heading(load_file, text):
    assert load_file("s.csv", text, text_column="text").documents == [["a", "b"], ["c", "d"]]


def test_header_read_as_document_is_reported(load_file):
    with pytest.warns(Notice, match='"answer" is a heading'):
        load_file("s.csv", SURVEY_CSV, text_column=3)


@ignore_warnings
def test_tsv_with_r_row_names_is_aligned_with_header(load_file):
    problem = load_file("r.tsv", R_TSV, text_column="text", name_column="id")
    assert problem.documents == [["a", "b"], [], ["c"]]
    assert problem.corpus.document_names[0] == "r1"


def test_column_number_beyond_table_width_is_rejected(load_file):
    with pytest.raises(InputError, match='no column "3"'):
        load_file("s.csv", "a,b\n3,c\n4,d\n", text_column=3)


def test_only_spaces_after_quoted_cell_are_dropped(load_file):
    text = 'name,text\n"the ""A"" , B" ,"dog cat" \n"" ,pig\n'
    problem = load_file("t.csv", text, text_column="text", name_column="name")
    start_record = json.loads(trace(problem).render("json").splitlines()[0])
    assert start_record["names"][0] == 'the "A" , B'
    assert start_record["documents"] == [["dog", "cat"], ["pig"]]


@pytest.mark.parametrize(
    ("name", "content", "options", "expected_message"),
    [
        ("s.csv", SURVEY_CSV, {}, '--text-column.*"id", "group" and "answer"'),
        ("s.csv", SURVEY_CSV, {"text_column": "text"}, 'no column "text".*"answer"'),
        ("s.csv", "a,text\n1,one, two\n", {"text_column": "text"}, "line 2: .* 3 cells"),
        ("s.csv", 'a,text\n1,ok\n2,"open\n3,x\n', {"text_column": "text"}, "line 3: A quote"),
        ("s.csv", "red\ngreen\nwell, blue\n", {"text_column": 1}, "line 3: .* dropped"),
        ("s.csv", "red\ngreen\nwell,blue\n", {"text_column": 1}, "line 3: .* 2 cells"),
        ("s.csv", "text,Text\na,b\n", {"text_column": "text"}, "Two columns"),
        ("s.tsv", '"one\ntwo"\tx\nthree\ty\n', {"text_column": 1}, "line 1: .* --read-as csv"),
    ],
)
def test_invalid_table_is_rejected(load_file, name, content, options, expected_message):
    with pytest.raises(InputError, match=expected_message):
        load_file(name, content, **options)


@pytest.mark.parametrize(
    ("text", "column"),
    [
        ("Buses run late, and fares rise\nParks, please\n", 1),
        ("Buses run late; fares rise\nParks; please\n", 1),
        ("Hello\nBuses, trains\nParks, please\n", 1),
        ("1,Buses run late, and fares rise\n2,Parks, please\n", 2),
    ],
)
def test_sentence_split_by_separator_is_rejected(load_file, text, column):
    with pytest.raises(InputError, match=r"line \d: .* would be dropped"):
        load_file("table.csv", text, text_column=column)


@pytest.mark.parametrize(
    ("text", "column"), [('"a, b", x\n"c", y\n', 1), ("1, a b, x\n2, c, y\n", 2), ("a b,x\nc,y", 1)]
)
def test_unread_columns_are_reported(load_file, text, column):
    with pytest.warns(Notice, match='such as "x", are not read'):
        assert load_file("table.csv", text, text_column=column).documents == [["a", "b"], ["c"]]


@pytest.mark.parametrize("heading", ["text", "Your answer in full"])
def test_possible_heading_is_reported(load_file, heading):
    with pytest.warns(Notice, match=f'line 1. If "{heading}" is a heading'):
        load_file("table.csv", f"id,{heading}\n1,good\n2,bad\n", text_column=2)


@pytest.mark.parametrize("cell", ["", "NA", "#N/A", "NULL", "nan", " NaN ", "#VALUE!", "\\N"])
def test_missing_value_is_an_empty_document(load_file, cell):
    with pytest.warns(Notice, match="missing on line 3"):
        problem = load_file("table.csv", f"id,text\n1,null set\n2,{cell}\n", text_column="text")
    assert problem.documents == [["null", "set"], []]


@pytest.mark.parametrize("header", ["id,text,score", "text,id,score"])
def test_total_row_is_reported(load_file, header):
    with pytest.warns(Notice, match="(?i)line 3.*total"):
        load_file("table.csv", f"{header}\na,b,4\nTotal,,4\n", text_column="text")


def test_repeated_header_is_ignored(load_file):
    problem = load_file("table.csv", "id,text\n1,a\nid,text\n2,b\n", text_column="text")
    assert problem.documents == [["a"], ["b"]]


@pytest.mark.parametrize("cell", ['"O""Neil"', r'"O\"Neil"', 'O"Neil'])
def test_tsv_name_is_unquoted(load_file, cell):
    text = f"name\ttext\n{cell}\ta\n"
    problem = load_file("table.tsv", text, text_column="text", name_column="name")
    assert problem.corpus.document_names == ('O"Neil',)
