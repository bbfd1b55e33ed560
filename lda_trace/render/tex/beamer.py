"""Render a report as Beamer slides, with one slide for each step.

A slide is a Beamer `frame`, and each frame of a step's animation is an overlay. A slide uses only
the packages that Beamer loads and nothing from our preamble, so it can be pasted into another deck.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, zip_longest
from typing import override

from lda_trace.render.graphics import PALETTE, Axis, list_plot_labels
from lda_trace.render.layout import estimate_width
from lda_trace.render.tex.blocks import BlockRenderer, format_tabular, join_rows
from lda_trace.render.tex.escaping import escape_prose, render_preamble
from lda_trace.render.tex.inline import InlineRenderer, reveal_at_frame
from lda_trace.render.tex.slide_layout import (
    GUTTER_EM,
    SlideLayout,
    compute_slide_layout,
    split_long_table,
)
from lda_trace.report import page
from lda_trace.report.inline import Blank, Inline

_CLASS_SETUP_TEMPLATE = r"""\documentclass[aspectratio=169%(extra_options)s]{beamer}
\setbeamersize{text margin left=4mm,text margin right=4mm}
\setbeamertemplate{navigation symbols}{}
\setbeamerfont{frametitle}{size=\large}
\setbeamertemplate{footline}{\hfill\smash{\raisebox{2mm}{\scriptsize\insertframenumber}}\hskip2mm\null}
"""
# The body is set in a box and scaled to the slide's width, and then to its height if necessary.
_SLIDE_TEMPLATE = r"""
\begin{frame}[t]{%(title)s}
\sbox0{\resizebox{\linewidth}{!}{\normalsize%(body)s}}%%
\vskip-2mm\centerline{\ifdim\dimexpr\ht0+\dp0+12.5mm>\textheight
  \resizebox*{!}{\dimexpr\textheight-12.5mm}{\usebox0}\else\usebox0\fi}
\end{frame}
"""
_PARAGRAPH_FONTS = {page.ParagraphStyle.NOTE: r"\small ", page.ParagraphStyle.RESULT: r"\bfseries "}
# Subject, first fraction, ×, second fraction, factors, weight, probability.
_CALCULATION_COLUMN_TYPES = r"l@{}c@{}c@{}c@{}l@{}l@{\qquad}l"
_OTHER_TOPICS_RGB = "BFBFBF"

_MAX_PROSE_ROWS_PER_SLIDE = 24
_MAX_UNSCALED_WORD_CHARACTERS = 14  # a longer word may be wider than its panel
_PLOT_WIDTH_EM = 18
_PLOT_HEIGHT_EM = 9
_BAR_WIDTH_FRACTION = 0.92  # of the line width
_BAR_CHARACTER_FRACTION = 0.018  # the width of a character, as a fraction of the bar's width

_INLINE = InlineRenderer(
    math_blank=r"\boxed{\phantom{000}}",
    short_blank=r"\rule[-0.3ex]{2.5em}{0.4pt}",
    long_blank=r"\rule[-0.3ex]{12em}{0.4pt}",
    has_color=True,
)
_render_cell = lru_cache(maxsize=4096, typed=True)(_INLINE.render)


def render_beamer(report: page.Report) -> Iterator[str]:
    """Yield `report` as a complete Beamer document. A worksheet becomes a handout."""
    # The preamble depends on the words that are shown, so the slides are rendered first.
    slides = list(_render_slides(report))
    title = escape_prose(report.title)
    author = escape_prose(report.author)
    extra_options = ",handout" if report.worksheet_form else ""
    class_setup = _CLASS_SETUP_TEMPLATE % {"extra_options": extra_options}
    yield render_preamble(class_setup, "".join([title, author, *slides]))
    yield f"\\title{{\\texorpdfstring{{{title}}}{{}}}}\n"
    yield f"\\author{{\\texorpdfstring{{{author}}}{{}}}}\n"
    yield "\\date{}\n\n\\begin{document}\n\\frame[plain]{\\titlepage}\n"
    yield from slides
    yield "\n\\end{document}\n"


def _render_slides(report: page.Report) -> Iterator[str]:
    """Yield each slide. All steps share one layout, so that text keeps its size and position."""
    step_layout = None
    for section in chain.from_iterable(map(_split_section, report.sections)):
        if section.step_number:
            if step_layout is None:
                step_layout = compute_slide_layout(section)
            layout = step_layout
        else:
            layout = compute_slide_layout(section)
        yield _SlideRenderer(layout).render_slide(section)


def _split_section(section: page.Section) -> Iterator[page.Section]:
    """Yield a section for each slide. A long prose table, such as the top words, needs several."""
    blocks: list[page.Block] = []
    for block in section.blocks:
        if isinstance(block, page.Columns):
            *earlier_parts, last_part = _split_prose_panel(block)
            for part in earlier_parts:
                yield section._replace(blocks=[*blocks, part])
            blocks.append(last_part)
        else:
            blocks.append(block)
    yield section._replace(blocks=blocks)


def _split_prose_panel(block: page.Columns) -> list[page.Columns]:
    """Return `block` split into parts that fit a slide, if its first panel is a prose table."""
    panel = block.panels[0]
    if isinstance(panel.content, page.Table) and panel.content.kind == page.TableKind.PROSE:
        tables = panel.content.split_rows(_MAX_PROSE_ROWS_PER_SLIDE)
        return [page.Columns([panel._replace(content=table)]) for table in tables]
    return [block]


class _SlideRenderer(BlockRenderer):
    """Renders the blocks of one slide, in order, at the widths that `layout` gives."""

    inline = _INLINE
    hanging_indent = "1em"
    token_separator = r"\hskip.5em "
    prose_column = "l"

    def __init__(self, layout: SlideLayout) -> None:
        self._layout = layout
        self._remaining_panel_grids = iter(layout.panel_grids)

    def render_slide(self, section: page.Section) -> str:
        """Return one Beamer frame for `section`, in the columns of this renderer's layout."""
        title = _INLINE.render(section.title)
        if section.subtitle:
            title += rf"\hskip0pt plus1filll{{\scriptsize {section.subtitle}}}"
        block_groups = section.block_groups
        if len(self._layout.column_widths) == 1:
            block_groups = [list(chain.from_iterable(block_groups))]
        columns = []
        for width, blocks in zip(self._layout.column_widths, block_groups, strict=True):
            body = "\\par\\smallskip\n".join(map(self.render_block, blocks))
            columns.append(_format_minipage(f"{width}em", body))
        return _SLIDE_TEMPLATE % {"title": title, "body": rf"\hskip{GUTTER_EM}em".join(columns)}

    @override
    def format_paragraph(self, tex: str, style: page.ParagraphStyle) -> str:
        return rf"{{{_PARAGRAPH_FONTS.get(style, '')}{tex}\par}}"

    @override
    def center_formula(self, tex: str) -> str:
        return rf"\smallskip\centerline{{{_scale_to_line(tex)}}}\smallskip"

    @override
    def render_panels(self, panels: Sequence[page.Panel]) -> str:
        remaining_panels = iter(panels)
        rows = []
        for row_widths in next(self._remaining_panel_grids):
            row = "\\hss\n".join(
                self._render_panel(next(remaining_panels), width) for width in row_widths
            )
            rows.append(f"\\hbox to\\linewidth{{{row}}}\\medskip\n")
        return "".join(rows)

    def _render_panel(self, panel: page.Panel, width_em: float) -> str:
        """Return a panel as a minipage of `width_em`, with its title above a rule."""
        title = _INLINE.render(panel.title)
        lines = [
            rf"\strut{{\usebeamercolor[fg]{{structure}}\bfseries {title}}}\par",
            r"{\color{black!30}\hrule}\smallskip",
        ]
        if panel.note:
            lines.append(rf"{_INLINE.render(panel.note)}\par\smallskip")
        if isinstance(panel.content, page.Table):
            lines.append(self.render_table(panel.content))
        else:
            lines.append(self.render_word_lists(panel.content))
        return _format_minipage(f"{width_em:.2f}em", "\n".join(lines))

    @override
    def render_token(self, entry: page.WordEntry) -> str:
        return _render_entry(entry, has_small_tag=True)

    @override
    def label_document(self, name: str, tokens: str) -> str:
        return rf"\strut {name}: {tokens}"

    @override
    def format_topic_label(self, name: str, color_index: int | None) -> str:
        return r"\strut" + _INLINE.apply_color(rf"\textbf{{{name}:}}", color_index)

    @override
    def render_topic_word(self, entry: page.WordEntry) -> str:
        return _render_entry(entry, has_small_tag=False)

    @override
    def render_topic_suffix(self, suffix: Inline) -> str:
        if not suffix:
            return ""
        return " " + _format_word_box(_INLINE.render(suffix), estimate_width(suffix))

    @override
    def render_calculation(self, calculation: page.Calculation) -> str:
        def reveal_row(frame_index: int, cells: list[str]) -> list[str]:
            """Reveal `cells` at `frame_index`, except the last, which needs every weight."""
            revealed_cells = [reveal_at_frame(frame_index, cell) for cell in cells[:-1]]
            return [*revealed_cells, reveal_at_frame(calculation.probability_frame, cells[-1])]

        first, second, weight, probability = (
            rf"\color{{black!65}}\footnotesize {_INLINE.render(heading)}"
            for heading in calculation.headings
        )
        headings = ["", first, "", second, "", weight, probability]
        rows = [reveal_row(calculation.rows[0].frame_index, headings)]
        for row in calculation.rows:
            rows.append(reveal_row(row.frame_index, self._render_calculation_cells(row)))
        return _format_scaled_tabular(_CALCULATION_COLUMN_TYPES, rows)

    def _render_calculation_cells(self, row: page.CalculationRow) -> list[str]:
        """Return a cell for each of `_CALCULATION_COLUMN_TYPES`."""
        weight = _INLINE.render_math(row.weight)
        bar = rf"\rule{{{row.bar_fraction * self._layout.full_bar_width:.2f}em}}{{1.4ex}}"
        probability = f"{_INLINE.render_math(row.probability)} {bar}"
        probability = _INLINE.apply_color(probability, row.color_index)
        if not row.formula:
            return [rf"\rlap{{{_INLINE.render(row.label)}}}", "", "", "", "", weight, probability]
        subject = _INLINE.apply_color(_INLINE.render_math(row.formula.subject), row.color_index)
        return [
            subject + r"${}\propto{}$",
            _render_fraction(row.formula.first),
            r"${}\times{}$",
            _render_fraction(row.formula.second),
            _INLINE.render_math(("{}", row.product, "={}")),
            weight,
            probability,
        ]

    @override
    def render_table(self, table: page.Table) -> str:
        # The parts of a long table stand side by side, in one tabular.
        subtables = split_long_table(table)
        headings = [rf"\color{{black!65}}{_INLINE.render(heading)}" for heading in table.headings]
        rows = [headings * len(subtables)]
        for adjacent_rows in zip_longest(*(subtable.rows for subtable in subtables), fillvalue=()):
            rows.append([_render_cell(cell) for row in adjacent_rows for cell in row])
        column_types = r"@{\quad}".join(self.get_column_types(table))
        return _format_scaled_tabular(r"@{\qquad}".join([column_types] * len(subtables)), rows)

    @override
    def render_probability_bar(self, bar: page.ProbabilityBar) -> str:
        # The label of u extends toward the middle of the bar.
        if bar.u < 0.5:
            label = rf"\rlap{{\enskip ${bar.label}$}}"
        else:
            label = rf"\llap{{${bar.label}$\enskip}}"
        marker = rf"\raisebox{{-2.4ex}}{{\makebox[0pt]{{$\blacktriangle$}}{label}}}"
        parts = [
            r"\makebox[0.03\linewidth][l]{0}",
            rf"\rlap{{\kern{_format_bar_length(bar.u)}{marker}}}",
            *map(_render_bar_segment, bar.segments),
            r"\enskip 1",
        ]
        return reveal_at_frame(bar.frame_index, rf"\mbox{{{''.join(parts)}}}")

    @override
    def render_plot(self, plot: page.Plot) -> str:
        axes = _format_plot_path([(-0.02, 1), (-0.02, -0.04), (1, -0.04)])
        lines = [r"\begin{pgfpicture}", axes]
        for label in list_plot_labels(plot):
            if label.axis == Axis.X:
                options = f"top,at={_format_plot_point(label.position, -0.08)}"
            else:
                options = f"right,at={_format_plot_point(-0.04, label.position)}"
            lines.append(rf"\pgftext[{options}]{{{_INLINE.render(label.text)}}}")
        curve = _format_plot_path(plot.points)
        lines.append(rf"\color[HTML]{{{PALETTE[0].rgb}}}\pgfsetlinewidth{{1pt}}{curve}")
        lines.append(r"\end{pgfpicture}")
        return "\n".join(lines)


@lru_cache(maxsize=4096)
def _render_entry(entry: page.WordEntry, *, has_small_tag: bool) -> str:
    """Return a word with its topic or count, as one box in the topic's color."""
    tag = _INLINE.render(entry.named_tag)
    if has_small_tag:
        tag = rf"\,{{\footnotesize {tag}}}"
    box = _format_word_box(_INLINE.render(entry.word) + tag, estimate_width(entry.word))
    return _INLINE.apply_color(box, entry.color_index)


@lru_cache(maxsize=4096)
def _render_fraction(ratio: page.Ratio) -> str:
    """Return `ratio` as math, with a strut that separates it from the rows above and below."""
    if isinstance(ratio.n, Blank):
        height_em, depth_em = 2.2, 1.7
    else:
        height_em, depth_em = 1.7, 1.2
        # The counts are set in text mode, where they can be highlighted.
        n, total = (
            rf"\mbox{{{_INLINE.render(count)}}}" if count else ""
            for count in (ratio.n, ratio.total)
        )
        ratio = page.Ratio(n, ratio.prior, total, ratio.prior_total)
    strut = rf"\rule[-{depth_em}em]{{0pt}}{{{height_em + depth_em:.1f}em}}"
    return rf"$\displaystyle{_INLINE.math.render_fraction(ratio)}${strut}"


def _render_bar_segment(segment: page.BarSegment) -> str:
    """Return a filled rectangle, with the segment's name on it if that fits."""
    probability = segment.stop - segment.start
    width = _format_bar_length(probability)
    rgb = _OTHER_TOPICS_RGB if segment.color_index is None else PALETTE[segment.color_index].rgb
    name = ""
    if probability > _BAR_CHARACTER_FRACTION * (1 + estimate_width(segment.name)):
        name = rf"\color{{white}}\bfseries {_INLINE.render(segment.name)}"
    rectangle = rf"\rlap{{\color[HTML]{{{rgb}}}\rule[-0.5ex]{{{width}}}{{2.4ex}}}}"
    return rf"{rectangle}\makebox[{width}]{{{name}}}"


def _format_bar_length(probability: float) -> str:
    """Return the TeX length that `probability` takes on the probability bar."""
    return rf"{_BAR_WIDTH_FRACTION * probability:.4f}\linewidth"


def _format_plot_point(x: float, y: float) -> str:
    """Return a PGF point, for coordinates that run from 0 to 1 across the plot."""
    return rf"\pgfpoint{{{x * _PLOT_WIDTH_EM:.3f}em}}{{{y * _PLOT_HEIGHT_EM:.3f}em}}"


def _format_plot_path(points: list[tuple[float, float]]) -> str:
    """Return PGF commands that draw straight lines through `points`."""
    start, *later_points = (_format_plot_point(x, y) for x, y in points)
    lines = "".join(rf"\pgfpathlineto{{{point}}}" for point in later_points)
    return rf"\pgfpathmoveto{{{start}}}{lines}\pgfusepath{{stroke}}"


def _format_minipage(width: str, body: str) -> str:
    return f"\\begin{{minipage}}[t]{{{width}}}\\vskip0pt\\raggedright\n{body}\n\\end{{minipage}}"


def _format_scaled_tabular(column_types: str, rows: Sequence[Sequence[str]]) -> str:
    return _scale_to_line(format_tabular(column_types, f"\n{join_rows(rows)}\n"))


def _format_word_box(tex: str, character_count: int) -> str:
    """Return `tex` in an unbreakable box. A long word is scaled down to fit an indented line."""
    if character_count > _MAX_UNSCALED_WORD_CHARACTERS:
        tex = rf"\addtolength\linewidth{{-1em}}{_scale_to_line(tex)}"
    return rf"\mbox{{{tex}}}"


def _scale_to_line(tex: str) -> str:
    """Return `tex`, scaled down if it is wider than the line."""
    return (
        rf"\sbox2{{{tex}}}"
        r"\ifdim\wd2>\linewidth\resizebox{\linewidth}{!}{\usebox2}\else\usebox2\fi"
    )
