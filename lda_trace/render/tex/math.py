"""Render symbols and formulas as TeX math, in the subset that LaTeX, MathJax and KaTeX share."""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from lda_trace.report.inline import Blank, Inline, Symbol, UserText, is_inline_sequence
from lda_trace.report.page import Formula, Ratio

_LOWERCASE_GREEK_NAMES = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon varphi chi psi omega vartheta phi epsilon"
)
_UPPERCASE_GREEK_NAMES = "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
_COMMAND_NAMES = {
    **dict(zip("αβγδεζηθικλμνξπρστυφχψωϑϕϵ", _LOWERCASE_GREEK_NAMES.split(), strict=True)),
    **dict(zip("ΓΔΘΛΞΠΣΥΦΨΩ", _UPPERCASE_GREEK_NAMES.split(), strict=True)),
    "×": "times",
    "…": "ldots",
    "≈": "approx",
    "→": "to",
    "·": "cdot",
    "⋅": "cdot",
    "¬": "neg",
    "∑": "Sigma",
    "∖": "setminus",
    "•": "bullet",
    "∈": "in",
}
# The TeX for each non-ASCII character. A space ends the command, in case a letter follows.
MATH_COMMANDS = {character: f"\\{name} " for character, name in _COMMAND_NAMES.items()}
# In our own text, a space always follows ×.
_OWN_TEXT_TRANSLATION = str.maketrans(MATH_COMMANDS | {"×": r"\times"})
_SYMBOL_COMMANDS = MATH_COMMANDS | {"−": "-", "*": r"\ast ", "|": r"\vert ", "'": "{'}"}
_ACCENT_COMMANDS = {"\u0302": r"\hat ", "\u0303": r"\tilde ", "\u0304": r"\bar "}

_LITERAL_CHARACTER = re.compile(r"[A-Za-z0-9(),.:;=+/ -]")
_CHARACTER_WITH_ACCENTS = re.compile(r"(?s).[\u0300-\u036f]*")
_SPACE_BETWEEN_WORDS = re.compile(r"(?<=[A-Za-z]) (?=[A-Za-z])")

type TextRenderer = Callable[[str], str]


class MathRenderer(NamedTuple):
    """Renders TeX for math mode, without the enclosing dollar signs.

    Attributes:
        render_text: Converts user text to TeX that sets it as text within math.
        blank: The TeX for a blank on a worksheet.
    """

    render_text: TextRenderer
    blank: str

    def render_formula(self, formula: Formula) -> str:
        """Return TeX for "subject ∝ first fraction × second fraction"."""
        first = self.render_fraction(formula.first)
        second = self.render_fraction(formula.second)
        return rf"{self.render_inline(formula.subject)} \propto {first} \times {second}"

    def render_fraction(self, ratio: Ratio) -> str:
        """Return `ratio` in parentheses: a stacked fraction, or a numerator that is alone."""
        numerator = self.render_inline(ratio.numerator)
        denominator = self.render_inline(ratio.denominator)
        if not denominator:
            return f"({numerator})"
        return rf"\left(\frac{{{numerator}}}{{{denominator}}}\right)"

    def render_inline(self, inline: Inline) -> str:
        """Return TeX for `inline`, which may hold strings, user text, symbols and blanks."""
        return self._render_part(inline).strip()

    def _render_part(self, part: Inline) -> str:
        """Return `part` as TeX for math mode, without the surrounding dollar signs."""
        match part:
            case str():
                return replace_math_characters(part.replace(" | ", r" \mid ").replace("?", "{?}"))
            case UserText(text):
                return self.render_text(text)
            case Symbol():
                return _render_symbol(part, self.render_text)
            case Blank():
                return self.blank
        if is_inline_sequence(part):
            return "".join(map(self._render_part, part))
        raise TypeError(f"part is {part!r}; expected a string, user text, a symbol or a blank.")


def replace_math_characters(text: str) -> str:
    """Return `text` with TeX commands for its Greek letters and non-ASCII operators."""
    return text if text.isascii() else text.translate(_OWN_TEXT_TRANSLATION)


@lru_cache(maxsize=4096)
def _render_symbol(symbol: Symbol | str | None, render_text: TextRenderer) -> str:
    """Return TeX for a symbol, or for one of its fields."""
    if not isinstance(symbol, Symbol):
        return _render_letters(symbol or "", render_text)
    tex, subscript, superscript, rest = (_render_symbol(field, render_text) for field in symbol)
    if subscript:
        # GitHub reads an underscore as a subscript only directly after a letter.
        tex = tex.rstrip()
        tex += f"_{subscript}" if len(subscript) == 1 else f"_{{{subscript}}}"
    if superscript:
        tex += f"^{{{superscript}}}"
    return tex + rest


def _render_letters(text: str, render_text: TextRenderer) -> str:
    """Return TeX for the letters of a symbol, which come from the user's notation."""
    parts = [
        _render_letter(letter, render_text) for letter in _CHARACTER_WITH_ACCENTS.findall(text)
    ]
    if text.isascii():
        for space in _SPACE_BETWEEN_WORDS.finditer(text):
            parts[space.start()] = render_text(" ")  # math mode ignores a plain space
    return "".join(parts)


def _render_letter(letter: str, render_text: TextRenderer) -> str:
    """Return TeX for one character with its accents, as text if math has no command for it."""
    decomposed = unicodedata.normalize("NFD", letter)
    base, accents = decomposed[0], decomposed[1:]
    tex = base if _LITERAL_CHARACTER.fullmatch(base) else _SYMBOL_COMMANDS.get(base)
    if tex and not accents:
        return tex
    if tex and base.isalpha() and accents in _ACCENT_COMMANDS:
        return _ACCENT_COMMANDS[accents] + tex
    return render_text(letter)
