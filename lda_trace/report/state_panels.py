"""The panels that show the state of the sampler: all of a small state, or an excerpt.

`WordListBuilder` builds the "Assignments" panel, and the "Topics" panel of `--view lists`.
`CountTableBuilder` builds the two count matrices of `--view tables`.

The parameters `token`, `doc`, `word_id` and `k` are indexes from 0.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from lda_trace.model.corpus import make_topic_array
from lda_trace.model.excerpt import EXCERPT_TOP_WORD_COUNT, MAX_DISPLAYED_WORDS, get_context_range
from lda_trace.model.problem import Problem
from lda_trace.model.state import find_top_counts
from lda_trace.model.step import StepDetails
from lda_trace.report.animation import StepAnimation
from lda_trace.report.equation import get_symbol_table
from lda_trace.report.inline import (
    Blank,
    BlankKind,
    CountedTokens,
    CurrentToken,
    Highlight,
    Inline,
    RemovalState,
    Symbol,
    TopicText,
    UserText,
)
from lda_trace.report.names import (
    format_document_heading,
    format_topic_heading,
    format_topic_label,
    format_word,
    make_carried_topic_blank,
)
from lda_trace.report.page import (
    DocumentLists,
    Panel,
    Table,
    TableKind,
    TopicLists,
    WordEntry,
    WordList,
)

_EMPTY_TEXT = "(empty)"
_MAX_WORD_ROWS_IN_STEP = 30  # more rows would push the calculation off the page

# The count in each topic, by document index or by word ID.
type _CountRows = dict[int, Sequence[int]]


class WordListBuilder(NamedTuple):
    """Builds the panels that list the words of the documents and of the topics.

    Attributes:
        problem: The problem.
        animation: The displayed topics, with their colors and frames.
        z: The topic of each displayed token before the step, or None if it has no topic yet.
            A token that is missing is shown with a blank, for a worksheet.
        current_token: The token that is being sampled, if any.
    """

    problem: Problem
    animation: StepAnimation
    z: Mapping[int, int | None]
    current_token: int | None = None

    # The "Assignments" panel

    def build_documents_panel(self) -> Panel:
        """Return the panel with every token of every document, each with its topic."""
        corpus = self.problem.corpus
        word_lists = []
        for doc in range(corpus.document_count):
            tokens = corpus.get_token_range(doc)
            is_current = self.current_token in tokens
            entries = [
                self._build_token_entry(token, show_symbol=True, in_current_document=is_current)
                for token in tokens
            ]
            suffix = ""
            if self._has_background_tokens(doc):
                suffix = "…"
            elif not tokens:
                suffix = _EMPTY_TEXT
            heading = format_document_heading(self.problem.labels, doc)
            word_lists.append(WordList(heading, entries, is_current=is_current, suffix=suffix))
        return Panel("Assignments", DocumentLists(word_lists))

    def build_context_panel(self, center_token: int, radius: int) -> Panel:
        """Return the panel with `center_token` and up to `radius` tokens on each side of it."""
        corpus, labels = self.problem.corpus, self.problem.labels
        doc = corpus.doc_ids.item(center_token)
        document_tokens = corpus.get_token_range(doc)
        context = get_context_range(corpus, center_token, radius)
        entries = [
            self._build_token_entry(
                token, show_symbol=token == center_token, in_current_document=True
            )
            for token in context
        ]
        has_later_tokens = context.stop < document_tokens.stop or self._has_background_tokens(doc)
        word_list = WordList(
            labels.format_document(doc),
            entries,
            is_current=True,
            prefix="…" if context.start > document_tokens.start else "",
            suffix="…" if has_later_tokens else "",
        )
        title: Inline = "Assignments" if len(context) == len(corpus) else "Assignments nearby"
        if corpus.document_names:
            title = title, ", in ", format_document_heading(labels, doc)
        return Panel(title, DocumentLists([word_list]))

    def _has_background_tokens(self, doc: int) -> bool:
        """Return whether a count table gives the document more tokens than the problem lists."""
        background_counts = self.problem.background_counts
        if background_counts is None or background_counts.doc_topic is None:
            return False
        return bool(background_counts.doc_topic[doc].any())

    def _build_token_entry(
        self, token: int, *, show_symbol: bool, in_current_document: bool
    ) -> WordEntry:
        """Return the entry of `token` in its document: "z_B=2" with `show_symbol`, or else "2"."""
        animation, labels = self.animation, self.problem.labels
        word = format_word(self.problem.corpus.get_word(token))
        symbol = None
        if show_symbol:
            symbols = get_symbol_table(self.problem)
            symbol = symbols.get_assignment_symbol(labels.format_token(token))

        k = self.z.get(token)
        color_index = None
        topic_label: Inline
        if k is not None:
            topic_label = format_topic_label(labels, k)
            color_index = animation.color_by_topic.get(k)
        elif token in self.z:
            topic_label = "?"
        else:
            topic_label = make_carried_topic_blank(labels, token)

        if token == self.current_token:
            return self._build_current_token_entry(word, topic_label, color_index, symbol)
        if animation.is_animated and in_current_document and k is not None:
            counted_word = CountedTokens(word, animation.make_document_highlight(k))
            return WordEntry(counted_word, topic_label, color_index, symbol)
        return WordEntry(word, topic_label, color_index, symbol)

    def _build_current_token_entry(
        self, word: UserText, old_label: Inline, old_color: int | None, symbol: Symbol | None
    ) -> WordEntry:
        """Return the current token's entry. If animated, its topic goes from old to "?" to new."""
        animation, step = self.animation, self.animation.step
        if step is None or not animation.is_animated:
            marked_word = CurrentToken(word, old_color)
            return WordEntry(marked_word, old_label, old_color, symbol, is_current=True)

        new_label = format_topic_label(self.problem.labels, step.new_topic)
        new_color = animation.color_by_topic.get(step.new_topic)
        word_variants = animation.make_variants(
            CurrentToken(word, old_color), CurrentToken(word, None), CurrentToken(word, new_color)
        )
        topic_variants = animation.make_variants(
            TopicText(old_label, old_color), "?", TopicText(new_label, new_color)
        )
        return WordEntry(word_variants, topic_variants, None, symbol, is_current=True)

    # The "Topics" panel

    def build_topics_panel(self, *, show_all_words: bool = True) -> Panel:
        """Return the panel with the words of each topic. `self.z` must contain every token.

        It lists each token ("dog dog cat") if possible. With background counts, or without
        `show_all_words`, it lists each word once, with its count ("dog×2 cat×1").
        """
        problem, topics = self.problem, self.animation.topics
        if show_all_words and problem.background_counts is None:
            tokens_by_topic = self._group_tokens_by_topic()
            word_lists = [self._build_token_list(k, tokens_by_topic[k]) for k in topics]
            return Panel("Topics", TopicLists(word_lists))

        max_words = EXCERPT_TOP_WORD_COUNT
        if show_all_words and len(problem.vocabulary) <= MAX_DISPLAYED_WORDS:
            max_words = MAX_DISPLAYED_WORDS
        _, word_topic, topic_total = problem.compute_counts(make_topic_array(self.z.values()))
        current_word_id = self._current_word_id
        word_lists = []
        for k in topics:
            top_words = find_top_counts(word_topic[:, k], max_words)
            n_kw = 0 if current_word_id is None else word_topic.item(current_word_id, k)
            word_lists.append(self._build_word_count_list(k, top_words, n_kw, topic_total.item(k)))
        return Panel("Topics", TopicLists(word_lists))

    def build_top_words_panel(self, step: StepDetails) -> Panel:
        """Return the panel for a large corpus, from the top words that are attached to `step`."""
        _, n_kw, n_k = step.counts_with_token
        word_lists = [
            self._build_word_count_list(k, step.top_words.get(k, {}), n_kw[k], n_k[k])
            for k in self.animation.topics
        ]
        return Panel("Topics", TopicLists(word_lists))

    def build_blank_topics_panel(self) -> Panel:
        """Return the panel for a worksheet, with a blank in place of each topic's words."""
        blank_kind = BlankKind.LINE if self.problem.background_counts else BlankKind.WORDS
        blank = Blank("This topic's words", kind=blank_kind)
        word_lists = [self._make_topic_list(k, [], blank) for k in self.animation.topics]
        return Panel("Topics", TopicLists(word_lists), "List the words that each topic has now.")

    def _group_tokens_by_topic(self) -> list[list[int]]:
        """Return the tokens of each topic, sorted by word ID so that equal words are adjacent."""
        tokens_by_topic: list[list[int]] = [[] for _ in range(self.problem.topics)]
        word_ids = self.problem.corpus.word_ids.tolist()
        for _, token in sorted(zip(word_ids, self.z, strict=True)):
            k = self.z[token]
            if k is not None:
                tokens_by_topic[k].append(token)
        return tokens_by_topic

    def _build_token_list(self, k: int, tokens: list[int]) -> WordList:
        """Return the list of topic `k`, with one entry for each of its `tokens`."""
        animation, step = self.animation, self.animation.step
        color_index = animation.color_by_topic[k]
        current_word_id = self._current_word_id
        entries = []
        for token in tokens:
            word_id = self.problem.corpus.word_ids.item(token)
            word: Inline = self._format_word_id(word_id)
            if token == self.current_token:
                word = self._format_token_in_old_topic(k)
            elif animation.is_animated:
                is_same_word = word_id == current_word_id
                highlight = animation.make_word_highlight(k, in_n_kw=is_same_word, in_n_k=True)
                word = CountedTokens(word, highlight)
            entries.append(WordEntry(word, "", color_index))
        if step is None or not animation.is_animated or k == step.old_topic:
            return self._make_topic_list(k, entries, "" if entries else _EMPTY_TEXT)

        # The current token may be added to this topic at the draw.
        added_token = self._mark_current_word(k)
        if entries:
            entries.append(WordEntry(animation.reveal_if_drawn(added_token, k), "", color_index))
            return self._make_topic_list(k, entries)
        after_draw = added_token if k == step.new_topic else _EMPTY_TEXT
        suffix = animation.make_variants(_EMPTY_TEXT, _EMPTY_TEXT, after_draw)
        return self._make_topic_list(k, [], suffix)

    def _format_token_in_old_topic(self, k: int) -> Inline:
        """Return the current token in its old topic `k`, struck through once it is removed."""
        animation, step = self.animation, self.animation.step
        included = self._mark_current_word(k)
        if step is None:
            return included
        if not animation.is_animated:
            return included._replace(removal_state=RemovalState.REMOVING)
        removed = included._replace(removal_state=RemovalState.REMOVED)
        after_draw = included if k == step.new_topic else removed
        return animation.make_variants(included, removed, after_draw)

    def _build_word_count_list(
        self, k: int, top_words: dict[int, int], n_kw: int, n_k: int
    ) -> WordList:
        """Return the list of topic `k` as counts: "[goal]×30→29 team×22 … in all: 55→54".

        Args:
            k: The topic.
            top_words: The counts of its most frequent words, by word ID.
            n_kw: Its count of the current token's word, which is listed whatever its rank.
            n_k: Its total count. Like the other counts, this is the value before the step.
        """
        animation, current_word_id = self.animation, self._current_word_id
        color_index = animation.color_by_topic[k]
        count_by_word_id = dict(top_words)
        if current_word_id is not None and n_kw > 0:
            count_by_word_id[current_word_id] = n_kw
        has_current_token = self.current_token is not None and self.z[self.current_token] == k

        entries = []
        for word_id, count in count_by_word_id.items():
            word: Inline = self._format_word_id(word_id)
            tag: Inline = f"×{count}"
            if word_id == current_word_id:
                highlight = animation.make_word_highlight(k, in_n_kw=True, in_n_k=False)
                tag = "×", animation.format_changing_count(count, k, highlight)
                if has_current_token:
                    word = self._mark_current_word(k)
            entries.append(WordEntry(word, tag, color_index))
        if animation.is_animated and n_kw == 0:
            added_word = animation.reveal_if_drawn((self._mark_current_word(k), "×1"), k)
            entries.append(WordEntry(added_word, "", color_index))

        total_highlight = animation.make_word_highlight(k, in_n_kw=False, in_n_k=True)
        total = animation.format_changing_count(n_k, k, total_highlight)
        separator = "…" if sum(count_by_word_id.values()) < n_k else "·"
        return self._make_topic_list(k, entries, (f"{separator} in all: ", total))

    def _make_topic_list(self, k: int, entries: list[WordEntry], suffix: Inline = "") -> WordList:
        heading = format_topic_heading(self.problem.labels, k)
        return WordList(heading, entries, self.animation.color_by_topic[k], suffix=suffix)

    @property
    def _current_word_id(self) -> int | None:
        if self.current_token is None:
            return None
        return self.problem.corpus.word_ids.item(self.current_token)

    def _format_word_id(self, word_id: int) -> UserText:
        return format_word(self.problem.vocabulary[word_id])

    def _mark_current_word(self, k: int) -> CurrentToken:
        """Return the current token's word, marked in the color of topic `k`."""
        word_id = self._current_word_id
        assert word_id is not None
        return CurrentToken(self._format_word_id(word_id), self.animation.color_by_topic[k])


class CountTableBuilder(NamedTuple):
    """Builds the panels "Docs × topics" and "Words × topics".

    Attributes:
        problem: The problem.
        animation: The displayed topics, with their colors and frames.
        current_token: The token that is being sampled, if any.
        hidden_tokens: The tokens whose topics a worksheet must not disclose. Every row that
            counts one of them has blanks.
    """

    problem: Problem
    animation: StepAnimation
    current_token: int | None = None
    hidden_tokens: Collection[int] = ()

    def build_full_panels(self, z: Mapping[int, int | None]) -> list[Panel]:
        """Return both tables, counted from `z`, which must contain the topic of every token.

        In a step with too many words, only the current token's word has a row of its own.
        """
        problem = self.problem
        doc_topic, word_topic, topic_total = problem.compute_counts(make_topic_array(z.values()))
        word_ids = problem.known_word_ids
        if self.current_token is not None and len(word_ids) > _MAX_WORD_ROWS_IN_STEP:
            word_ids = [problem.corpus.word_ids.item(self.current_token)]
        document_counts: _CountRows = dict(enumerate(doc_topic.tolist()))
        word_counts: _CountRows = {word_id: word_topic[word_id].tolist() for word_id in word_ids}
        return self._build_panels(document_counts, word_counts, topic_total.tolist())

    def build_excerpt_panels(self, step: StepDetails) -> list[Panel]:
        """Return both tables with only the rows that `step` uses."""
        corpus = self.problem.corpus
        n_dk, n_kw, n_k = step.counts_with_token
        doc, word_id = corpus.doc_ids.item(step.token), corpus.word_ids.item(step.token)
        return self._build_panels({doc: n_dk}, {word_id: n_kw}, n_k)

    def _build_panels(
        self, document_counts: _CountRows, word_counts: _CountRows, n_k: Sequence[int]
    ) -> list[Panel]:
        """Return both tables with the given rows, and with `n_k` as the row of totals."""
        problem, animation = self.problem, self.animation
        make_highlight = partial(animation.make_word_highlight, in_n_kw=False, in_n_k=True)
        total_cells = self._build_cells(n_k, make_highlight, is_hidden=bool(self.hidden_tokens))
        total_row = ["total", *total_cells]

        document_rows = [
            self._build_document_row(doc, n_dk) for doc, n_dk in document_counts.items()
        ]
        has_all_documents = len(document_counts) == problem.corpus.document_count
        if has_all_documents and problem.background_counts is None:
            document_rows.append(total_row)  # These rows count every token, so they sum to n_k.

        word_rows = [self._build_word_row(word_id, n_kw) for word_id, n_kw in word_counts.items()]
        if len(word_counts) < problem.vocabulary_size:
            word_rows.append(self._build_other_words_row(word_counts, n_k))
        word_rows.append(total_row)

        headings: list[Inline] = [""]
        for k in animation.topics:
            headings.append(animation.apply_topic_color(format_topic_label(problem.labels, k), k))
        if len(animation.topics) < problem.topics:
            headings.append("others")
        return [
            Panel("Docs × topics", Table(headings, document_rows, TableKind.COUNTS)),
            Panel("Words × topics", Table(headings, word_rows, TableKind.COUNTS)),
        ]

    def _build_document_row(self, doc: int, n_dk: Sequence[int]) -> list[Inline]:
        tokens = self.problem.corpus.get_token_range(doc)
        is_current = self.current_token in tokens
        make_highlight = self.animation.make_document_highlight if is_current else None
        is_hidden = any(token in tokens for token in self.hidden_tokens)
        heading = format_document_heading(self.problem.labels, doc)
        return [heading, *self._build_cells(n_dk, make_highlight, is_hidden=is_hidden)]

    def _build_word_row(self, word_id: int, n_kw: Sequence[int]) -> list[Inline]:
        """Return a word's row of the count table. The current token's word is highlighted."""
        word_ids = self.problem.corpus.word_ids
        word = format_word(self.problem.vocabulary[word_id])
        is_hidden = any(word_ids[token] == word_id for token in self.hidden_tokens)
        if self.current_token is None or word_ids[self.current_token] != word_id:
            return [word, *self._build_cells(n_kw, is_hidden=is_hidden)]
        make_highlight = partial(self.animation.make_word_highlight, in_n_kw=True, in_n_k=False)
        cells = self._build_cells(n_kw, make_highlight, is_hidden=is_hidden)
        return [CurrentToken(word, None), *cells]

    def _build_other_words_row(self, word_counts: _CountRows, n_k: Sequence[int]) -> list[Inline]:
        """Return the row with the total counts of the words that are not in `word_counts`."""
        word_ids = self.problem.corpus.word_ids
        other_counts = np.subtract(n_k, np.sum(list(word_counts.values()), axis=0))
        is_hidden = any(word_ids[token] not in word_counts for token in self.hidden_tokens)
        return ["other words", *self._build_cells(other_counts.tolist(), is_hidden=is_hidden)]

    def _build_cells(
        self,
        counts: Sequence[int],
        make_highlight: Callable[[int | None], Highlight] | None = None,
        *,
        is_hidden: bool,
    ) -> list[Inline]:
        """Return a cell for each displayed topic, and one for the sum of any other topics.

        Args:
            counts: The row's count in each topic, before the step.
            make_highlight: Returns the highlight for a topic, or for the other topics if given
                None. It is passed only if the row counts the current token, and so changes.
            is_hidden: Whether to return blanks in place of the counts.
        """
        animation, topics = self.animation, self.animation.topics
        if is_hidden:
            return [Blank("A count, after your answers") for _ in topics]

        cells: list[Inline] = []
        for k in topics:
            if make_highlight is None:
                cells.append(str(counts[k]))
            else:
                cells.append(animation.format_changing_count(counts[k], k, make_highlight(k)))
        if len(topics) < len(counts):
            other_count = sum(counts) - sum(counts[k] for k in topics)
            if make_highlight is not None and animation.is_animated:
                cells.append(CountedTokens(str(other_count), make_highlight(None), other_count))
            else:
                cells.append(str(other_count))
        return cells
