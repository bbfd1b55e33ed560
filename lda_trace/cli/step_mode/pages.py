"""Lay out the pages of step mode, each in the most detailed form that fits the window."""

from collections.abc import Iterable, Iterator
from math import inf

from lda_trace.model.chain import Chain
from lda_trace.model.draws import DrawMethod
from lda_trace.model.plan import TracePlan
from lda_trace.model.step import StepDetails
from lda_trace.render.terminal.lines import Text
from lda_trace.render.terminal.screen import Screen, layout_section
from lda_trace.report.header import build_header_section
from lda_trace.report.inline import Code
from lda_trace.report.numbers import NumberFormatter
from lda_trace.report.page import Section, Table, TableKind
from lda_trace.report.step import StepSectionBuilder
from lda_trace.report.summary import build_summary_sections

type Page = list[list[Text]]  # for each block of the page, its lines

_PROBABILITY_BAR_LINES = 2
_ACTIONS_BY_KEY = {
    "Enter, Space, →": "reveal the next part",
    "←, b": "go back",
    "n, p": "next or previous token, fully revealed",
    "t": "choose this token's topic yourself",
    "g": "go to a token of this sweep (E, 2:1), or to any sweep (3)",
    "c": "run to the end",
    "↑, ↓": "scroll, if the window is too short",
    "?, q": "help, quit",
}


class PageBuilder:
    """Lays out the header, the steps and the summary of `plan`, and the help page."""

    def __init__(self, plan: TracePlan, formatter: NumberFormatter) -> None:
        self.plan = plan
        self.formatter = formatter
        # The last step's layout is cached, because all of its frames use it.
        self._cache_key: object = None
        self._cached_layout: tuple[Page, int] = [], 0

    def layout_header(self, screen: Screen, max_height: float = inf) -> Page:
        """Return the page that states the problem and the sampling equation."""
        section = build_header_section(self.plan, is_animated=True)
        page, _ = _layout_first_fit([section], screen, max_height)
        return page

    def layout_step(self, step: StepDetails, screen: Screen, max_height: float) -> tuple[Page, int]:
        """Return the page that holds every frame of `step`, and the index of its last frame."""
        draws_uniforms = self.plan.problem.draw.method in (DrawMethod.SAMPLE, DrawMethod.UNIFORMS)
        if step.is_chosen and draws_uniforms:
            # A chosen topic has no probability bar, but must keep the layout of a drawn one.
            max_height -= _PROBABILITY_BAR_LINES
        cache_key = (step, self.plan, screen, max_height)
        if cache_key != self._cache_key:
            self._cached_layout = _layout_first_fit(
                self._iter_step_sections(step), screen, max_height
            )
            self._cache_key = cache_key
        return self._cached_layout

    def layout_summary(self, chain: Chain, screen: Screen) -> Page:
        """Return the page with the final state of `chain`."""
        page: Page = []
        for section in build_summary_sections(self.plan, chain, self.formatter):
            if page:
                page.append([[]])  # a block with one blank line
            page.extend(layout_section(section, screen))
        return page

    def layout_help(self, screen: Screen) -> Page:
        """Return the page that lists the keys."""
        rows = [(Code(key), action) for key, action in _ACTIONS_BY_KEY.items()]
        table = Table(["key", "action"], rows, TableKind.PROSE)
        return layout_section(Section("Step mode", [table]), screen)

    def _iter_step_sections(self, step: StepDetails) -> Iterator[Section]:
        """Yield alternative sections for `step`, from the most detailed to the shortest."""
        builder = StepSectionBuilder(
            self.plan.problem, self.plan.steps.stop, self.formatter, is_animated=True
        )
        yield builder.build_section(step)
        builder = builder._replace(show_all_documents=False)
        yield builder.build_section(step)
        builder = builder._replace(show_all_words=False)
        yield builder.build_section(step)
        for row_count in 6, 5, 4, 3:
            yield builder._replace(max_topic_rows=row_count, context_radius=3).build_section(step)


def _layout_first_fit(
    sections: Iterable[Section], screen: Screen, max_height: float
) -> tuple[Page, int]:
    """Return the first layout of one of `sections` that fits, and the index of its last frame.

    Each section is tried as it is, then without blank lines, then also with one-line fractions. If
    nothing fits in `max_height` lines, the last layout is returned.
    """
    compact_screen = screen._replace(blank_lines=False)
    screens = screen, compact_screen, compact_screen._replace(stacked=False)
    for section in sections:
        for candidate_screen in screens:
            page = layout_section(section, candidate_screen)
            if sum(map(len, page)) <= max_height:
                return page, section.last_frame
    return page, section.last_frame
