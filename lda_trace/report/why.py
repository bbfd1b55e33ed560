"""The reports of `why`: on one token, one word, one document, or the most uncertain tokens."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from lda_trace.model.excerpt import MAX_DISPLAYED_TOPICS, get_context_range
from lda_trace.model.state import ChainState, find_top_counts
from lda_trace.model.step import preview_step
from lda_trace.report.animation import StepAnimation, apply_default_topic_color
from lda_trace.report.calculation import TopicWeights
from lda_trace.report.equation import THETA_TEMPLATE, get_symbol_table, order_factors
from lda_trace.report.inline import CurrentToken, Inline, format_template, join_inlines
from lda_trace.report.names import (
    format_document_heading,
    format_top_words,
    format_topic_heading,
    format_topic_label,
    format_topic_phrase,
    format_word,
)
from lda_trace.report.numbers import NumberFormatter
from lda_trace.report.page import (
    Block,
    Columns,
    DocumentLists,
    Panel,
    Paragraph,
    ParagraphStyle,
    Section,
    Table,
    TableKind,
    WordEntry,
    WordList,
)
from lda_trace.report.step import StepSectionBuilder
from lda_trace.text_utils import pluralize_count

_MAX_EXAMPLES_PER_TOPIC = 3
_CONTEXT_RADIUS = 4  # tokens on each side
_MAX_WORDS_PER_TOPIC = 6
_MAX_LISTED_TOPICS = 20
_MAX_RATIO_DECIMAL_PLACES = 2


class WhyReportBuilder:
    """Builds the sections that explain a state. It never changes the state.

    The parameters `token`, `doc` and `k` are indexes from 0.
    """

    def __init__(self, state: ChainState, formatter: NumberFormatter) -> None:
        self.state = state
        self.problem = state.problem
        self.labels = state.problem.labels
        self.formatter = formatter
        self._step_builder = StepSectionBuilder(state.problem, last_step=0, formatter=formatter)

    def build_token_section(self, token: int) -> Section:
        """Return the calculation that would resample `token`, and which factor decides it."""
        step = preview_step(self.state, token).attach_top_words(self.state, has_moved=False)
        animation = StepAnimation(step.select_displayed_topics(), step)
        topic_weights = self._step_builder.compute_weights(step)
        blocks: list[Block] = [
            Columns(self._step_builder.build_state_panels(step, animation)),
            Paragraph(self._step_builder.describe_removal(step, animation)),
            topic_weights.build_calculation(animation),
        ]
        outcome = [
            Paragraph(f"The weights sum to {self.formatter.format_fraction(topic_weights.total)}."),
            Paragraph(_explain_most_probable(topic_weights, animation), ParagraphStyle.RESULT),
        ]
        return Section(f"Token {self.labels.format_token(token)}", blocks, outcome)

    def build_word_section(self, tokens: NDArray[np.intp]) -> Section:
        """Return the topics of one word, with examples of the word in each topic.

        Args:
            tokens: The word's tokens in the selected documents, shape (n,) with n ≥ 1.
        """
        corpus, topic_count = self.problem.corpus, self.problem.topics
        word_id = corpus.word_ids.item(tokens.item(0))
        z = self.state.z[tokens]
        is_assigned = z < topic_count
        has_all_tokens = len(tokens) == corpus.word_frequencies[word_id]
        if has_all_tokens:
            counts = self.state.word_topic[word_id]  # This includes any background counts.
        else:
            counts = np.bincount(z[is_assigned], minlength=topic_count).astype(np.int32)
        total_count = int(counts.sum())
        used_topics = _rank_used_topics(counts)
        animation = StepAnimation(used_topics[:MAX_DISPLAYED_TOPICS])

        text = f" has {pluralize_count(total_count, 'token')}"
        if not has_all_tokens:
            text += " in these documents"
        text += f", in {pluralize_count(len(used_topics), 'topic')}."
        unassigned_count = np.count_nonzero(~is_assigned)
        if unassigned_count:
            text += f" No topic is given yet for {unassigned_count:,} more."
        word = format_word(corpus.vocabulary[word_id], is_quoted=True)
        blocks: list[Block] = [Paragraph((word, text))]

        if used_topics:
            proportions = {k: Fraction(counts.item(k), total_count) for k in used_topics}
            blocks.append(self._build_topic_table(counts, proportions, "share", animation))
        # A topic that has the word only in its background counts has no token to show.
        topics_with_examples = [k for k in used_topics if k in z]
        for k in topics_with_examples[:MAX_DISPLAYED_TOPICS]:
            blocks.append(Columns([self._build_examples_panel(tokens[z == k], k, animation)]))
        return Section("A word's topics", blocks)

    def build_document_section(self, doc: int) -> Section:
        """Return the words of document `doc` with their topics, and the document's θ."""
        problem = self.problem
        counts = self.state.doc_topic[doc]
        topics = _rank_used_topics(counts)
        animation = StepAnimation(topics[:MAX_DISPLAYED_TOPICS])

        z = self.state.get_token_topics(problem.corpus.get_token_range(doc))
        entries = [self._build_token_entry(token, k, animation) for token, k in z.items()]
        words_panel = Panel(
            title=(format_document_heading(self.labels, doc), ": its words and their topics"),
            content=DocumentLists([WordList(self.labels.format_document(doc), entries)]),
        )

        if problem.topics <= MAX_DISPLAYED_TOPICS:  # List the topics with no tokens too.
            topics += np.flatnonzero(counts == 0).tolist()
        theta = self.state.compute_theta(problem.priors, doc)
        proportions = {k: theta[k] for k in topics}
        symbols = get_symbol_table(problem)
        topics_panel = Panel(
            title=symbols.format_template("Its topics, {θ}"),
            content=self._build_topic_table(counts, proportions, symbols["θ"], animation),
            note=symbols.format_template(THETA_TEMPLATE),
        )
        return Section("A document's topics", [Columns([words_panel]), Columns([topics_panel])])

    def build_uncertain_section(self, tokens: Sequence[int]) -> Section:
        """Return a table of `tokens`, each with its current and its most probable topic."""
        labels = self.labels
        rows = []
        for token in tokens:
            step = preview_step(self.state, token)
            current_topic: Inline = "?"
            if step.old_topic is not None:
                current_topic = format_topic_label(labels, step.old_topic)
            k = step.new_topic
            row = (
                labels.format_token(token),
                current_topic,
                apply_default_topic_color(format_topic_label(labels, k), k),
                self._format_probability(token, k),
                self._format_context(token, color_index=None),
            )
            rows.append(row)
        headings = ["token", "topic", "likeliest", "its probability", "context"]
        return Section("The tokens in most doubt", [Table(headings, rows, TableKind.PROSE)])

    def _build_token_entry(self, token: int, k: int | None, animation: StepAnimation) -> WordEntry:
        """Return the word of `token` with its topic `k`, or with "?" if it has no topic."""
        word = format_word(self.problem.corpus.get_word(token))
        if k is None:
            return WordEntry(word, "?", None)
        return WordEntry(word, format_topic_label(self.labels, k), animation.color_by_topic.get(k))

    def _build_topic_table(
        self,
        counts: NDArray[np.int32],
        proportions: dict[int, Fraction],
        proportion_heading: Inline,
        animation: StepAnimation,
    ) -> Table:
        """Return a table of topics with their counts, proportions and top words.

        Only the first `_MAX_LISTED_TOPICS` topics of `proportions` get a row. If their proportions
        sum to less than 1, a last row, "others", has the remaining count and proportion.

        Args:
            counts: The token count of each topic, shape (K,).
            proportions: The proportion of each candidate topic, in the order of the rows.
            proportion_heading: The heading of the column of proportions.
            animation: The colors of the topics.
        """
        listed_topics = list(proportions)[:_MAX_LISTED_TOPICS]
        rows = []
        for k in listed_topics:
            heading = animation.apply_topic_color(format_topic_heading(self.labels, k), k)
            proportion = self.formatter.format_fraction(proportions[k])
            words = format_top_words(self.state, k, _MAX_WORDS_PER_TOPIC)
            rows.append([heading, f"{counts[k]:,}", proportion, words])

        other_proportion = Fraction(1) - sum(proportions[k] for k in listed_topics)
        if other_proportion > 0:
            other_count = counts.sum() - counts[listed_topics].sum()
            proportion = self.formatter.format_fraction(other_proportion)
            rows.append(["others", f"{other_count:,}", proportion, ""])
        return Table(["", "tokens", proportion_heading, "top words"], rows, TableKind.PROSE)

    def _build_examples_panel(
        self, tokens: NDArray[np.intp], k: int, animation: StepAnimation
    ) -> Panel:
        """Return a few evenly spaced examples of `tokens`, which are in topic `k`, in context."""
        positions = np.linspace(0, len(tokens) - 1, _MAX_EXAMPLES_PER_TOPIC)
        example_indexes = np.unique(positions.round().astype(int))
        rows = [
            (
                self.labels.format_token(token),
                self._format_probability(token, k),
                self._format_context(token, animation.color_by_topic.get(k)),
            )
            for token in tokens[example_indexes].tolist()
        ]
        table = Table(["token", "probability", "context"], rows, TableKind.PROSE)
        return Panel(("In ", format_topic_phrase(self.labels, k)), table)

    def _format_probability(self, token: int, k: int) -> str:
        """Return the probability that `token` would get topic `k` if it were resampled now."""
        topic_weights = self._step_builder.compute_weights(preview_step(self.state, token))
        return self.formatter.format_fraction(topic_weights.compute_probability(k))

    def _format_context(self, center_token: int, color_index: int | None) -> Inline:
        """Return `center_token`, marked, among its neighbors, and its document if that is named."""
        corpus = self.problem.corpus
        words: list[Inline] = []
        for token in get_context_range(corpus, center_token, _CONTEXT_RADIUS):
            word = format_word(corpus.get_word(token))
            words.append(CurrentToken(word, color_index) if token == center_token else word)
        context = join_inlines(" ", words)
        if not corpus.document_names:
            return context
        heading = format_document_heading(self.labels, corpus.doc_ids.item(center_token))
        return context, " (", heading, ")"


def _rank_used_topics(counts: NDArray[np.int32]) -> list[int]:
    """Return the topics whose entry in `counts`, shape (K,), is not 0, the largest first."""
    return list(find_top_counts(counts, len(counts)))


def _explain_most_probable(topic_weights: TopicWeights, animation: StepAnimation) -> Inline:
    """Return sentences that compare the most probable topic with one alternative.

    The alternative is the token's current topic. If that is the most probable one, or the token
    has no topic, the alternative is the second most probable topic.
    """
    weights, current_topic = topic_weights.weights, topic_weights.step.old_topic
    if len(weights) == 1:
        return "There is only one topic."
    # Among equal weights, the current topic is first.
    ranked_topics = sorted(range(len(weights)), key=lambda k: (-weights[k], k != current_topic))
    best_topic, other_topic = ranked_topics[:2]

    if current_topic is None:
        template = "The likeliest is {best} ({best_p}), ahead of {other} ({other_p}). "
    elif current_topic == best_topic:
        template = "Its own, {best}, is the likeliest ({best_p}), ahead of {other} ({other_p}). "
    else:
        other_topic = current_topic
        template = (
            "It has {other} ({other_p}), though {best} is likelier ({best_p}): "
            "a draw need not take the likeliest. "
        )

    labels, formatter = topic_weights.labels, topic_weights.formatter
    best = animation.apply_topic_color(format_topic_phrase(labels, best_topic), best_topic)
    other = animation.apply_topic_color(format_topic_phrase(labels, other_topic), other_topic)
    best_p = formatter.format_fraction(topic_weights.compute_probability(best_topic))
    other_p = formatter.format_fraction(topic_weights.compute_probability(other_topic))
    if weights[best_topic] == weights[other_topic]:
        return "Neither factor decides it: ", best, " and ", other, f" tie, at {best_p} each."
    ranking = format_template(template, best=best, other=other, best_p=best_p, other_p=other_p)
    return ranking, _compare_factors(topic_weights, best_topic, other_topic, best)


def _compare_factors(
    topic_weights: TopicWeights, best_topic: int, other_topic: int, best_phrase: Inline
) -> Inline:
    """Return the sentence that says which factor favors `best_topic` more, and by what ratios.

    `best_phrase` is the text that names `best_topic`.
    """
    notation, factors = topic_weights.notation, topic_weights.factors
    best_document_factor, best_word_factor = order_factors(notation, *factors[best_topic])
    other_document_factor, other_word_factor = order_factors(notation, *factors[other_topic])
    document_ratio = best_document_factor / other_document_factor
    word_ratio = best_word_factor / other_word_factor
    if document_ratio > word_ratio:
        conclusion = "The document decides"
    elif document_ratio < word_ratio:
        conclusion = "The word decides"
    else:
        conclusion = "Both factors speak equally"

    decimal_places = min(topic_weights.formatter.decimal_places, _MAX_RATIO_DECIMAL_PLACES)
    formatter = topic_weights.formatter._replace(decimal_places=decimal_places)
    ratios = (
        f": its document's factor is {formatter.format_fraction(document_ratio)} times the "
        f"other's, and its word's factor {formatter.format_fraction(word_ratio)} times."
    )
    return f"{conclusion} for ", best_phrase, ratios
