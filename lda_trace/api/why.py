"""`why`: explain the topics of a state, without sampling."""

from collections.abc import Iterable, Iterator
from enum import Enum, auto
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lda_trace import limits
from lda_trace.api.load import PathName, resolve_problem
from lda_trace.api.results import Result, Token
from lda_trace.errors import InputError, emit_notice
from lda_trace.model.excerpt import can_display_all_tokens
from lda_trace.model.problem import Problem
from lda_trace.model.state import ChainState
from lda_trace.model.step import preview_step
from lda_trace.model.weight_arrays import find_uncertain_tokens
from lda_trace.readers.count_tables import check_word_counts_known
from lda_trace.readers.run_options import compute_filter_mask
from lda_trace.readers.values import parse_integer
from lda_trace.render.formats import check_step_limit, choose_format
from lda_trace.render.json_lines import encode_record
from lda_trace.report.numbers import NumberFormatter
from lda_trace.report.page import Report, Section
from lda_trace.report.why import WhyReportBuilder
from lda_trace.text_utils import escape_control_characters, pluralize_count
from lda_trace.writers.outputs import (
    ExportFile,
    OutputContent,
    Outputs,
    SilentInterface,
    UserInterface,
    write_outputs,
)
from lda_trace.writers.overwrite_policy import ExportKind
lazy from lda_trace.render.terminal.screen import Screen

_DEFAULT_UNCERTAIN_COUNT = 10


class _Layout(Enum):
    """How the report groups the selected tokens into sections."""

    UNCERTAIN = auto()  # one table of the most uncertain tokens
    BY_TOKEN = auto()
    BY_WORD = auto()
    BY_DOCUMENT = auto()


def why(
    problem: Problem | PathName,
    *,
    token: str | Iterable[str] | None = None,
    doc: int | str | Iterable[int | str] | None = None,
    word: str | Iterable[str] | None = None,
    uncertain: int | None = None,
    digits: int | None = None,
    fractions: bool = False,
    **overrides: Any,
) -> WhyResult:
    """Compute the conditional distribution of tokens in the problem's state, changing nothing.

    A token must match all the filters that are given. With none, every token of a small corpus is
    explained, or the 10 most uncertain tokens of a large one.

    Args:
        problem: A `Problem`, or a path for `load`, typically that of a saved state.
        token: The tokens to explain, by label or range: "A", "C-F" or "3:17".
        doc: The documents to explain, by name or by number from the problem's `count_from`.
        word: The words to explain.
        uncertain: Keep only this many tokens: those whose most probable topic has the lowest
            probability.
        digits: The number of decimal places in rendered text. The default is 3.
        fractions: Whether rendered text shows exact fractions.
        **overrides: Keys that replace those of the problem. With a path, any keyword of `load`.

    Returns:
        A sequence of the selected tokens, which also has `render` and `export`.

    Raises:
        InputError: The problem or an argument is invalid, no token is selected, or the counts of a
            selected word are unknown.

    Warns:
        Notice: The problem's assignments are random, not trained.
    """
    problem = resolve_problem(problem, overrides)
    formatter = NumberFormatter.from_options(digits, fractions)
    token_indices = np.flatnonzero(compute_filter_mask(problem, token, doc, word))
    if problem.background_counts and token is None and word is None:
        # A word with unknown counts is an error only if the caller asked for it.
        word_ids = problem.corpus.word_ids[token_indices]
        token_indices = token_indices[np.isin(word_ids, problem.known_word_ids)]
    check_word_counts_known(problem.background_counts, token_indices, problem.labels)
    if problem.has_random_start:
        emit_notice("These topics are random. Train them first, with `run --sweeps 200 --save`.")

    layout = _choose_layout(problem, token, doc, word, uncertain)
    state = ChainState(problem)
    if layout is _Layout.UNCERTAIN:
        if uncertain is None:
            uncertain = _DEFAULT_UNCERTAIN_COUNT
        max_count = limits.MAX_TOKENS_TRACED_BY_DEFAULT
        uncertain_count = parse_integer(uncertain, ("--uncertain",), 1, max_count)
        if len(token_indices) > 0:
            token_indices = find_uncertain_tokens(state, token_indices, uncertain_count)
    if len(token_indices) == 0:
        raise InputError(
            "word_topic_counts has no row for the word of any selected token, so no weights can be "
            "computed. Add the rows, or select other tokens."
        )
    return WhyResult(state, token_indices, layout, formatter)


def _choose_layout(
    problem: Problem, token: object, doc: object, word: object, uncertain: int | None
) -> _Layout:
    """Return the layout for the most specific argument of `why` that is not None."""
    if uncertain is not None:
        return _Layout.UNCERTAIN
    if token is not None:
        return _Layout.BY_TOKEN
    if word is not None:
        return _Layout.BY_WORD
    if doc is not None:
        return _Layout.BY_DOCUMENT
    return _Layout.BY_TOKEN if can_display_all_tokens(problem.corpus) else _Layout.UNCERTAIN


class WhyResult(Result):
    """The tokens that `why` selected, as a read-only sequence of `Token`."""

    def __init__(
        self,
        state: ChainState,
        token_indices: NDArray[np.intp],
        layout: _Layout,
        formatter: NumberFormatter,
    ) -> None:
        self._state = state
        self._token_indices = token_indices  # into the whole corpus, from 0
        self._layout = layout
        self._formatter = formatter

    def __len__(self) -> int:
        return len(self._token_indices)

    def __getitem__(self, index: int) -> Token:
        details = preview_step(self._state, self._token_indices.item(index))
        return Token.from_details(self._state.problem, details)

    def __iter__(self) -> Iterator[Token]:
        return (self[index] for index in range(len(self)))

    def __repr__(self) -> str:
        return f"<Why, of {pluralize_count(len(self), 'token')}>"

    def export(self, path: PathName, format: str | None = None, *, force: bool = False) -> None:
        """Write the explanation to a file, as --export does.

        Args:
            path: The file to write.
            format: "terminal", "markdown", "html" or "json". The default is the format that the
                suffix of `path` implies.
            force: Whether to replace any file other than an input. By default, only an unedited
                explanation with the same format and input is replaced.

        Raises:
            InputError: The format cannot hold this many tokens, or `path` cannot be written or
                replaced.
        """
        outputs = self.prepare_outputs(Path(path), format, SilentInterface(), force=force)
        write_outputs(self.build_content(outputs), outputs)

    def prepare_outputs(
        self, export_path: Path | None, format: str | None, ui: UserInterface, *, force: bool
    ) -> Outputs:
        """Return the validated destination for `write_outputs`, or raise InputError."""
        output_format = self._choose_format(format, export_path)
        outputs = Outputs(output_format, ui)
        if export_path:
            kind = ExportKind.EXPLANATION
            outputs.export_file = ExportFile(
                export_path, self._state.problem, output_format, kind, ui, force=force
            )
        return outputs

    def build_content(self, outputs: Outputs) -> OutputContent:
        """Return the lazy text that `write_outputs` writes to `outputs`."""
        text_chunks = self.render_chunks(outputs.output_format, outputs.screen)
        return OutputContent(text_chunks, description="the explanation")

    def render_chunks(self, format: str, screen: Screen | None = None) -> Iterable[str]:
        return super().render_chunks(self._choose_format(format, None), screen)

    @property
    def _step_count(self) -> int:
        """The size of the report, as counted against a format's limit on steps."""
        return len(self) if self._layout is _Layout.BY_TOKEN else 1

    def _choose_format(self, format: str | None, path: Path | None) -> str:
        """Return the format that `format` or `path` selects, if it can hold this report."""
        output_format = choose_format(format, path)
        check_step_limit(output_format, self._step_count)
        return output_format

    def _encode_json_lines(self) -> Iterator[str]:
        return (encode_record({"type": "token", **vars(token)}) for token in self)

    def _build_report(self) -> Report:
        title = escape_control_characters(self._state.problem.title)
        return Report(title, self._iter_sections(), self._step_count)

    def _iter_sections(self) -> Iterator[Section]:
        """Yield a section for each token, word or document, or one for all uncertain tokens."""
        builder = WhyReportBuilder(self._state, self._formatter)
        token_indices = self._token_indices
        corpus = self._state.problem.corpus
        match self._layout:
            case _Layout.UNCERTAIN:
                yield builder.build_uncertain_section(token_indices.tolist())
            case _Layout.BY_TOKEN:
                for token_index in token_indices.tolist():
                    yield builder.build_token_section(token_index)
            case _Layout.BY_WORD:
                word_ids = corpus.word_ids[token_indices]
                for word_id in np.unique(word_ids):
                    yield builder.build_word_section(token_indices[word_ids == word_id])
            case _Layout.BY_DOCUMENT:
                for doc in np.unique(corpus.doc_ids[token_indices]).tolist():
                    yield builder.build_document_section(doc)
