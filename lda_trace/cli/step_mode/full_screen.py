"""Step mode on a terminal: one page on the alternate screen, redrawn after each key press."""

import warnings
from collections.abc import Iterator
from time import monotonic

from rich.console import Console
from rich.segment import Segment
from rich.text import Text as RichText

from lda_trace.cli import streams
from lda_trace.cli.step_mode.keyboard import Key, capture_keys
from lda_trace.cli.step_mode.navigator import Command, Navigator
from lda_trace.cli.step_mode.pages import Page
from lda_trace.errors import InputError
from lda_trace.render.terminal.lines import Text, measure_text, style_inline
from lda_trace.render.terminal.screen import Screen

type _Row = list[Segment]  # one row of the window

_COMMANDS_BY_KEY: dict[str, Command] = {
    Key.ENTER: Command.NEXT_FRAME,
    " ": Command.NEXT_FRAME,
    Key.RIGHT: Command.NEXT_FRAME,
    Key.LEFT: Command.PREVIOUS_FRAME,
    Key.BACKSPACE: Command.PREVIOUS_FRAME,
    "b": Command.PREVIOUS_FRAME,
    "n": Command.NEXT_STEP,
    "p": Command.PREVIOUS_STEP,
    "c": Command.RUN_TO_END,
}
# The footer of a step's page is the first of these that fits the window.
_STEP_KEY_HINTS = (
    "Enter next  ← back  n/p token  t choose topic  g go to  c end  ? help  q quit",
    "Enter next  ← back  ? help  q quit",
    "? help  q quit",
)
_PROGRESS_REDRAW_SECONDS = 0.3


def run_full_screen(navigator: Navigator, console: Console) -> None:
    """Handle key presses until the user quits, then print the warnings that were emitted."""
    try:
        with warnings.catch_warnings(record=True) as caught_warnings, capture_keys() as keys:
            _FullScreenSession(navigator, console, keys).run_event_loop()
    finally:
        for warning in caught_warnings:  # on the alternate screen, they would have been erased
            streams.print_message(f"Note: {warning.message}")


class _FullScreenSession:
    """Translates keys into commands for `navigator`, and draws its page above a one-line footer."""

    def __init__(self, navigator: Navigator, console: Console, keys: Iterator[str]) -> None:
        self._navigator = navigator
        self._console = console
        self._keys = keys
        self._screen = streams.detect_screen()
        self._is_help_open = False
        self._requested_top_row: int | None = None  # None until the user scrolls this page
        self._top_row = 0  # the index of the page's first visible row
        self._rows_from_top: list[_Row] = []  # the page's rows from `_top_row` to its end
        self._last_update_time = monotonic()
        navigator.chain.on_progress = self._show_progress

    def run_event_loop(self) -> None:
        """Redraw after each key, until `q` or the end of input. Errors go in the footer."""
        with self._console.screen():
            self._draw_page()
            for key in map(str.lower, self._keys):
                if key == "q":
                    return
                self._last_update_time = monotonic()
                try:
                    self._handle_key(key)
                except InputError as error:
                    self._draw_page(str(error))
                else:
                    self._draw_page()

    # Input

    def _handle_key(self, key: str) -> None:
        """Scroll, toggle the help, or execute the command for `key`."""
        scroll_distance = self._get_scroll_distance(key)
        if scroll_distance is not None:
            self._requested_top_row = self._top_row + scroll_distance
            return
        self._requested_top_row = None
        if key == Key.RESIZED:
            return
        if self._is_help_open or key == "?":
            self._is_help_open = not self._is_help_open
        elif key in _COMMANDS_BY_KEY:
            self._navigator.execute_command(_COMMANDS_BY_KEY[key])
        elif key == Command.CHOOSE_TOPIC:
            prompt = f"Topic for this token ({self._navigator.describe_topic_choices()})"
            self._prompt_for_argument(Command.CHOOSE_TOPIC, prompt)
        elif key == Command.GO_TO:
            self._prompt_for_argument(Command.GO_TO, "Go to a token (E, 2:1) or a sweep (3)")

    def _get_scroll_distance(self, key: str) -> int | None:
        """Return how many rows `key` scrolls down, or None if it does not scroll."""
        if key == Key.UP:
            return -1
        if key == Key.DOWN:
            return 1
        if _COMMANDS_BY_KEY.get(key) == Command.NEXT_FRAME and not self._is_help_open:
            # Enter pages through the summary, and through a header that is taller than the window.
            has_rows_below = len(self._rows_from_top) >= self._console.height
            if self._navigator.is_at_summary or (self._navigator.is_at_header and has_rows_below):
                return self._console.height // 2
        return None

    def _prompt_for_argument(self, command: Command, prompt: str) -> None:
        """Read an argument in the footer. Enter executes `command` with it, and Escape cancels."""
        argument = ""
        self._draw_page(f"{prompt}, then Enter: ▏")
        for key in self._keys:
            if key == Key.ENTER and argument.strip():
                self._navigator.execute_command(f"{command} {argument}")
            if key in (Key.ENTER, Key.ESCAPE):
                return
            if key == Key.BACKSPACE:
                argument = argument[:-1]
            elif len(key) == 1 and key.isprintable():
                argument += key
            self._draw_page(f"{prompt}, then Enter: {argument}▏")

    # Drawing

    def _draw_page(self, message: str = "") -> None:
        """Lay out, scroll and draw the page, with `message` or else the key hints as its footer."""
        width, window_height = self._console.size
        screen = self._screen._replace(width=max(width, streams.MIN_SCREEN_COLUMNS))
        height = max(window_height - 1, 1)  # the last row is the footer
        rows = self._wrap_lines(self._layout_lines(screen, height))
        max_top_row = max(len(rows) - height, 0)
        if self._requested_top_row is not None:
            top_row = self._requested_top_row
        elif max_top_row > 0 and self._is_step_page():
            top_row = _count_rows_to_last_text(rows) - height  # keep the newest line visible
        else:
            top_row = 0
        self._top_row = min(max(top_row, 0), max_top_row)
        self._rows_from_top = rows[self._top_row :]
        if message:
            self._update_window(style_inline(message, "bold"))
        else:
            self._update_window(self._build_key_hints(width, can_scroll=max_top_row > 0))

    def _is_step_page(self) -> bool:
        """Return whether the page is revealed in frames. The others are read from the top."""
        navigator = self._navigator
        return not (self._is_help_open or navigator.is_at_header or navigator.is_at_summary)

    def _layout_lines(self, screen: Screen, max_height: int) -> list[Text]:
        """Return the lines of the help, if it is open, or else of the navigator's page."""
        if self._is_help_open:
            pages = self._navigator.pages
            page: Page = [*pages.layout_help(screen), [[]], *pages.layout_header(screen)]
        else:
            page = self._navigator.layout_current_page(screen, max_height)
        return [line for block in page for line in block]

    def _build_key_hints(self, width: int, *, can_scroll: bool) -> Text:
        """Return the longest key hints for this page that fit in `width` columns."""
        candidates: tuple[str, ...] = _STEP_KEY_HINTS
        if self._is_help_open:
            candidates = ("any other key returns  q quit",)
        elif self._navigator.is_at_header:
            candidates = ("Enter begin  ? help  q quit",)
        elif self._navigator.is_at_summary:
            candidates = ("← back  g go to  q quit",)
        scroll_hint = "↑↓ scroll  " if can_scroll else ""
        for hints in candidates:
            if len(scroll_hint + hints) < width:
                return style_inline(scroll_hint + hints, "dim")
        return style_inline("", "dim")

    def _show_progress(self, steps_done: int) -> None:
        """Show the progress of a long jump in the footer."""
        if monotonic() - self._last_update_time > _PROGRESS_REDRAW_SECONDS:
            target = self._navigator.step_index
            message = f"Running: step {steps_done:,} of {target:,}. Ctrl-C stops."
            self._update_window(style_inline(message, "bold"))

    def _update_window(self, footer: Text) -> None:
        """Write the visible rows of the page, and `footer`, to the terminal."""
        footer_rows = self._wrap_lines([footer])
        width, window_height = self._console.size
        height = window_height - len(footer_rows)
        page_rows = Segment.set_shape(self._rows_from_top[:height], width, height)
        self._console.update_screen_lines(page_rows + Segment.set_shape(footer_rows, width))
        self._last_update_time = monotonic()

    def _wrap_lines(self, lines: list[Text]) -> list[_Row]:
        """Return `lines` as styled rows. A line that is wider than the window takes several."""
        width = self._console.width
        rows: list[_Row] = []
        for line in lines:
            spans = [
                (text, self._screen.get_style(style_name or "none"))
                for text, style_name in line
                if text
            ]
            if measure_text(line) > width:
                rows += self._console.render_lines(RichText.assemble(*spans), pad=False)
            else:
                rows.append([Segment(text, style) for text, style in spans])
        return rows


def _count_rows_to_last_text(rows: list[_Row]) -> int:
    """Return the number of rows up to and including the last one that is not blank."""
    return max(
        row_number
        for row_number, row in enumerate(rows, 1)
        if any(segment.text.strip() for segment in row)
    )
