"""Render inline text as TeX, including the Beamer overlays that animate it."""

import re
from functools import lru_cache

from lda_trace.render.graphics import PALETTE
from lda_trace.render.tex.escaping import escape_text
from lda_trace.render.tex.math import MATH_COMMANDS, MathRenderer, replace_math_characters
from lda_trace.report.inline import (
    Blank,
    Code,
    CountedTokens,
    CurrentToken,
    FormulaCount,
    FrameVariants,
    Highlight,
    Inline,
    RemovalState,
    Reveal,
    ShadedText,
    Symbol,
    TopicText,
    UserText,
    is_inline_sequence,
)

# A character of our own prose that needs math mode: a Greek letter, an operator or a minus sign.
_MATH_CHARACTER = re.compile(rf"[{''.join(MATH_COMMANDS)}]|(?<!\w)-(?=\d)")
_HIGHLIGHT_RGB = "FFE680"


class InlineRenderer:
    """Renders inline text for text mode. Animated text compiles only with Beamer.

    Args:
        math_blank: The TeX for a worksheet's blank within math.
        short_blank: The TeX for a blank in text that takes a number or a topic.
        long_blank: The TeX for a blank in text that takes a line of writing.
        has_color: Whether topics are colored.
    """

    def __init__(
        self, *, math_blank: str, short_blank: str, long_blank: str, has_color: bool
    ) -> None:
        self.math = MathRenderer(_render_text_in_math, math_blank)
        self._short_blank = short_blank
        self._long_blank = long_blank
        self._has_color = has_color

    def render(self, inline: Inline) -> str:
        """Return TeX for `inline`."""
        if is_inline_sequence(inline):
            return "".join(map(self.render, inline))
        match inline:
            case str():
                return _render_prose(inline)
            case Symbol():
                return rf"\ensuremath{{{self.math.render_inline(inline)}}}"
            case Blank():
                return self._long_blank if inline.is_long else self._short_blank
            case UserText(text, is_quoted, is_name):
                # Without quotes, a word that contains a space would read as two words.
                if is_quoted or (" " in text and not is_name):
                    return f"``{escape_text(text)}''"
                return escape_text(text)
            case Code(text):
                return rf"\texttt{{{escape_text(text)}}}"
            case TopicText(content, color_index):
                return self.apply_color(rf"\textbf{{{self.render(content)}}}", color_index)
            case ShadedText(text):
                return text
            case CurrentToken(word, color_index, removal_state):
                tex = rf"\textbf{{[{self.render(word)}]}}"
                if removal_state != RemovalState.INCLUDED:
                    tex = _apply_strikethrough(tex)
                return self.apply_color(tex, color_index)
            case Reveal(frame_index, content):
                return reveal_at_frame(frame_index, self.render(content))
            case FrameVariants():
                return self._render_frame_variants(inline)
            case CountedTokens(content, highlight) | FormulaCount(content, highlight):
                return _apply_highlight(self.render(content), highlight)
        raise TypeError(f"inline is {inline!r}; expected an Inline.")

    def render_math(self, inline: Inline) -> str:
        """Return `inline` as math, between dollar signs."""
        return f"${self.math.render_inline(inline)}$"

    def apply_color(self, tex: str, color_index: int | None) -> str:
        """Return `tex` in the color `PALETTE[color_index]`, or unchanged if there is no color."""
        if color_index is None or not self._has_color:
            return tex
        return rf"\textcolor[HTML]{{{PALETTE[color_index].rgb}}}{{{tex}}}"

    def _render_frame_variants(self, variants: FrameVariants) -> str:
        """Return the three variants at one position. A handout shows only the middle one."""
        variants_by_overlay = {
            "1|handout:0": variants.before,
            f"2-{variants.draw_frame}": variants.during,
            f"{variants.draw_frame + 1}|handout:0": variants.after,
        }
        rows = "".join(
            rf"\visible<{overlay}>{{{self.render(variant)}}}\hfil\cr"
            for overlay, variant in variants_by_overlay.items()
        )
        return rf"{{\ooalign{{{rows}}}}}"


def reveal_at_frame(frame_index: int | None, tex: str) -> str:
    """Return `tex`, hidden before the animation frame `frame_index`, or always if that is None.

    Hidden text keeps its space. Animation frames count from 0, and Beamer's overlays from 1.
    """
    if frame_index is None:
        return rf"\phantom{{{tex}}}"
    if frame_index == 0 or not tex:
        return tex
    return rf"\visible<{frame_index + 1}->{{{tex}}}"


def _apply_highlight(tex: str, highlight: Highlight) -> str:
    r"""Return `tex`, underlined in its denominator frames and shaded in its numerator frames.

    On those overlays, `\only` expands to a command that takes the text as its argument. The text
    has the same size on every overlay.
    """
    tex = rf"\vphantom{{hy}}{tex}"
    for frames, command in (
        (highlight.denominator_frames, r"\underline"),
        (highlight.numerator_frames, rf"\colorbox[HTML]{{{_HIGHLIGHT_RGB}}}"),
    ):
        if frames:
            tex = rf"\only<{frames[0] + 1}-{frames[-1] + 1}|handout:0>{{{command}}}{{{tex}}}"
    return rf"\vphantom{{0}}\smash{{\fboxsep0pt{tex}}}"


def _apply_strikethrough(tex: str) -> str:
    """Return `tex` with a line through it, drawn without any package."""
    return rf"{{\sbox4{{{tex}}}\rlap{{\rule[.45ex]{{\wd4}}{{.09em}}}}\usebox4}}"


@lru_cache(maxsize=4096)
def _render_prose(text: str) -> str:
    """Return TeX for our own text, in which only math characters and % need conversion."""

    def render_match(match: re.Match[str]) -> str:
        return rf"\ensuremath{{{replace_math_characters(match[0]).strip()}}}"

    return _MATH_CHARACTER.sub(render_match, text).replace("%", r"\%")


def _render_text_in_math(text: str) -> str:
    return rf"\mbox{{{escape_text(text)}}}"
