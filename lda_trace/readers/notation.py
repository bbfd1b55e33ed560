"""Parse and serialize the key `notation`: a preset's name, or a mapping of changes to a preset."""

import re
import unicodedata
from collections.abc import Mapping
from typing import Any

from lda_trace import limits
from lda_trace.errors import InputError, KeyPath, suggest_name
from lda_trace.model.notation import DEFAULT_NOTATION, NOTATION_PRESETS, Notation
from lda_trace.readers.values import is_number, parse_boolean
from lda_trace.text_utils import join_items, quote_value

_PRESET_KEY = "preset"
# `Notation` has both `k` and `K`, which fold to the same name.
_FIELD_BY_FOLDED_NAME = {name.casefold(): name for name in Notation._fields} | {"k": "k"}
_FIELD_BY_ALIAS = {
    "α": "alpha",
    "β": "beta",
    "θ": "theta",
    "φ": "phi",
    "α_k": "alpha_k",
    "Σα": "alpha_sum",
    "Vβ": "beta_sum",
    "v_beta": "beta_sum",
}
# Other Greek letters are looked up by their Unicode names.
_CHARACTER_BY_TEX_COMMAND = {
    "sum": "Σ",
    "cdot": "·",
    "neg": "¬",
    "lnot": "¬",
    "in": "∈",
    "setminus": "∖",
    "backslash": "∖",
    "bullet": "•",
    "varphi": "φ",
    "vartheta": "ϑ",
    "lambda": "λ",
}
_COMBINING_MARK_BY_TEX_ACCENT = {"hat": "\u0302", "tilde": "\u0303", "bar": "\u0304"}
# Inside double quotes, YAML converts the \b of \beta to a control character, and likewise \a, \t
# and others. So a command may start with such a character, which stands for its first letter.
_TEX_COMMAND = re.compile(r"[\\\a\b\t\n\v\r\x1b][A-Za-z]+ ?")
_LETTER_BY_YAML_ESCAPE = str.maketrans("\a\b\t\n\v\r\x1b", "abtnvre")
_ACCENTED_LETTER = re.compile(r"\\(hat|tilde|bar) (?:\{(\w)\}|(\w))")


def parse_notation(value: object, key: KeyPath) -> Notation:
    """Return the notation for a value such as `heinrich` or `{preset: heinrich, beta: η}`."""
    if not isinstance(value, Mapping):
        return _parse_preset(value, key)
    changes: dict[str, Any] = {}
    for raw_name, entry in value.items():
        if raw_name == _PRESET_KEY:
            continue
        entry_key = (*key, raw_name)
        name = _parse_field_name(str(raw_name), entry_key)
        if isinstance(Notation._field_defaults[name], bool):
            changes[name] = parse_boolean(entry, entry_key)
        else:
            changes[name] = _parse_symbol(entry, entry_key)
    preset = _parse_preset(value.get(_PRESET_KEY, "slides"), (*key, _PRESET_KEY))
    return preset._replace(**changes)


def serialize_notation(notation: Notation) -> str | dict[str, object] | None:
    """Return None for the default, a preset's name, or the fields that differ from the default."""
    if notation == DEFAULT_NOTATION:
        return None
    for name, preset in NOTATION_PRESETS.items():
        if preset == notation:
            return name
    return {
        name: value
        for name, value in notation._asdict().items()
        if value != getattr(DEFAULT_NOTATION, name)
    }


def _parse_preset(value: object, key: KeyPath) -> Notation:
    """Return the preset named `value`. Spaces, "_" and "&" in the name count as a hyphen."""
    name = re.sub(r"[\s_&]+", "-", str(value).strip().lower())
    if name not in NOTATION_PRESETS:
        raise InputError(
            f"There is no notation {quote_value(value)}. Use {join_items(NOTATION_PRESETS, 'or')}. "
            "A problem file also accepts a mapping, such as {beta: η}.",
            key,
        )
    return NOTATION_PRESETS[name]


def _parse_field_name(raw_name: str, key: KeyPath) -> str:
    """Return the field of `Notation` that `raw_name` means: "β" and "Beta" give "beta"."""
    if raw_name in Notation._fields:
        return raw_name
    name = _FIELD_BY_ALIAS.get(raw_name) or _FIELD_BY_FOLDED_NAME.get(raw_name.casefold())
    if name:
        return name
    suggestion = suggest_name(raw_name, Notation._fields)
    if suggestion:
        fix = f"Did you mean {suggestion}?"
    else:
        fix = f"Its keys are {', '.join(Notation._fields)}."
    raise InputError(f"{quote_value(raw_name)} is not a key of notation. {fix}", key)


def _parse_symbol(value: object, key: KeyPath) -> str:
    """Return the symbol `value` in Unicode, with TeX commands converted."""
    if not isinstance(value, str) or not value.strip():
        raise InputError(
            f"{key[1]} needs a symbol such as η or C^WT_wk, not {quote_value(value)}. "
            "Put a symbol with braces or commas in quotes: 'n_{d,k}'.",
            key,
        )
    if is_number(value):
        raise InputError(
            f"Under notation, {key[1]} must be a symbol, not {quote_value(value)}. "
            "Give its value outside notation.",
            key,
        )
    symbol = " ".join(unicodedata.normalize("NFC", _convert_tex_to_unicode(value)).split())
    limits.check_limit(
        limits.MAX_NAME_LENGTH, len(symbol), f"characters in {key[1]}", "Shorten the symbol.", key
    )
    return symbol


def _convert_tex_to_unicode(text: str) -> str:
    r"""Return `text` with known TeX commands replaced: `$\hat\eta$` gives "η̂"."""
    text = re.sub(r"^\$(.*[\\_^].*)\$$", r"\1", text)
    text = _TEX_COMMAND.sub(_convert_tex_command, text)
    return _ACCENTED_LETTER.sub(_convert_accented_letter, text)


def _convert_tex_command(match: re.Match[str]) -> str:
    """Return the character for a match of `_TEX_COMMAND`, or its text if it is unknown."""
    name = match[0].rstrip(" ").translate(_LETTER_BY_YAML_ESCAPE).lstrip("\\")
    if name in _CHARACTER_BY_TEX_COMMAND:
        return _CHARACTER_BY_TEX_COMMAND[name]
    if name in _COMBINING_MARK_BY_TEX_ACCENT:
        return f"\\{name} "  # the form that `_ACCENTED_LETTER` matches
    letter_case = "CAPITAL" if name[0].isupper() else "SMALL"
    try:
        return unicodedata.lookup(f"GREEK {letter_case} LETTER {name}")
    except KeyError:
        return match[0]


def _convert_accented_letter(match: re.Match[str]) -> str:
    """Return the letter and its combining mark for a match of `_ACCENTED_LETTER`."""
    accent, braced_letter, bare_letter = match.groups()
    return (braced_letter or bare_letter) + _COMBINING_MARK_BY_TEX_ACCENT[accent]
