"""The inline elements of the page model: everything that can occur within a line of text.

An `Inline` is a string, one of the elements below, or a plain tuple of `Inline`s, which are
concatenated. For example, ("Take A out of ", TopicText("topic 1", 0), ".") is one sentence with
"topic 1" in color. The examples in this module show how a terminal displays each element.

Two conventions hold for the whole page model:

- A plain `str` is text that this program wrote. Text from the user occurs only in a `UserText`,
  in a `Symbol`, in the label of a `Blank`, or in the title and author of a report. Its control
  characters are already escaped; a renderer still has to escape its own markup.
- A `color_index` is an index, from 0, into the palette of topic colors. None means no color.
"""

import re
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple, TypeGuard

# Static elements


class UserText(NamedTuple):
    """Text from the user's input, such as a word of the corpus: dog, or "dog" if quoted.

    Attributes:
        text: The text, with its control characters escaped.
        is_quoted: Whether to put it in quotation marks.
        is_name: Whether it is a name or a message, which is typeset as prose. Otherwise it is a
            word of the corpus, which a renderer may quote if it contains a space.
    """

    text: str
    is_quoted: bool = False
    is_name: bool = False


# The label of a topic: its number as a `str`, or the name that the user gave it.
type Name = str | UserText


class Code(NamedTuple):
    """Text for the reader to type, such as `--draw sample`."""

    text: str


class TopicText(NamedTuple):
    """Text in bold and in a topic's color, such as "Topic 3"."""

    text: Inline
    color_index: int | None


class ShadedText(NamedTuple):
    """A cell of a heat map, such as ▒0.412.

    Attributes:
        text: The formatted number.
        level: The intensity of the shading, from 0 to 1.
    """

    text: str
    level: float


class Symbol(NamedTuple):
    """A mathematical symbol. Symbol("n", "dk", "-i") is n_dk⁻ⁱ.

    Attributes:
        letters: The base of the symbol.
        subscript: Its subscript: a `Symbol` if that has scripts of its own, or "" for none.
        superscript: Its superscript, in the same form.
        rest: The symbol that follows it in a compound such as Σ_w n_kw.
    """

    letters: str
    subscript: str | Symbol = ""
    superscript: str | Symbol = ""
    rest: Symbol | None = None

    def __str__(self) -> str:
        """Return the symbol as plain text, such as `n_dk⁻ⁱ`, `C^WT_wk` or `n_{d,k}`."""
        subscript = _format_script("_", self.subscript)
        superscript = _format_script("^", self.superscript)
        rest = self.rest or ""
        if superscript == "^{-i}":
            return f"{self.letters}{subscript}⁻ⁱ{rest}"
        return f"{self.letters}{superscript}{subscript}{rest}"


# A script that needs no braces: it has no separator or operator, or it is in parentheses.
_SIMPLE_SCRIPT_PATTERN = re.compile(r"[^\s,_^¬−+-]*|\(.*\)")


def _format_script(marker: str, script: str | Symbol) -> str:
    """Return `script` after its `marker` ("_" or "^"), in braces if needed, or "" if empty."""
    text = str(script)
    if not text:
        return ""
    if _SIMPLE_SCRIPT_PATTERN.fullmatch(text):
        return marker + text
    return marker + "{" + text + "}"


class RemovalState(StrEnum):
    """Whether the current token is in the counts."""

    INCLUDED = "in"  # [dog]
    REMOVING = "leaving"  # [dog], struck through: before and after, in a step with one frame
    REMOVED = "out"  # -dog-, struck through


class CurrentToken(NamedTuple):
    """The word of the token that is being sampled, marked to stand out: [dog]."""

    word: UserText
    color_index: int | None
    removal_state: RemovalState = RemovalState.INCLUDED


class BlankKind(StrEnum):
    """What belongs in a `Blank`.

    CARRIED and WORDS only repeat the student's earlier answers, so the web page fills them in.
    """

    NUMBER = "number"  # a count, a factor, a weight or a probability
    TOPIC = "topic"  # the number or the name of a topic
    LINE = "line"  # a line of free text
    CARRIED = "carried"  # the topic that the student gave the token whose label is `Blank.key`
    WORDS = "words"  # the words that a topic has after the student's earlier answers


class Blank(NamedTuple):
    """A field of a worksheet, for the student to fill in: ___.

    Attributes:
        label: A description for screen readers. It may contain text from the user.
        key: The key of the value in the answer record, such as "weights". It is "" for
            intermediate work, which is not recorded.
        kind: What belongs in the field.
        k: If the value of `key` is a list, the index in that list, from 0: usually a topic.
    """

    label: str
    key: str = ""
    kind: BlankKind = BlankKind.NUMBER
    k: int | None = None

    @property
    def is_long(self) -> bool:
        """Whether the field needs the width of a line of text, not that of a number."""
        return self.kind in (BlankKind.LINE, BlankKind.WORDS)


# Animated elements. They occur only in an animated step; `animation.py` lists its frames.


class Reveal(NamedTuple):
    """Content that is invisible until a given frame.

    Its space is reserved in every frame, so nothing moves when it appears.

    Attributes:
        frame_index: The first frame in which it is visible, or None if it only reserves space.
        content: What appears.
    """

    frame_index: int | None
    content: Inline


class FrameVariants(NamedTuple):
    """Content with three variants at one position, such as the current token's topic: 1, ?, 3.

    A printout shows `during`, because that variant agrees with the counts in the formulas.

    Attributes:
        before: The variant in frame 0, while the token is in its old topic.
        during: The variant from frame 1, while the token has no topic.
        after: The variant from `draw_frame`, when the token is in its new topic.
        draw_frame: The frame in which the new topic is drawn.
    """

    before: Inline
    during: Inline
    after: Inline
    draw_frame: int


class Factor(StrEnum):
    """One of the two factors of a weight."""

    DOCUMENT = "document"  # (n_dk + α_k) / (n_d + Σα)
    WORD = "word"  # (n_kw + β) / (n_k + Vβ)


class Highlight(NamedTuple):
    """The frames in which an element is highlighted, because a count in that frame includes it.

    Attributes:
        factor: The factor that the count belongs to.
        numerator_frames: The frames in which the numerator counts it. It is shown filled.
        denominator_frames: The frames in which the denominator counts it. It is underlined.
    """

    factor: Factor
    numerator_frames: range
    denominator_frames: range


class CountedTokens(NamedTuple):
    """Tokens in a state panel, which are highlighted when a formula counts them.

    Attributes:
        content: The word of one token, or a number such as a cell of a count table.
        highlight: The frames in which it is highlighted.
        token_count: The number of tokens that it represents.
    """

    content: Inline
    highlight: Highlight
    token_count: int = 1


class FormulaCount(NamedTuple):
    """A count in a formula, such as the 29 of (29 + 0.100).

    It is highlighted together with the `CountedTokens` that it counts.
    """

    text: str
    highlight: Highlight


type StaticInline = str | UserText | Code | TopicText | ShadedText | Symbol | CurrentToken | Blank
type Inline = (
    StaticInline | Reveal | FrameVariants | CountedTokens | FormulaCount | tuple[Inline, ...]
)


def is_inline_sequence(line: Inline) -> TypeGuard[tuple[Inline, ...]]:
    """Return whether `line` is a plain tuple of elements, as opposed to one element.

    `isinstance` cannot tell them apart, because the elements are named tuples.
    """
    return type(line) is tuple


def get_plain_text(name: Name) -> str:
    """Return the text of `name`, whether it is a `str` or a `UserText`."""
    return name if isinstance(name, str) else name.text


# The three groups match literal text, a {placeholder}, and `code`.
_TEMPLATE_PART_PATTERN = re.compile(r"([^{`]+)|\{(.+?)\}|`(.+?)`")


def format_template(template: str, **values: Inline) -> Inline:
    """Return `template` with each {name} replaced by its value, and each `text` as `Code`.

    format_template("Sample {token} with `--step`", token=word) returns
    ("Sample ", word, " with ", Code("--step")).
    """
    parts: list[Inline] = []
    for literal_text, placeholder, code in _TEMPLATE_PART_PATTERN.findall(template):
        if literal_text:
            parts.append(literal_text)
        elif code:
            parts.append(Code(code))
        else:
            parts.append(values[placeholder])
    return tuple(parts)


def join_inlines(separator: str, items: Iterable[Inline]) -> Inline:
    """Return a tuple of the inline text elements `items`, with `separator` between them."""
    parts: list[Inline] = []
    for item in items:
        if parts:
            parts.append(separator)
        parts.append(item)
    return tuple(parts)


def join_as_list(items: Sequence[Inline]) -> Inline:
    """Return one or more `items` as an English list: "a", "a and b" or "a, b and c"."""
    if len(items) == 1:
        return items[0]
    return join_inlines(", ", items[:-1]), " and ", items[-1]
