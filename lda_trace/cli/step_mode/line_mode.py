"""Step mode for pipes and dumb terminals: read a command on each line, and append what is new."""

import sys
from collections.abc import Iterator
from itertools import count

from lda_trace.cli import streams
from lda_trace.cli.step_mode.navigator import Command, Navigator
from lda_trace.cli.step_mode.pages import Page
from lda_trace.errors import InputError
from lda_trace.render.terminal.lines import Text
from lda_trace.render.terminal.screen import PLAIN_SCREEN, Screen


def run_line_mode(navigator: Navigator) -> None:
    """Execute the commands on stdin until `q`, the end of input, or a closed stdout.

    Raises:
        InputError: A command is invalid, and stdin is not a terminal at which to retype it.
    """
    screen = streams.detect_screen()
    header_page = navigator.layout_current_page(screen)
    if not streams.write_chunks(map(screen.render_lines, header_page)):
        return
    navigator.execute_command(Command.NEXT_FRAME)  # the header waits for no command

    printed_page: Page = []
    for line_number in count(1):
        page = navigator.layout_current_page(screen)
        if not streams.write_chunks(_render_page_changes(printed_page, page, screen)):
            return
        printed_page = page
        line = sys.stdin.buffer.readline()
        command_line = line.decode("utf-8-sig", errors="replace").strip()
        if not line or command_line.lower() == "q":
            return
        try:
            _execute_line(navigator, command_line, screen)
        except InputError as error:
            if not sys.stdin.isatty():
                raise InputError(f"standard input, line {line_number}: {error.message}") from None
            streams.print_message(error.message)


def _execute_line(navigator: Navigator, command_line: str, screen: Screen) -> None:
    """Print the help for `?`, or else execute the command. The header is never shown again."""
    if command_line == "?":
        streams.write_chunks(["\n", *map(screen.render_lines, navigator.pages.layout_help(screen))])
    else:
        navigator.execute_command(command_line)
    if navigator.is_at_header:
        navigator.execute_command(Command.NEXT_FRAME)


def _render_page_changes(old_page: Page, new_page: Page, screen: Screen) -> Iterator[str]:
    """Yield the text of `new_page` that was not printed as `old_page`.

    For a block that has only gained lines, that is those lines. A block that has changed in any
    other way is printed again, and a page with another heading is printed in full.
    """
    is_same_page = old_page[:1] == new_page[:1] and len(old_page) == len(new_page)
    for block_index, block in enumerate(new_page):
        new_lines = _render_plain_lines(block)
        old_lines = _render_plain_lines(old_page[block_index]) if is_same_page else []
        is_reprinted = new_lines[: len(old_lines)] != old_lines
        first_line_index = 0 if is_reprinted else len(old_lines)
        lines = block[first_line_index : len(new_lines)]
        if not lines:
            continue
        is_heading = block_index == 0
        if is_heading or (is_reprinted and new_lines[0]):
            lines = [[], *lines]  # a blank line separates it from the previous output
        yield screen.render_lines(lines)


def _render_plain_lines(block: list[Text]) -> list[str]:
    """Return the lines of `block` without styles, and without the blank lines at its end."""
    return PLAIN_SCREEN.render_lines(block).rstrip().splitlines()
