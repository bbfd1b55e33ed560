"""Read single key presses from the terminal, without waiting for Enter.

`capture_keys` provides an iterator of keys. Each is a `Key`, or else the text that was typed. The
iterator stops at Ctrl-D or at the end of input.
"""

import os
import re
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum

import click


class Key(StrEnum):
    """A key that is not a printable character, or a change of the window's size."""

    ENTER = "enter"
    BACKSPACE = "backspace"
    ESCAPE = "escape"
    UP = "up"
    DOWN = "down"
    RIGHT = "right"
    LEFT = "left"
    RESIZED = "resized"


# The sequences that start with ESC are ANSI's, and those with \xe0 or \0 are the Windows console's.
_KEYS_BY_SEQUENCE = {
    **dict.fromkeys(("\r", "\n", "\r\n"), Key.ENTER),
    **dict.fromkeys(("\x7f", "\b"), Key.BACKSPACE),
    **dict.fromkeys(("\x1b[A", "\x1bOA", "\xe0H", "\0H"), Key.UP),
    **dict.fromkeys(("\x1b[B", "\x1bOB", "\xe0P", "\0P"), Key.DOWN),
    **dict.fromkeys(("\x1b[C", "\x1bOC", "\xe0M", "\0M"), Key.RIGHT),
    **dict.fromkeys(("\x1b[D", "\x1bOD", "\xe0K", "\0K"), Key.LEFT),
    # A presentation remote sends Page Down and Page Up.
    **dict.fromkeys(("\x1b[6~", "\xe0Q", "\0Q"), Key.RIGHT),
    **dict.fromkeys(("\x1b[5~", "\xe0I", "\0I"), Key.LEFT),
    "\x1b": Key.ESCAPE,
}
# Matches one key press: an ANSI escape sequence, a line ending or any single character.
_KEY_SEQUENCE_PATTERN = re.compile(r"\x1b\[[0-9;]*[@-~]|\x1bO.|\r\n|.", re.DOTALL)
_END_OF_INPUT = "\x04"  # Ctrl-D
_READ_BUFFER_BYTES = 4096

if sys.platform == "win32":

    @contextmanager
    def capture_keys() -> Iterator[Iterator[str]]:
        """Provide an iterator of key presses. The Windows console needs no setup."""
        yield _read_keys()

    def _read_keys() -> Iterator[str]:
        try:
            for sequence in iter(click.getchar, _END_OF_INPUT):
                yield _KEYS_BY_SEQUENCE.get(sequence, sequence)
        except EOFError:
            return

else:
    import select
    import termios
    import tty

    @contextmanager
    def capture_keys() -> Iterator[Iterator[str]]:
        """Turn off the terminal's echo and line buffering, and provide an iterator of key presses.

        `click.getchar` does that only while it waits, so it would echo and then drop the keys that
        are typed while a page is drawn. Ctrl-C still sends SIGINT, so it can stop a long jump.
        """
        terminal_fd = sys.stdin.fileno()
        original_mode = termios.tcgetattr(terminal_fd)
        # The resize handler writes to a pipe, so that one `select` waits for keys and for resizes.
        resize_read_fd, resize_write_fd = os.pipe()
        original_handler = signal.signal(
            signal.SIGWINCH, lambda *_: os.write(resize_write_fd, b".")
        )
        try:
            tty.setcbreak(terminal_fd, termios.TCSANOW)
            _disable_suspend_key(terminal_fd)
            yield _read_keys(terminal_fd, resize_read_fd)
        except OSError:  # the window was closed
            raise KeyboardInterrupt(signal.SIGHUP) from None
        finally:
            signal.signal(signal.SIGWINCH, original_handler)
            os.close(resize_read_fd)
            os.close(resize_write_fd)
            if os.isatty(terminal_fd):
                termios.tcsetattr(terminal_fd, termios.TCSANOW, original_mode)
            else:  # the shell forwards the hang-up, which must not also stop the export
                signal.signal(signal.SIGHUP, signal.SIG_IGN)

    def _disable_suspend_key(terminal_fd: int) -> None:
        """Turn off Ctrl-Z, which would leave the shell on the alternate screen."""
        mode = termios.tcgetattr(terminal_fd)
        mode[tty.CC][termios.VSUSP] = b"\0"
        termios.tcsetattr(terminal_fd, termios.TCSANOW, mode)

    def _read_keys(terminal_fd: int, resize_fd: int) -> Iterator[str]:
        """Yield the keys typed on `terminal_fd`, and `Key.RESIZED` when `resize_fd` has data."""
        while True:
            readable_fds, _, _ = select.select([terminal_fd, resize_fd], [], [])
            if resize_fd in readable_fds:
                os.read(resize_fd, _READ_BUFFER_BYTES)
                yield Key.RESIZED
                continue
            text = os.read(terminal_fd, _READ_BUFFER_BYTES).decode(errors="replace")
            if not text:
                return
            for sequence in _KEY_SEQUENCE_PATTERN.findall(text):
                if sequence == _END_OF_INPUT:
                    return
                yield _KEYS_BY_SEQUENCE.get(sequence, sequence)
