"""Lines of styled text, measured in terminal cells.

They are laid out here and not by rich's tables, which cut digits off in a narrow window and are
ten times slower. A step that is played is laid out once, so nothing in it can move.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import zip_longest

from rich.cells import cell_len

from lda_trace.render.graphics import compute_tint, get_shade_character
from lda_trace.render.layout import estimate_width
from lda_trace.report.inline import (
    Blank,
    Code,
    CountedTokens,
    CurrentToken,
    FormulaCount,
    FrameVariants,
    Highlight,
    Inline,
    Reveal,
    ShadedText,
    Symbol,
    TopicText,
    UserText,
    is_inline_sequence,
)

# Pieces of text, each with its style as rich spells it, where `topic2` stands for a colour.
# In place of a style, a cue gives what the piece turns into in each frame, at the same width.
type Cue = Callable[[str, int], Text]
type Text = list[tuple[str, str | Cue]]

_CODE = "bold not dim"
_BREAK = re.compile(r"(?<! =) (?!= )")  # a space, but not inside "β = 1"
# Many terminals cannot strike text out, so dashes say it too.
_MARKS = {"in": ("[{}]", "bold"), "leaving": ("[{}]", "bold strike"), "out": ("-{}-", "strike")}


def style_inline(line: Inline, style: str = "") -> Text:
    """Return `line` as styled pieces of text. `style` applies to pieces with none of their own."""
    if is_inline_sequence(line):
        return [piece for part in line for piece in style_inline(part, style)]
    match line:
        case str():
            return [(line, style)]
        case Symbol():
            return [(_format_symbol(line), style)]
        case UserText():
            return [(_format_user_text(line), style)]
        case Blank():
            return [("_" * estimate_width(line), style)]
        case Code(code):
            return [(code, _CODE)]
        case TopicText(name, colour):
            return style_inline(name, get_topic_style(colour, bold=True))
        case ShadedText(number, level):
            ground = f"#{compute_tint(level)}"  # the shading character only shows without colour
            shade = get_shade_character(level), f"{ground} on {ground}"
            return [shade, (number, f"#000000 on {ground}")]
        case CurrentToken(word, colour, removal_state):
            around, emphasis = _MARKS[removal_state]
            return [
                (around.format(_format_user_text(word)), f"{emphasis} {get_topic_style(colour)}")
            ]
        case Reveal(frame_index, inner):
            return reveal_at_frame(style_inline(inner, style), frame_index)
        case FrameVariants(before, out, after, drawn):
            return _build_frame_variants(
                [style_inline(stage, style) for stage in (before, out, after)], drawn
            )
        case CountedTokens(inner, light) | FormulaCount(inner, light):
            return [
                (text, _build_highlight_cue(its_style, light))
                for text, its_style in style_inline(inner, style)
            ]
    raise TypeError(line)


@lru_cache(maxsize=4096)
def _format_user_text(word: UserText) -> str:
    """Quotes keep a word that holds a space from reading as two."""
    needs_quotes = word.is_quoted or (" " in word.text and not word.is_name)
    return _isolate_right_to_left(f'"{word.text}"' if needs_quotes else word.text)


@lru_cache(maxsize=4096)
def _format_symbol(symbol: Symbol) -> str:
    return _isolate_right_to_left(str(symbol))


def _isolate_right_to_left(text: str) -> str:
    if any(unicodedata.bidirectional(each) in ("R", "AL", "AN") for each in text):
        return f"\u200e{text}\u200e"  # or a terminal would reorder its neighbours along with it
    return text


def get_topic_style(colour: int | None, bold: bool = False) -> str:
    return ("bold " if bold else "") + ("" if colour is None else f"topic{colour}")


# Animation frames


def resolve_frame(frame_index: int, text: Text) -> Text:
    """With no cue left."""
    shown: Text = []
    for piece, style in text:
        shown += [(piece, style)] if isinstance(style, str) else style(piece, frame_index)
    return shown


def reveal_at_frame(text: Text, first: int | None) -> Text:
    """Blank until frame `first`, or for ever."""

    def build_cue(style: str | Cue) -> Cue:
        return lambda piece, frame_index: (
            [(" " * cell_len(piece), "")]
            if first is None or frame_index < first
            else resolve_frame(frame_index, [(piece, style)])
        )

    return text if first == 0 else [(piece, build_cue(style)) for piece, style in text]


def _build_frame_variants(stages: list[Text], drawn: int) -> Text:
    """Return text that shows one of three `stages`: at frame 0, until frame `drawn`, and then."""
    max_width = max(map(measure_text, stages))

    def select_variant(_: str, frame_index: int) -> Text:
        before, out, after = stages
        return resolve_frame(
            frame_index,
            pad_text(after if frame_index >= drawn else out if frame_index else before, max_width),
        )

    return [("?" * max_width, select_variant)]


def _build_highlight_cue(style: str | Cue, light: Highlight) -> Cue:
    """Return a cue that reverses or underlines a piece of text in the frames of `light`."""

    def apply_highlight(piece: str, frame_index: int) -> Text:
        emphasis = " reverse" if frame_index in light.numerator_frames else ""
        emphasis += " underline" if frame_index in light.denominator_frames else ""
        return [
            (text, f"{plain}{emphasis}")
            for text, plain in resolve_frame(frame_index, [(piece, style)])
        ]

    return apply_highlight


# Layout


def measure_text(text: Text) -> int:
    width = 0
    for piece, _ in text:
        width += len(piece) if piece.isascii() else cell_len(piece)
    return width


def pad_text(text: Text, width: int) -> Text:
    return [*text, (" " * (width - measure_text(text)), "")]


def fill_lines(items: Iterable[Text], width: int, indent: int = 0) -> list[Text]:
    """Items with a space between, on as many lines as they need. No item is ever split."""
    lines: list[Text] = [[]]
    used = 0
    for item in items:
        size = measure_text(item)
        if not lines[-1]:
            lines[-1], used = list(item), size
        elif used + 1 + size <= width:
            lines[-1] += (" ", ""), *item
            used += 1 + size
        else:
            lines.append([(" " * indent, ""), *item])
            used = indent + size
    return lines


def wrap_text(text: Text, width: int) -> list[Text]:
    """Return `text` broken at spaces into lines of `width` cells. No word is split."""
    if measure_text(text) <= width:
        return [text]
    words: list[Text] = [[]]
    for piece, style in text:
        # Something to type stays on one line.
        first, *others = [piece] if style == _CODE else _BREAK.split(piece)
        words[-1].append((first, style))
        words += ([(word, style)] for word in others)
    return fill_lines(words, width)


def join_columns(left: list[Text], right: list[Text], column: int) -> list[Text]:
    """Two stacks of lines, the second starting at `column`."""
    empty: Text = []
    return [
        pad_text(one, column) + other for one, other in zip_longest(left, right, fillvalue=empty)
    ]
