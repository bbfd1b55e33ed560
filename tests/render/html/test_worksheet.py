"""The HTML worksheet, in Chromium and in print."""

import json
import re
import subprocess

import pytest

from lda_trace import check, trace
from tests.support import FIXTURES, SLIDES, make_hostile_problem, require_programs

pytestmark = require_programs("chromium")
PIXELS_PER_MM = 96 / 25.4
TRACE_OPTIONS = {"random_start": True, "seed": 4, "draw": "sample", "token": ["A-B", "H"]}


def get_focused_input(page):
    """Return the name and the topic index (or None) of the input that has the focus."""
    return page.evaluate("[document.activeElement.name, document.activeElement.dataset.k]")


def type_answers(page, steps):
    """Fill in the worksheet by keyboard alone. Enter moves on, and skips the ungraded inputs."""
    page.keyboard.press("Tab")
    page.keyboard.type("A. Student\n")
    for step in steps:
        answers = vars(step) | {"beta_sum": [5] * 3}
        key, k = get_focused_input(page)
        while key != "new_topic":
            if answers.get(key):
                page.keyboard.type(f"{answers[key][int(k)]:.3g}".replace(".", ","))
            page.keyboard.press("Enter")
            key, k = get_focused_input(page)
        page.keyboard.type(f"{step.new_topic}\n")


def download_answers(page, directory):
    """Download the answers into `directory`, and return the path of the file."""
    with page.expect_download() as download:
        page.locator("#download").press("Enter")
    path = directory / download.value.suggested_filename
    download.value.save_as(path)
    return path


def test_typed_answers_are_downloaded_and_graded(open_page, tmp_path):
    page = open_page(trace(SLIDES, worksheet=True, **TRACE_OPTIONS))
    steps = trace(SLIDES, **TRACE_OPTIONS)
    type_answers(page, steps)
    page.reload()
    assert "3 of 3" in page.inner_text("#progress")
    path = download_answers(page, tmp_path / "answers")
    start, first_step, *_ = map(json.loads, path.read_text().splitlines())
    assert (path.name, start["seed"]) == ("answers-A-Student.jsonl", "4")
    assert first_step["topic_total"] == list(map(str, steps[0].topic_total))
    assert check(SLIDES, path).score == 3  # a student needs no options

    page.fill("[name=name]", "B")
    page.fill("#step-2 [name=word_topic] >> nth=1", "7")
    page.fill("#step-8 [name=new_topic]", "")
    download_answers(page, tmp_path / "answers")
    teacher_options = {key: TRACE_OPTIONS[key] for key in ("random_start", "draw", "token")}
    rows = check(SLIDES, tmp_path / "answers", same_draws=True, **teacher_options).rows
    assert [(row["seed"], row["score"], row["mistakes"]) for row in rows] == [
        (4, 3, []),
        (4, 1, ["miscount", "unanswered"]),
    ]


def test_answers_carry_into_later_steps(open_page):
    page = open_page(
        trace(SLIDES, topics=["farm", "food", "pets"], sweeps=2, token="A-B", worksheet=True)
    )
    page.fill("#step-1 [name=new_topic]", " Food")
    page.fill("#step-2 [name=new_topic]", "1")
    page.fill("#step-12 [name=new_topic]", "3")
    carried = [page.locator(f"#step-{n} .documents output").all_inner_texts() for n in (2, 12, 13)]
    assert carried == [["food"], ["food", "farm"], ["pets", "farm"]]
    assert "out of topic food" in " ".join(page.inner_text("#step-12 .story").split())
    word_lists = page.locator("#step-2 output.words").all_inner_texts()
    assert word_lists == ["pig hamburger iron", "dog [cat] hamburger pig iron", "cat dog iron"]
    page.fill("#step-1 [name=new_topic]", "fod")
    assert page.get_attribute("#step-1 [name=new_topic]", "aria-invalid") == "true"


def test_worksheets_store_their_answers_separately(open_page, tmp_path):
    def make_worksheet(seed):
        return trace(SLIDES, worksheet=True, random_start=True, seed=seed)

    page = open_page(make_worksheet(1))
    page.fill("[name=weights] >> nth=0", "1/24")
    for seed, expected_value in (2, ""), (1, "1/24"):
        make_worksheet(seed).export(tmp_path / "trace.html")
        page.reload()
        assert page.input_value("[name=weights] >> nth=0") == expected_value


@pytest.mark.parametrize("fixture", ["slides.yaml", "exam.yaml", "counts.yaml"])
def test_inputs_fit_a_phone(open_page, fixture):
    phone = {"viewport": {"width": 360, "height": 640}, "is_mobile": True, "has_touch": True}
    page = open_page(trace(FIXTURES / fixture, worksheet=True), **phone)
    boxes = page.eval_on_selector_all(
        "input", "inputs => inputs.map(input => input.getBoundingClientRect())"
    )
    assert all(box["right"] <= 360 and box["height"] >= 28 for box in boxes)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.tap("[name=new_topic] >> nth=0")
    page.keyboard.type("2")
    assert page.inner_text("#progress").endswith("Question 1 is incomplete.")


def test_user_text_is_escaped(open_page, tmp_path):
    page = open_page(trace(make_hostile_problem(), worksheet=True, token="A-B"))
    page.fill("[name=name]", '../"<b>')
    page.fill("[name=new_topic] >> nth=0", "1")
    assert "</script>" in page.inner_text("#step-2 .topics")
    assert check(make_hostile_problem(), download_answers(page, tmp_path)).out_of == 2


def count_matches_per_page(pdf, pattern):
    pages = subprocess.check_output(["pdftotext", pdf, "-"], encoding="utf-8").split("\f")
    return [len(re.findall(pattern, page)) for page in pages]


@require_programs("pdftotext")
@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_print_has_large_blanks_and_splits_no_step(open_page, tmp_path, paper):
    page = open_page(
        trace(SLIDES, worksheet=True), viewport={"width": round(186 * PIXELS_PER_MM), "height": 900}
    )
    page.pdf(path=tmp_path / "s.pdf", format=paper)
    start_counts, end_counts = (
        count_matches_per_page(tmp_path / "s.pdf", text) for text in ("Sampling", "New assignment")
    )
    assert start_counts == end_counts and sum(start_counts) == 11
    page.emulate_media(media="print")
    boxes = page.eval_on_selector_all(
        "input, output", "inputs => inputs.map(input => input.getBoundingClientRect())"
    )
    assert all(
        box["width"] >= 14.9 * PIXELS_PER_MM and box["height"] >= 7.9 * PIXELS_PER_MM
        for box in boxes
    )
    assert page.evaluate("document.documentElement.scrollWidth") <= round(186 * PIXELS_PER_MM)
