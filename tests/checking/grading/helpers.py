"""Problems and helper functions that the grading tests share."""

import csv
import html
import json
import re
from io import StringIO

from lda_trace import check, load, trace
from tests.support import DATA, FIXTURES, SLIDES

COUNTS_PATH = FIXTURES / "counts.yaml"
EXAM_PATH = FIXTURES / "exam.yaml"
RIVER_PATH = FIXTURES / "river.yaml"
VARIANTS_PATH = DATA / "variants.yaml"

EXAM = load(EXAM_PATH)
# Token A has the weights 0.075 and 0.081, and the probabilities 0.481 and 0.519.
RIVER = load(RIVER_PATH)
# Token D has the weights 0.0033 and 0.0050, and the probabilities 0.399 and 0.601.
LARGE_TABLES = EXAM.replace(
    doc_topic_counts=[[14, 5]], word_topic_counts={"race": [9, 27]}, topic_totals=[1950, 1450]
)


def make_correct_answers(**options):
    """Return a correct record for each step of the slides problem that `options` select."""
    steps = trace(SLIDES, **options)
    return [{"weights": step.weights, "new_topic": step.new_topic} for step in steps]


def grade_river(**fields):
    """Grade `fields`, with the correct new topic, as the answer for token A of `RIVER`."""
    return check(RIVER, [fields | {"new_topic": 2}], token="A")


def write_answer(directory, fields):
    """Write a file with one record, whose `fields` are YAML text, and return its path."""
    path = directory / "answer.yaml"
    path.write_text(f"- {{{fields}}}\n", "utf-8")
    return path


def write_download(path, problem=RIVER_PATH, name="", **options):
    """Write correct answers after the start record of the web worksheet for `options`."""
    page = trace(problem, worksheet=True, **options).render("html")
    start = json.loads(html.unescape(re.search(r'data-start="(.*?)"', page)[1]))
    records = [start | {"name": name}]
    for step in trace(problem, **options):
        records.append({"token": step.token, "weights": step.weights, "new_topic": step.new_topic})
    path.write_text("\n".join(map(json.dumps, records)))
    return path


def parse_csv(text):
    return list(csv.DictReader(StringIO(text.removeprefix("\ufeff"))))
