"""The block rendering that the article and the Beamer slides share."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import ClassVar

from lda_trace.render.tex.inline import InlineRenderer
from lda_trace.report import page
from lda_trace.report.inline import Inline

ROW_END = "\\\\\n"


class BlockRenderer(ABC):
    """Renders blocks as TeX. Each TeX format has a subclass, which supplies its own appearance.

    Attributes:
        inline: The renderer for the text inside blocks.
        hanging_indent: The indent of the continuation lines of a word list, as a TeX length.
        token_separator: The TeX between the tokens of a document.
        prose_column: The `tabular` column type for the text of a prose table.
    """

    inline: ClassVar[InlineRenderer]
    hanging_indent: ClassVar[str]
    token_separator: ClassVar[str]
    prose_column: ClassVar[str]

    def render_block(self, block: page.Block) -> str:
        """Return TeX for a block of any type."""
        match block:
            case page.Paragraph(content, style):
                return self.format_paragraph(self.inline.render(content), style)
            case page.Columns(panels):
                return self.render_panels(panels)
            case page.Formula():
                formula = self.inline.math.render_formula(block)
                return self.center_formula(rf"$\displaystyle {formula}$")
            case page.Calculation():
                return self.render_calculation(block)
            case page.ProbabilityBar():
                return self.render_probability_bar(block)
            case page.Table():
                return self.render_table(block)
            case page.Plot():
                return self.render_plot(block)

    def render_word_lists(self, content: page.DocumentLists | page.TopicLists) -> str:
        """Return one paragraph with a hanging indent for each document or topic."""
        if isinstance(content, page.DocumentLists):
            lines = map(self._render_document, content.lists)
        else:
            lines = map(self._render_topic, content.lists)
        return "\n".join(rf"\hangindent{self.hanging_indent} {line}\par" for line in lines)

    def _render_document(self, document: page.WordList) -> str:
        parts = [
            self.inline.render(document.prefix),
            *map(self.render_token, document.entries),
            self.inline.render(document.suffix),
        ]
        tokens = self.token_separator.join(filter(None, parts))
        return self.label_document(self.inline.render(document.name), tokens)

    def _render_topic(self, topic: page.WordList) -> str:
        label = self.format_topic_label(self.inline.render(topic.name), topic.color_index)
        words = map(self.render_topic_word, topic.entries)
        return " ".join([label, *words]) + self.render_topic_suffix(topic.suffix)

    def get_column_types(self, table: page.Table) -> list[str]:
        """Return the `tabular` column type of each column of `table`, such as ["l", "r", "r"]."""
        number_column = "l" if table.kind == page.TableKind.COUNTS else "r"
        last_column = self.prose_column if table.kind == page.TableKind.PROSE else number_column
        return ["l", *[number_column] * (len(table.headings) - 2), last_column]

    @abstractmethod
    def format_paragraph(self, tex: str, style: page.ParagraphStyle) -> str:
        """Return `tex` in the font for `style`."""

    @abstractmethod
    def center_formula(self, tex: str) -> str:
        """Return `tex` centered on a line of its own."""

    @abstractmethod
    def render_panels(self, panels: Sequence[page.Panel]) -> str:
        """Return `panels` with their titles, side by side where they fit."""

    @abstractmethod
    def render_token(self, entry: page.WordEntry) -> str:
        """Return a word of a document with its topic, as one unbreakable box."""

    @abstractmethod
    def label_document(self, name: str, tokens: str) -> str:
        """Return the line of a document, given the TeX for its name and for its tokens."""

    @abstractmethod
    def format_topic_label(self, name: str, color_index: int | None) -> str:
        """Return the label that starts a topic's line, given the TeX for its name."""

    @abstractmethod
    def render_topic_word(self, entry: page.WordEntry) -> str:
        """Return a word of a topic with its count, as one unbreakable box."""

    @abstractmethod
    def render_topic_suffix(self, suffix: Inline) -> str:
        """Return the text after the words of a topic, with a leading space."""

    @abstractmethod
    def render_calculation(self, calculation: page.Calculation) -> str:
        """Return each topic's formula, factors, weight and probability."""

    @abstractmethod
    def render_probability_bar(self, bar: page.ProbabilityBar) -> str:
        """Return a drawing of the topics' intervals from 0 to 1, with a marker at u."""

    @abstractmethod
    def render_table(self, table: page.Table) -> str:
        """Return `table`, split or scaled to fit the page."""

    @abstractmethod
    def render_plot(self, plot: page.Plot) -> str:
        """Return a drawing of `plot` with its axes and labels."""


def format_tabular(column_types: str, body: str) -> str:
    """Return a top-aligned `tabular` environment with no padding at its sides."""
    return rf"\begin{{tabular}}[t]{{@{{}}{column_types}@{{}}}}{body}\end{{tabular}}"


def join_rows(rows: Iterable[Iterable[str]]) -> str:
    """Return the body of a `tabular`, without a row end after the last row."""
    return ROW_END.join(" & ".join(row) for row in rows)
