"""Graphics that several formats share: the topic colors, plot labels, and charts in characters."""

import re
from enum import Enum, auto
from typing import NamedTuple

lazy import numpy as np

from lda_trace.report.inline import get_plain_text
from lda_trace.report.page import BarSegment, Plot, ProbabilityBar

# Colors


class TopicColor(NamedTuple):
    """A topic's color at three color depths. A label always accompanies the color.

    The ANSI colors are chosen by hand, because the nearest ones would repeat or lack contrast.
    """

    rgb: str  # six hexadecimal digits
    ansi_256: int
    ansi_16: int


# The first five are Okabe and Ito's hues, which are safe for color-blind readers. All have the one
# lightness that gives a contrast ratio of 4.5 on both white and black.
PALETTE = (
    TopicColor("2978C8", 63, 12),
    TopicColor("C15500", 130, 1),
    TopicColor("008662", 29, 2),
    TopicColor("AF588F", 163, 5),
    TopicColor("907200", 243, 3),
    TopicColor("8261D3", 98, 13),
    TopicColor("1A8193", 28, 6),
    TopicColor("777760", 131, 8),
)


def compute_tint(level: float) -> str:
    """Return a hexadecimal background for black text: white at `level` 0, `PALETTE[0]` at 1."""
    channels = bytes.fromhex(PALETTE[0].rgb)
    return bytes(round(255 - level * (255 - channel)) for channel in channels).hex()


# Plot labels


class Axis(Enum):
    """An axis of a plot."""

    X = auto()
    Y = auto()


class PlotLabel(NamedTuple):
    """A label beside an axis of a plot."""

    text: str
    axis: Axis
    position: float  # along the axis, from 0 to 1


def list_plot_labels(plot: Plot) -> list[PlotLabel]:
    """Return the labels at both ends of each axis, and the title of the x axis."""
    return [
        PlotLabel(plot.y_tick_labels[0], Axis.Y, 0.0),
        PlotLabel(plot.y_tick_labels[1], Axis.Y, 1.0),
        PlotLabel(plot.x_tick_labels[0], Axis.X, 0.0),
        PlotLabel(plot.x_label, Axis.X, 0.5),
        PlotLabel(plot.x_tick_labels[1], Axis.X, 1.0),
    ]


# Charts in characters, for the terminal and Markdown

_BLOCKS_BY_EIGHTHS = " ▏▎▍▌▋▊▉"
_SHADE_CHARACTERS = " ░▒▓█"
_PLOT_ROW_COUNT = 8
_MAX_PLOT_COLUMNS = 60
_SINGLE_WIDTH_TEXT = re.compile("[ -\u02ff\u0370-\u0482]+")  # Latin, Greek and Cyrillic

type ColoredText = tuple[str, int | None]  # text, and its index in PALETTE or None


def draw_bar(fraction: float, width: int) -> str:
    """Return a bar that fills `fraction` of `width` characters, to an eighth of a character."""
    full_blocks, eighths = divmod(round(fraction * width * 8), 8)
    return "█" * full_blocks + _BLOCKS_BY_EIGHTHS[eighths].strip()


def get_shade_character(level: float) -> str:
    """Return a character whose density shows `level`, from 0 to 1."""
    return _SHADE_CHARACTERS[round(level * (len(_SHADE_CHARACTERS) - 1))]


def draw_probability_bar(bar: ProbabilityBar, width: int) -> tuple[list[ColoredText], str]:
    """Return the colored parts of `bar`, and the line below it that marks u. For example:

        0 ├━━ 1 ━━┼━━━━ 2 ━━━━┤ 1
                     ▲ u = 0.55

    A segment that is narrower than a character is omitted, unless it contains u.
    """
    left_label = "0 "
    right_label = "┤ 1"
    bar_width = width - len(left_label) - len(right_label)
    segments = [
        segment
        for segment in bar.segments
        if segment.is_drawn or (segment.stop - segment.start) * bar_width >= 1
    ]
    parts: list[ColoredText] = [(left_label, None)]
    start = 0
    marker_offset = 0
    for index, segment in enumerate(segments):
        later_segment_count = len(segments) - index - 1
        if later_segment_count:
            # This segment and each later one get at least one character.
            stop = max(round(segment.stop * bar_width), start + 1)
            stop = min(stop, bar_width - later_segment_count)
        else:
            stop = bar_width
        parts.append(("┼" if start else "├", None))
        parts.append((_draw_segment(segment, stop - start - 1), segment.color_index))
        if segment.is_drawn:
            # Rounding must not move the marker out of the segment.
            marker_offset = min(max(round(bar.u * bar_width), start + 1), stop - 1)
        start = stop
    parts.append((right_label, None))
    return parts, _draw_marker(bar.label, len(left_label) + marker_offset, width)


def _draw_segment(segment: BarSegment, width: int) -> str:
    """Return a line of `width` characters, with the segment's name in the middle if it fits."""
    line_character = "─" if segment.color_index is None else "━"
    name = get_plain_text(segment.name)
    label = f" {name} "
    if _SINGLE_WIDTH_TEXT.fullmatch(name) and len(label) < width:
        return label.center(width, line_character)
    return line_character * width


def _draw_marker(label: str, column: int, width: int) -> str:
    """Return a line with ▲ at `column` (from 0), and `label` after it or, failing that, before."""
    line = " " * column + f"▲ {label}"
    if len(line) <= width:
        return line
    return f"{label} ▲".rjust(column + 1)


def draw_plot(plot: Plot, width: int) -> list[str]:
    """Return the lines of a line plot with its axes and labels, for a page of `width` columns."""
    bottom_label, top_label = plot.y_tick_labels
    margin = max(len(bottom_label), len(top_label))
    column_count = max(min(width - margin - 2, _MAX_PLOT_COLUMNS), 2)
    markers = _compute_plot_markers(plot, column_count)
    labels_by_row = {0: bottom_label, _PLOT_ROW_COUNT - 1: top_label}

    lines = []
    for row in reversed(range(_PLOT_ROW_COUNT)):
        label = labels_by_row.get(row, "")
        y_axis = "┤" if label else "│"
        cells = "".join(markers.get((column, row), " ") for column in range(column_count))
        lines.append(f"{label:>{margin}} {y_axis}{cells}".rstrip())

    left_label, right_label = plot.x_tick_labels
    title = f" {plot.x_label} ".center(column_count - len(left_label) - len(right_label))
    indent = " " * margin
    lines.append(f"{indent} └{'─' * column_count}")
    lines.append(f"{indent}  {left_label}{title}{right_label}")
    return lines


def _compute_plot_markers(plot: Plot, column_count: int) -> dict[tuple[int, int], str]:
    """Return the marker at each (column, row), counted from 0 at the bottom left.

    A data point is ●. A column without one gets ·, at the interpolated height.
    """
    top_row = _PLOT_ROW_COUNT - 1
    markers = {(round(x * (column_count - 1)), round(y * top_row)): "●" for x, y in plot.points}
    data_columns = {column for column, _ in markers}
    xs, ys = zip(*plot.points, strict=True)
    interpolated_rows = np.rint(np.interp(np.linspace(0, 1, column_count), xs, ys) * top_row)
    for column, row in enumerate(interpolated_rows):
        if column not in data_columns:
            markers[column, row] = "·"
    return markers
