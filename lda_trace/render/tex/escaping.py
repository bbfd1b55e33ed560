r"""Escape user text for TeX, and declare the fonts that it needs.

Text in a script that pdflatex cannot typeset is wrapped in `\ldascript`, which fonts.tex defines.
`render_preamble` finds those commands in the finished body, and declares a font for each script.
"""

import re
import unicodedata
from functools import lru_cache
from importlib.resources import files
from itertools import groupby
from textwrap import wrap

from lda_trace.errors import emit_notice

_MAX_UNBROKEN_WORD_LENGTH = 32  # in a title
_ESCAPES = str.maketrans(
    {
        **{character: f"\\{character}" for character in "#$%&_{}"},
        # These would be read as options of a preceding \\.
        **{character: f"{{{character}}}" for character in "[]*"},
        # These would form ligatures.
        **{character: rf"{character}\kern0pt{{}}" for character in "-,'!?"},
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
        " ": r"\ ",
    }
)
# What pdflatex typesets in the T1 encoding: most of Latin-1 and Latin Extended-A, and some signs.
_T1_CHARACTER = re.compile("(?![ĦħĸĿŀŉŦŧſ])[ -~¡-ſȘ-ț–—‘’“”„…€]")
_COMBINING_CATEGORIES = "Mn", "Mc", "Me", "Cf"  # marks and format characters
_SCRIPT_COMMAND = re.compile(r"\\ldascript\{(\w+)\}\{([0-9A-F]+)\}")

_LATIN_FONT_SETUP = r"""\usepackage{iftex}
\ifpdftex\usepackage[T1]{fontenc}\fi
\IfFileExists{lmodern.sty}{\usepackage{lmodern}}{}
"""
_FALLBACK_FONTS = (
    "DejaVu Sans",
    "FreeSerif.otf",
    "Arial Unicode MS",
    "Nirmala UI",
    "Segoe UI Symbol",
)
_CHINESE_FONTS = "Noto Sans CJK SC", "PingFang SC", "Microsoft YaHei", "FandolHei-Regular.otf"
_JAPANESE_FONTS = "Noto Sans CJK JP", "Hiragino Sans", "Yu Gothic", "HaranoAjiGothic-Regular.otf"
_EUROPEAN_FONTS = "Noto Sans", "Arial"
_FONTS_BY_SCRIPT = {
    **dict.fromkeys(("Cjk", "Ideographic", "Fullwidth"), _CHINESE_FONTS + _JAPANESE_FONTS),
    **dict.fromkeys(("Hiragana", "Katakana"), _JAPANESE_FONTS),
    **dict.fromkeys(("Latin", "Greek", "Cyrillic"), _EUROPEAN_FONTS),
    "Hangul": ("Noto Sans CJK KR", "Apple SD Gothic Neo", "Malgun Gothic"),
    "Symbol": ("Noto Sans", "Noto Sans Symbols", "Noto Sans Symbols2", "Noto Sans Math"),
}
_RIGHT_TO_LEFT_SCRIPTS = "Arabic", "Hebrew", "Syriac", "Thaana"
# Their letters change shape or position, which a font does only if the script is specified.
_SHAPED_SCRIPTS = (
    *_RIGHT_TO_LEFT_SCRIPTS,
    *("Bengali", "Devanagari", "Gujarati", "Gurmukhi", "Kannada", "Khmer", "Lao", "Malayalam"),
    *("Myanmar", "Oriya", "Sinhala", "Tamil", "Telugu", "Thai", "Tibetan"),
)


@lru_cache(maxsize=4096)
def escape_text(text: str) -> str:
    """Return TeX that prints `text` literally."""
    parts = []
    for script, clusters in groupby(_split_clusters(text), key=_detect_script):
        characters = "".join(clusters)
        if script is None:
            parts.append(characters.translate(_ESCAPES))
        else:
            parts.append(_render_script_command(script, characters))
    return "".join(parts)


def escape_prose(prose: str) -> str:
    """Return TeX for a title or an author, which may break at spaces and inside very long words."""
    return " ".join(
        r"\allowbreak{}".join(map(escape_text, wrap(word, _MAX_UNBROKEN_WORD_LENGTH)))
        for word in prose.split()
    )


def _split_clusters(text: str) -> list[str]:
    """Return each base character of `text`, joined with the combining marks that follow it."""
    clusters: list[str] = []
    for character in text:
        if clusters and unicodedata.category(character) in _COMBINING_CATEGORIES:
            clusters[-1] += character
        else:
            clusters.append(character)
    return clusters


def _detect_script(cluster: str) -> str | None:
    """Return the script of `cluster`, such as "Greek", or None if pdflatex can typeset it.

    The script is the first word of the Unicode name, or "Symbol" for what is not alphanumeric.
    """
    if _T1_CHARACTER.fullmatch(cluster):
        return None
    unicode_name = unicodedata.name(cluster[0], "")
    if cluster[0].isalnum() and unicode_name:
        return re.split("[ -]", unicode_name)[0].title()
    return "Symbol"


def _render_script_command(script: str, text: str) -> str:
    """Return a command that prints `text` in a font for `script`, or else its code points."""
    code_points = [f"{ord(character):04X}" for character in text]
    # A combining mark can follow an ASCII character, which TeX must not read as a command.
    escaped_text = "".join(
        rf"\symbol{{{ord(character)}}}" if character.isascii() else character for character in text
    )
    return (
        rf"\ldascript{{{script}}}{{{code_points[0]}}}{{{escaped_text}}}{{{' '.join(code_points)}}}"
    )


def render_preamble(class_setup: str, body: str) -> str:
    """Return `class_setup`, followed by the declarations of the fonts that `body` needs.

    Emits a notice if `body` needs lualatex or xelatex.
    """
    preamble = class_setup + _LATIN_FONT_SETUP
    code_points_by_script = dict(_SCRIPT_COMMAND.findall(body))
    if not code_points_by_script:
        return preamble
    emit_notice("Some words need other fonts: compile this file with lualatex or xelatex.")
    preamble += files(__package__).joinpath("fonts.tex").read_text("utf-8")
    for script, code_point in code_points_by_script.items():
        preamble += _render_font_declaration(script, code_point)
    return "% !TeX program = lualatex\n" + preamble


def _render_font_declaration(script: str, code_point: str) -> str:
    """Return a line that selects, for `script`, the first installed font that has `code_point`."""
    preferred_fonts = _FONTS_BY_SCRIPT.get(script, (f"Noto Sans {script}",))
    fonts = ",".join((*preferred_fonts, *_FALLBACK_FONTS))
    features = f"Script={script}" if script in _SHAPED_SCRIPTS else ""
    direction = r"\ldarighttoleft" if script in _RIGHT_TO_LEFT_SCRIPTS else ""
    return f"\\ldafont{{{script}}}{{{code_point}}}{{{fonts}}}{{{features}}}{{{direction}}}\n"
