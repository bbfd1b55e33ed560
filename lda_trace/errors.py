"""The exception for invalid input, the warning category, and helpers that locate an error."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
lazy from difflib import get_close_matches

from lda_trace.text_utils import escape_control_characters

# The location of a value: a key or an option, then any nested keys and list indexes (from 0).
# For example, ("assignments", 2) or ("--sweeps",).
type KeyPath = tuple[str | int, ...]

_READ_ERROR_TEMPLATE = "{}. Check the path and its read permission."
_MAX_CLOSE_MATCHES = 50


class InputError(ValueError):
    """The input is invalid. The message gives the cause, then the fix.

    `str(error)` starts with the file and the line. If neither is known, it starts with the
    location of a nested value, such as `assignments[2]`.

    Attributes:
        message: The cause and the fix, without the location.
        key: The location of the invalid value, such as `("assignments", 2)`. The code that read
            the file converts it to `line`.
        file: The file that holds the value, if known.
        line: Its line in that file, counted from 1, if known.
    """

    def __init__(
        self, message: str, key: KeyPath = (), *, file: Path | None = None, line: int | None = None
    ) -> None:
        super().__init__(message)
        self.message = message
        self.key = key
        self.file = file
        self.line = line

    def __str__(self) -> str:
        location = self._format_file_location() or self._format_key_location()
        text = f"{location}: {self.message}" if location else self.message
        return escape_control_characters(text)

    def _format_file_location(self) -> str:
        """Return `a.yaml, line 3`, or as much of it as is known."""
        parts = []
        if self.file:
            parts.append(str(self.file))
        if self.line:
            parts.append(f"line {self.line}")
        return ", ".join(parts)

    def _format_key_location(self) -> str:
        """Return `assignments[2]` for a nested value, and "" for a top-level key or an option."""
        if len(self.key) < 2 or str(self.key[0]).startswith("--"):
            return ""
        name, *subscripts = self.key
        return str(name) + "".join(f"[{subscript!r}]" for subscript in subscripts)


class Notice(UserWarning):
    """The category of lda-trace's warnings, such as that an option has no effect."""


def emit_notice(message: str) -> None:
    """Issue `message` as a `Notice` warning. The command line prints it on stderr."""
    warnings.warn(escape_control_characters(message), Notice, stacklevel=3)


@contextmanager
def attach_error_path(
    file: Path | None, os_error_template: str = _READ_ERROR_TEMPLATE
) -> Iterator[None]:
    """Set `file` on an InputError that has no file yet, and convert an OSError to an InputError.

    `os_error_template` is the message for an OSError, with `{}` for the system's description.
    """
    try:
        yield
    except InputError as error:
        error.file = error.file or file
        raise
    except OSError as error:
        raise InputError(os_error_template.format(error.strerror or error), file=file) from None


@contextmanager
def attach_error_line(line: int) -> Iterator[None]:
    """Set `line` on an InputError that has no line yet."""
    try:
        yield
    except InputError as error:
        error.line = error.line or line
        raise


def suggest_name(unknown_name: str, choices: Iterable[str]) -> str | None:
    """Return the choice that `unknown_name` is most likely a typo of, or None if none is similar.

    A choice with the same letters in another order is preferred.
    """
    matches = get_close_matches(unknown_name, list(choices), n=_MAX_CLOSE_MATCHES)
    for match in matches:
        if sorted(match) == sorted(unknown_name):
            return match
    return matches[0] if matches else None
