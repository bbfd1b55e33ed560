"""Render a report as a LaTeX article. A section needs no package, so it can be pasted elsewhere."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import override

from lda_trace.render.graphics import Axis, list_plot_labels
from lda_trace.render.layout import estimate_width, replace_corner_heading, split_wide_table
from lda_trace.render.tex.blocks import ROW_END, BlockRenderer, format_tabular, join_rows
from lda_trace.render.tex.escaping import escape_prose, render_preamble
from lda_trace.render.tex.inline import InlineRenderer
from lda_trace.report import page
from lda_trace.report.inline import Blank, Inline

_CLASS_SETUP = r"""\documentclass[a4paper]{article} % or letterpaper: the text fits both
\usepackage[total={180mm,245mm},centering]{geometry}
"""
# A section is set in a box, which no page break can split, unless it is taller than a page.
_SECTION_TEMPLATE = r"""
%% ---- %(comment)s
\par\addvspace{6mm}{\setbox0\vbox{\parindent0pt\parskip2mm\lineskip1.5mm\lineskiplimit1mm\raggedright
\hrule\kern1.5mm\textbf{\large %(title)s}\hfill %(subtitle)s\par
%(body)s
}\ifdim\ht0>\textheight\unvbox0\else\noindent\box0\par\fi}
"""
_ANSWER_BOX = r"\raisebox{-2.8mm}[5.8mm][3.4mm]{\frame{\rule{0pt}{8mm}\kern15mm}}"
_ANSWER_LINE = (
    r"\rule[-2mm]{0pt}{8mm}\leaders\hrule height-1.85mm depth2mm\hskip60mm plus1fill\kern0pt{}"
)
_HEADING_RULE = "\\hline\\noalign{\\kern1mm}\n"
_TABLE_SEPARATOR = "\\hskip2em\n"

_MAX_TABLE_ROWS = 30
_MAX_TABLE_CHARACTERS = 80  # so that a table also fits an exam with wide margins
_COLUMN_GAP_CHARACTERS = 3
_ANSWER_BOX_CHARACTERS = 8
_CHARACTER_WIDTH_MM = 2.2
_BAR_WIDTH_MM = 115
_PLOT_WIDTH_MM = 100
_PLOT_HEIGHT_MM = 35
_PLOT_BOTTOM_MM = 6  # the space for the x axis and its labels


def render_article(report: page.Report) -> Iterator[str]:
    """Yield `report` as a complete LaTeX document."""
    # The preamble depends on the words that are shown, so the sections are rendered first.
    sections = list(map(_ArticleRenderer().render_section, report.sections))
    title = escape_prose(report.title)
    author = escape_prose(report.author)
    yield render_preamble(_CLASS_SETUP, "".join([title, author, *sections]))
    yield f"\n\\begin{{document}}\n\\noindent{{\\Large {title}}}\\hfill {author}\n"
    yield from sections
    yield "\n\\end{document}\n"


class _ArticleRenderer(BlockRenderer):
    """Renders blocks in black and white, with only the commands of plain LaTeX."""

    inline = InlineRenderer(
        math_blank=_ANSWER_BOX, short_blank=_ANSWER_BOX, long_blank=_ANSWER_LINE, has_color=False
    )
    hanging_indent = "2em"
    token_separator = r"\hskip1em "
    prose_column = r"p{0.62\linewidth}"

    def render_section(self, section: page.Section) -> str:
        blocks = map(self.render_block, (*section.blocks, *section.outcome))
        return _SECTION_TEMPLATE % {
            "comment": section.title,
            "title": self.inline.render(section.title),
            "subtitle": section.subtitle,
            "body": "\\par\n".join(blocks),
        }

    @override
    def format_paragraph(self, tex: str, style: page.ParagraphStyle) -> str:
        return rf"{{\bfseries {tex}}}" if style == page.ParagraphStyle.RESULT else tex

    @override
    def center_formula(self, tex: str) -> str:
        return rf"\hfil{tex}\hfil\null"

    @override
    def render_panels(self, panels: Sequence[page.Panel]) -> str:
        return "".join(map(self._render_panel, panels))

    def _render_panel(self, panel: page.Panel) -> str:
        """Return `panel` as paragraphs, or as a table that can share a line with the next one."""
        heading = rf"\textbf{{{self.inline.render(panel.title)}}}"
        if panel.note:
            heading += rf"\quad {self.inline.render(panel.note)}"
        if not isinstance(panel.content, page.Table):
            word_lists = self.render_word_lists(panel.content)
            return f"\\par {heading}\\par\n{{\\parskip0.5mm\n{word_lists}\n}}\n"
        if panel.note:
            return f"\\par {heading}\\par\n{self.render_table(panel.content)}\\par\n"
        titled_table = replace_corner_heading(panel.content, panel.title)
        return self.render_table(titled_table) + _TABLE_SEPARATOR

    @override
    def render_token(self, entry: page.WordEntry) -> str:
        word = self.inline.render(entry.word)
        topic = self.inline.render(entry.named_tag)
        return format_tabular("l", word + ROW_END + topic + ROW_END)

    @override
    def label_document(self, name: str, tokens: str) -> str:
        return self.token_separator.join(filter(None, [name, tokens]))

    @override
    def format_topic_label(self, name: str, color_index: int | None) -> str:
        return rf"{name}:\enskip"

    @override
    def render_topic_word(self, entry: page.WordEntry) -> str:
        return rf"\mbox{{{self.inline.render((entry.word, entry.tag))}}}"

    @override
    def render_topic_suffix(self, suffix: Inline) -> str:
        return " " + self.inline.render(suffix)

    @override
    def render_calculation(self, calculation: page.Calculation) -> str:
        first, second, weight, probability = map(self.inline.render, calculation.headings)
        legend = rf"The factor {first} $\times$ the factor {second} = the {weight}."
        rows = map(self._render_calculation_row, calculation.rows)
        return "\\par\n".join([rf"{legend}\hfill {probability}", *rows])

    def _render_calculation_row(self, row: page.CalculationRow) -> str:
        """Return one topic's line. On a narrow page it breaks before the factors."""
        weight = self._render_math_box(row.weight)
        probability = self._render_math_box(row.probability)
        results = rf"{weight}\nobreak\hskip.5em plus1fill\relax{probability}"
        if not row.formula:
            return f"{self.inline.render(row.label)}: {results}"
        formula = rf"\mbox{{$\displaystyle {self.inline.math.render_formula(row.formula)}$}}"
        factors = self._render_math_box(("{}", row.product, " ={}"))
        return rf"\hangindent6em {formula}\allowbreak{factors}{results}"

    def _render_math_box(self, inline: Inline) -> str:
        return rf"\mbox{{{self.inline.render_math(inline)}}}"

    @override
    def render_table(self, table: page.Table) -> str:
        tabulars: list[str] = []
        for narrow_table in split_wide_table(table, _MAX_TABLE_CHARACTERS, _measure_cell):
            tabulars.extend(map(self._render_tabular, narrow_table.split_rows(_MAX_TABLE_ROWS)))
        return _TABLE_SEPARATOR.join(tabulars)

    def _render_tabular(self, table: page.Table) -> str:
        headings = join_rows([map(self.inline.render, table.headings)])
        rows = join_rows(map(self.inline.render, row) for row in table.rows)
        body = headings + ROW_END + _HEADING_RULE + rows + ROW_END
        return format_tabular("".join(self.get_column_types(table)), body)

    @override
    def render_probability_bar(self, bar: page.ProbabilityBar) -> str:
        marker_x = bar.u * _BAR_WIDTH_MM
        commands = [
            rf"\put({marker_x:.1f},1){{\vector(0,1){{4}}}}",
            rf"\put({marker_x + 1.5:.1f},1){{$u$}}",
        ]
        for segment in bar.segments:
            left = segment.start * _BAR_WIDTH_MM
            width = (segment.stop - segment.start) * _BAR_WIDTH_MM
            name_fits = width > _CHARACTER_WIDTH_MM * estimate_width(segment.name) + 1
            name = self.inline.render(segment.name) if name_fits else ""
            commands.append(rf"\put({left:.1f},5){{\framebox({width:.1f},5){{{name}}}}}")
        commands.append(r"\put(-3,6.5){0}")
        commands.append(rf"\put({_BAR_WIDTH_MM + 1},6.5){{1}}")
        return _format_picture(commands, width_mm=_BAR_WIDTH_MM, height_mm=10, indent_mm=4)

    @override
    def render_plot(self, plot: page.Plot) -> str:
        y_axis = rf"\put(-2,4){{\line(0,1){{{_PLOT_HEIGHT_MM + 2}}}}}"
        x_axis = rf"\put(-2,4){{\line(1,0){{{_PLOT_WIDTH_MM + 2}}}}}"
        commands = [y_axis + x_axis]
        points = [
            f"({x * _PLOT_WIDTH_MM:.1f},{_PLOT_BOTTOM_MM + y * _PLOT_HEIGHT_MM:.1f})"
            for x, y in plot.points
        ]
        # \line supports only a few slopes, so each straight segment is a Bézier curve.
        commands += [rf"\qbezier{start}{start}{stop}" for start, stop in pairwise(points)]
        for label in list_plot_labels(plot):
            if label.axis == Axis.X:
                point = f"({label.position * _PLOT_WIDTH_MM:g},3)"
                anchor = "t"
            else:
                point = f"(-3,{_PLOT_BOTTOM_MM + label.position * _PLOT_HEIGHT_MM:g})"
                anchor = "r"
            text = self.inline.render(label.text)
            commands.append(rf"\put{point}{{\makebox(0,0)[{anchor}]{{{text}}}}}")
        return _format_picture(
            commands, width_mm=_PLOT_WIDTH_MM, height_mm=_PLOT_HEIGHT_MM + 8, indent_mm=28
        )


def _measure_cell(cell: Inline) -> int:
    """Return the width of a table cell in characters, including the gap between columns."""
    width = estimate_width(cell)
    if isinstance(cell, Blank):
        width = max(width, _ANSWER_BOX_CHARACTERS)
    return width + _COLUMN_GAP_CHARACTERS


def _format_picture(commands: list[str], *, width_mm: int, height_mm: int, indent_mm: int) -> str:
    """Return a `picture` environment for `commands`, whose coordinates are in millimeters."""
    body = "%\n".join(commands)
    picture = rf"\begin{{picture}}({width_mm},{height_mm}){body}\end{{picture}}"
    return rf"\hskip{indent_mm}mm{{\unitlength1mm{picture}}}"
