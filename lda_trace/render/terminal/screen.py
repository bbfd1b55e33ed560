"""The trace as a terminal shows it."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from rich.color import ColorSystem
from rich.style import Style

from lda_trace.render.graphics import PALETTE, draw_plot, draw_probability_bar
from lda_trace.render.terminal.calculation import layout_calculation, layout_formula
from lda_trace.render.terminal.lines import (
    Cue,
    Text,
    get_topic_style,
    reveal_at_frame,
    style_inline,
    wrap_text,
)
from lda_trace.render.terminal.tables import layout_panels, layout_table
from lda_trace.report import page

_WIDEST = 120  # longer lines are hard to read, and hard to project
_TONES = {"plain": "", "note": "dim", "result": "bold", "tip": "dim"}


class Screen(NamedTuple):
    width: int = 80
    color_system: ColorSystem | None = None  # None writes no escape codes at all
    monochrome: bool = False
    blank_lines: bool = True  # between blocks
    stacked: bool = True  # fractions on three lines

    def render_lines(self, lines: list[Text]) -> str:
        return "".join(f"{self._render_line(line).rstrip(' ')}\n" for line in lines)

    def _render_line(self, line: Text) -> str:
        if self.color_system is None:
            return "".join([text for text, _ in line])
        return "".join([self._apply_style(text, name) if name else text for text, name in line])

    def _apply_style(self, text: str, name: str | Cue) -> str:
        return self.get_style(name).render(text, color_system=self.color_system)

    def get_style(self, name: str | Cue) -> Style:
        return _parse_style(name, self.color_system, self.monochrome)


@cache
def _parse_style(name: str, colours: ColorSystem | None, monochrome: bool) -> Style:
    """Return the rich style `name`, with each `topicN` replaced by that palette color."""

    def format_color(topic: re.Match[str]) -> str:
        rgb, of_256, of_16 = PALETTE[int(topic[1])]
        if colours == ColorSystem.TRUECOLOR:
            return f"#{rgb}"
        return f"color({of_256 if colours == ColorSystem.EIGHT_BIT else of_16})"

    style = Style.parse(re.sub(r"topic(\d)", format_color, name))
    return style.without_color if monochrome else style


PLAIN_SCREEN = Screen()


def render_terminal(report: page.Report, screen: Screen = PLAIN_SCREEN) -> Iterator[str]:
    author = wrap_text(style_inline(report.author), screen.width) if report.author else []
    yield screen.render_lines(wrap_text(style_inline(report.title, "bold"), screen.width) + author)
    for section in report.sections:
        yield "\n" + screen.render_lines(
            [line for block in layout_section(section, screen) for line in block]
        )


def layout_section(section: page.Section, screen: Screen) -> list[list[Text]]:
    """The lines of the heading, then of each block."""
    width = min(screen.width, _WIDEST)
    blocks = [
        _layout_block(block, width, screen.stacked) for block in (*section.blocks, *section.outcome)
    ]
    for block in blocks[1 : len(section.blocks) + 1] if screen.blank_lines else ():
        block.insert(0, [])
    return [_layout_heading(section.title, section.subtitle, width), *blocks]


def _layout_heading(title: str, aside: str, width: int) -> list[Text]:
    ending = f" {aside} ──" if aside else ""
    spare = width - len(f"── {title} {ending}")
    if spare < 0:
        return wrap_text([(title, "bold")], width) + (
            wrap_text([(aside, "dim")], width) if aside else []
        )
    return [[("── ", "dim"), (title, "bold"), (f" {'─' * spare}{ending}", "dim")]]


def _layout_block(block: page.Block, width: int, stacked: bool) -> list[Text]:
    """Return the lines of one block. `stacked` allows fractions that take three lines."""
    match block:
        case page.Paragraph(line, tone):
            return wrap_text(style_inline(line, _TONES[tone]), width)
        case page.Columns(panels):
            return layout_panels(panels, width)
        case page.Formula():
            return layout_formula(block, width, stacked=True)
        case page.Calculation():
            return layout_calculation(block, width, stacked)
        case page.ProbabilityBar():
            pieces, mark = draw_probability_bar(block, width)
            shares: Text = [(text, get_topic_style(colour)) for text, colour in pieces]
            return [
                reveal_at_frame(shares, block.frame_index),
                reveal_at_frame([(mark, "bold")], block.frame_index),
            ]
        case page.Table():
            return layout_table(block, width)
        case page.Plot():
            return list(map(style_inline, draw_plot(block, width)))
