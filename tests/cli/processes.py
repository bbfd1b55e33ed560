"""Run the program as a real process, in a shell pipeline or on a pseudo-terminal."""

import os
import shlex
import subprocess
import termios
from contextlib import suppress

import pexpect
import pyte

from tests.support import PROGRAM

TIMEOUT_SECONDS = 30
IDLE_SECONDS = 0.05  # with no output for this long, a redraw is complete
MAX_READS_UNTIL_IDLE = 20  # a progress bar is never idle
ENTER_ALTERNATE_SCREEN = "\x1b[?1049h"
LEAVE_ALTERNATE_SCREEN = "\x1b[?1049l"


def run_in_shell(command, **options):
    """Run `lda-trace COMMAND` in bash, so that `command` may have pipes and redirections."""
    script = f"set -o pipefail; {shlex.join(PROGRAM)} {command}"
    return subprocess.run(["bash", "-c", script], capture_output=True, encoding="utf-8", **options)


class Terminal:
    """`lda-trace COMMAND` on a pseudo-terminal of `size` (rows, columns).

    Attributes:
        process: The pexpect child.
        screen: The pyte emulator's screen.
        raw_output: All the output so far, with its escape codes.
        is_restored: After `wait_for_exit`, whether the terminal is back in its original mode.
    """

    def __init__(self, command, size=(24, 80), **environment):
        row_count, column_count = size
        self.screen = pyte.Screen(column_count, row_count)
        self._emulator = pyte.Stream(self.screen)
        self.raw_output = ""
        self.is_restored = None
        self.process = pexpect.spawn(
            PROGRAM[0],
            [*PROGRAM[1:], *command.split()],
            dimensions=size,
            env=os.environ | {"TERM": "xterm-256color"} | environment,
            encoding="utf-8",
        )
        self.process.delaybeforesend = None

    @property
    def text(self):
        """The text that the screen shows now."""
        return "\n".join(line.rstrip() for line in self.screen.display)

    def send_keys(self, keys, wait_for):
        """Type `keys`, and return the screen's text once it contains `wait_for` and is idle."""
        self.process.send(keys)
        try:
            while wait_for not in self.text:
                self._read_output(TIMEOUT_SECONDS)
        except pexpect.ExceptionPexpect:
            raise AssertionError(f"{wait_for!r} never appeared on:\n{self.text}") from None
        with suppress(pexpect.ExceptionPexpect):
            for _ in range(MAX_READS_UNTIL_IDLE):
                self._read_output(IDLE_SECONDS)
        return self.text

    def close_window(self):
        """Hang up the terminal, and return the program's exit status."""
        self.process.ptyproc.fileobj.close()
        return self.process.wait()

    def wait_for_exit(self, keys=""):
        """Type `keys`, wait for the program to exit, and return its exit status."""
        if keys:
            self.process.send(keys)
        with suppress(pexpect.EOF):
            while True:
                self._read_output(TIMEOUT_SECONDS)
        local_flags = termios.tcgetattr(self.process.child_fd)[3]
        output = self.raw_output
        self.is_restored = (
            all(local_flags & flag for flag in (termios.ECHO, termios.ICANON))
            and output.count(ENTER_ALTERNATE_SCREEN) == output.count(LEAVE_ALTERNATE_SCREEN)
            and not self.screen.cursor.hidden
        )
        self.process.close()
        assert "Traceback" not in output
        return self.process.exitstatus

    def _read_output(self, timeout):
        output = self.process.read_nonblocking(65536, timeout)
        self.raw_output += output
        self._emulator.feed(output)
