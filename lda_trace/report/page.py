"""The block elements of the page model, which every renderer lays out in its own format.

    Report
      Section                  one slide, such as one step
        Paragraph
        Columns                panels side by side
          Panel                a title above a Table, DocumentLists or TopicLists
            WordList           one document or one topic
              WordEntry        one word
        Formula                a subject and two Ratios
        Calculation            the weights of a step
          CalculationRow       one topic's Formula, weight and probability
        ProbabilityBar         the draw
          BarSegment           one topic's interval
        Table
        Plot

The text inside a block is an `Inline`; `inline.py` defines it, and explains `color_index`. A
frame index is the frame of an animated step in which an element appears (see `animation.py`).
It is 0 in a section that is not animated. The examples show how a terminal displays each block.
"""

from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from itertools import groupby
from math import ceil
from typing import NamedTuple

from lda_trace.report.inline import Inline, Name, Symbol


class ParagraphStyle(StrEnum):
    """The role of a paragraph."""

    PLAIN = "plain"
    NOTE = "note"  # a secondary remark
    RESULT = "result"  # a conclusion or an instruction, which is emphasized
    HINT = "tip"  # advice on command-line options, only for the user at the terminal


class Paragraph(NamedTuple):
    """A paragraph of text, which a renderer wraps to its width."""

    content: Inline
    style: ParagraphStyle = ParagraphStyle.PLAIN


# The state of the sampler


class WordEntry(NamedTuple):
    """One word of a `WordList`: "cat" above "z_B=2" in a document, or "goal×30" in a topic.

    Attributes:
        word: The word.
        tag: In a document, the token's topic. In a topic, the word's count ("×30"), or "" if
            the entry is a single token.
        color_index: The color of the token's topic.
        assignment_symbol: In a document, the token's symbol (z_B), if it is shown.
        is_current: Whether this is the token that is being sampled.
    """

    word: Inline
    tag: Inline
    color_index: int | None
    assignment_symbol: Symbol | None = None
    is_current: bool = False

    @property
    def named_tag(self) -> Inline:
        """The tag after the assignment symbol ("z_B=2"), or alone if there is no symbol."""
        return (self.assignment_symbol, "=", self.tag) if self.assignment_symbol else self.tag


class WordList(NamedTuple):
    """The words of one document or one topic.

    Attributes:
        name: Its heading, such as "Doc 1" or "Topic 2".
        entries: Its words.
        color_index: The color of the topic, or None for a document.
        is_current: Whether this is the document of the token that is being sampled.
        prefix: Text before the entries: "…" if earlier words are omitted.
        suffix: Text after the entries, such as "…", "(empty)" or "… in all: 55".
    """

    name: Inline
    entries: list[WordEntry]
    color_index: int | None = None
    is_current: bool = False
    prefix: str = ""
    suffix: Inline = ""


class DocumentLists(NamedTuple):
    """Documents, with the topic of each token.

    Example:
        Doc 1  [dog]  cat    cat    pig
               z_A=1  z_B=2  z_C=3  z_D=1
    """

    lists: list[WordList]


class TopicLists(NamedTuple):
    """Topics, with the words that are assigned to each.

    Example:
        Topic 1  pig hamburger [dog] iron
        Topic 2  pig hamburger iron cat
    """

    lists: list[WordList]


class TableKind(StrEnum):
    """What a table holds after its first column, which determines the alignment."""

    NUMBERS = "numbers"
    PROSE = "prose"  # numbers, except for the last column, which holds text
    COUNTS = "counts"  # counts, which grow to the right when they change: 30→29


class Table(NamedTuple):
    """A table whose first column holds the label of each row.

    Example:
                  1      2   3
        [goal]    30→29  4   2
        market    1      25  6

    Attributes:
        headings: One heading for each column, including the first.
        rows: The cells of each row. Every row is as long as `headings`.
        kind: What the cells hold.
    """

    headings: Sequence[Inline]
    rows: Sequence[Sequence[Inline]]
    kind: TableKind = TableKind.NUMBERS

    def split_rows(self, max_rows: int) -> list[Table]:
        """Split the table into tables of similar length, of at most `max_rows` rows each."""
        table_count = ceil(len(self.rows) / max_rows)
        rows_per_table = ceil(len(self.rows) / table_count)
        return [
            self._replace(rows=self.rows[start : start + rows_per_table])
            for start in range(0, len(self.rows), rows_per_table)
        ]


class Panel(NamedTuple):
    """Word lists or a table, with a title above, such as "Topics", and an optional note."""

    title: Inline
    content: DocumentLists | TopicLists | Table
    note: Inline = ""


class Columns(NamedTuple):
    """Panels side by side. A renderer stacks those that do not fit its width."""

    panels: Sequence[Panel]


# The calculation of a step


class Ratio(NamedTuple):
    """One factor of a weight: (n + prior) / (total + prior_total).

    Attributes:
        n: The count in the numerator, n_dk or n_kw.
        prior: The prior in the numerator, α_k or β.
        total: The count in the denominator, n_d or n_k. If it is "", the denominator is
            `prior_total` alone.
        prior_total: The sum of the priors, Σα or Vβ. If it is "" too, there is no denominator.
    """

    n: Inline
    prior: Inline
    total: Inline = ""
    prior_total: Inline = ""

    @property
    def numerator(self) -> Inline:
        return self.n, " + ", self.prior

    @property
    def denominator(self) -> Inline:
        """The denominator, or "" if there is none."""
        return (self.total, " + ", self.prior_total) if self.total else self.prior_total


class Formula(NamedTuple):
    """The sampling equation, in symbols or with numbers: subject ∝ first × second.

    Example:
                     ⎛1 + 1.000⎞   ⎛0 + 1.000⎞
        p(z_A = 1) ∝ ⎜─────────⎟ × ⎜─────────⎟
                     ⎝3 + 3.000⎠   ⎝3 + 5.000⎠

    Attributes:
        subject: The left-hand side, p(z_A = 1).
        first: The document factor, or the word factor if the notation writes that first.
        second: The other factor.
    """

    subject: Inline
    first: Ratio
    second: Ratio


class CalculationRow(NamedTuple):
    """The weight of one topic, or the total weight of the topics that have no row of their own.

    Example:
        p(z_A = 1) ∝ (…) × (…) = 0.333 × 0.125 = 0.042   0.257 ██▍

    Attributes:
        label: The topic's number or name, or a text such as "14 other topics".
        color_index: The topic's color.
        frame_index: The frame in which the row appears.
        formula: The equation with this topic's counts, or None in the row of the other topics.
        factors: The values of the formula's two ratios (0.333 and 0.125), or two empty strings.
        weight: The product of the factors (0.042).
        probability: The weight divided by the sum of all weights (0.257).
        bar_fraction: The length of the row's bar, from 0 to 1.
    """

    label: Name
    color_index: int | None
    frame_index: int
    formula: Formula | None
    factors: tuple[Inline, Inline]
    weight: Inline
    probability: Inline
    bar_fraction: float = 0

    @property
    def product(self) -> Inline:
        """The factors as a product: "= 0.333 × 0.125"."""
        return "= ", self.factors[0], " × ", self.factors[1]


class Calculation(NamedTuple):
    """The weights and probabilities of a step, with one row for each displayed topic.

    A renderer without the width for a formula in every row shows `shared_formula` once, above a
    table of the terms that differ between the topics.

    Attributes:
        headings: The headings of the two factors, the weight and the probability.
        rows: The rows, in the order of the topics.
        probability_frame: The frame in which all probabilities appear. It follows the frames of
            the rows, because a probability depends on every weight.
        shared_formula: The formula with a number for each term that is the same in all rows,
            and a symbol for each other term.
        topic_letter: The notation's letter for a topic (k), the heading of the row labels.
        total: The sum of all weights.
    """

    headings: tuple[Inline, Inline, Inline, Inline]
    rows: list[CalculationRow]
    probability_frame: int
    shared_formula: Formula
    topic_letter: Inline
    total: Inline


class BarSegment(NamedTuple):
    """The interval of one topic in a `ProbabilityBar`, or of adjacent topics that have no row.

    Attributes:
        name: The topic's number or name, or "" for topics that have no row.
        color_index: The topic's color, or None for topics that have no row.
        start: The cumulative probability before this segment.
        stop: The cumulative probability including this segment.
        is_drawn: Whether this is the interval of the new topic.
    """

    name: Name
    color_index: int | None
    start: float
    stop: float
    is_drawn: bool


class ProbabilityBar(NamedTuple):
    """The interval from 0 to 1, divided among the topics, with a marker at the uniform u.

    Schematically:
        |--- 1 ---|-- 2 --|======= 3 =======|
                                ▲ u = 0.640

    Attributes:
        segments: The intervals, from left to right.
        u: The position of the marker, from 0 to 1.
        label: The text at the marker.
        frame_index: The frame in which the bar appears.
    """

    segments: list[BarSegment]
    u: float
    label: str
    frame_index: int


class Plot(NamedTuple):
    """A plot of one series, such as log p(w, z) after each sweep.

    Attributes:
        xs: The x coordinate of each point.
        ys: The y coordinate of each point.
        x_label: The name of the x axis.
        x_tick_labels: The labels of the minimum and the maximum of `xs`.
        y_tick_labels: The labels of the minimum and the maximum of `ys`.
    """

    xs: Sequence[float]
    ys: Sequence[float]
    x_label: str
    x_tick_labels: tuple[str, str]
    y_tick_labels: tuple[str, str]

    @property
    def points(self) -> list[tuple[float, float]]:
        """The (x, y) pairs, with each axis scaled to the range from 0 to 1."""
        return list(zip(_scale_to_unit_range(self.xs), _scale_to_unit_range(self.ys), strict=True))


def _scale_to_unit_range(values: Sequence[float]) -> list[float]:
    """Map the minimum to 0 and the maximum to 1, or all to 0.5 if they differ only by rounding."""
    minimum = min(values)
    span = max(values) - minimum
    if span <= 1e-12 * abs(minimum):
        return [0.5] * len(values)
    return [(value - minimum) / span for value in values]


# Sections and reports

type Block = Paragraph | Columns | Formula | Calculation | ProbabilityBar | Table | Plot


class Section(NamedTuple):
    """A titled part of a report, which is one slide in step mode and in a deck.

    Example:
        ── Sampling Token A ───────────── sweep 1, step 1 of 11 ──

    Attributes:
        title: The title, "Sampling Token A".
        blocks: The main content.
        outcome: The concluding blocks, such as the draw, which are laid out close together.
        subtitle: The text beside the title, "sweep 1, step 1 of 11".
        step_number: The number of the step in the chain, from 1, or None if this is no step.
        last_frame: The index of the last frame, which is 0 if the section is not animated.
        token_label: In a worksheet, the label of the token that the question is about.
    """

    title: str
    blocks: Sequence[Block]
    outcome: Sequence[Block] = ()
    subtitle: str = ""
    step_number: int | None = None
    last_frame: int = 0
    token_label: str = ""

    @property
    def block_groups(self) -> list[list[Block]]:
        """All blocks, in alternating groups of `Columns` and of other blocks.

        A wide page can show two groups side by side: the state, and the calculation.
        """
        all_blocks = (*self.blocks, *self.outcome)
        groups = groupby(all_blocks, key=lambda block: isinstance(block, Columns))
        return [list(group) for _, group in groups]


class WorksheetForm(NamedTuple):
    """The data that an HTML worksheet needs to accept answers and to save them.

    Attributes:
        start_record: The first record of the answer file, which describes the worksheet.
        topics: For each topic, the texts that identify it: its number and its label.
    """

    start_record: Mapping[str, object]
    topics: Sequence[Sequence[str]]


class Report(NamedTuple):
    """A whole document, ready for a renderer.

    Attributes:
        title: The title of the document.
        sections: The sections. This may be a generator that runs the chain, so iterate it once.
        step_count: The number of steps, known in advance for formats that have a size limit.
        author: The author of the document, or "".
        worksheet_form: The form data if this is a worksheet.
    """

    title: str
    sections: Iterable[Section]
    step_count: int = 1
    author: str = ""
    worksheet_form: WorksheetForm | None = None

    def remove_hints(self) -> Report:
        """Return a copy without the HINT paragraphs, for readers who did not run the command."""
        return self._replace(sections=map(_remove_section_hints, self.sections))


def _remove_section_hints(section: Section) -> Section:
    return section._replace(blocks=[block for block in section.blocks if not _is_hint(block)])


def _is_hint(block: Block) -> bool:
    return isinstance(block, Paragraph) and block.style == ParagraphStyle.HINT
