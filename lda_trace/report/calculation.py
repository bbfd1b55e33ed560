"""The calculation of a step: each topic's weight and probability, and then the draw."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property
from itertools import accumulate, groupby

from lda_trace import sampler
from lda_trace.model.labels import Labels
from lda_trace.model.problem import Problem
from lda_trace.model.step import StepDetails
from lda_trace.report.animation import StepAnimation
from lda_trace.report.equation import build_formula, get_symbol_table, order_factors
from lda_trace.report.inline import Inline, UserText, join_as_list
from lda_trace.report.names import (
    describe_tie_rule,
    format_topic_heading,
    format_topic_label,
    format_topic_phrase,
)
from lda_trace.report.numbers import (
    NumberFormatter,
    find_separating_decimal_places,
    format_rounded,
)
from lda_trace.report.page import (
    BarSegment,
    Block,
    Calculation,
    CalculationRow,
    Paragraph,
    ProbabilityBar,
    Ratio,
)
from lda_trace.text_utils import escape_control_characters, format_exact, pluralize_count

_MAX_HEADING_WORD_LENGTH = 12
_MAX_LISTED_TIED_TOPICS = 6
# In characters. A u from the problem file is normally shown exactly, and a random u is rounded.
_MAX_EXACT_U_LENGTH = 12


class TopicWeights:
    """The weights of one step as exact fractions, and the `Calculation` block that shows them.

    The sampler's weights are floats. They are recomputed here so that every displayed digit is
    rounded from the exact value.

    Attributes:
        step: The step, whose counts exclude the current token.
        formatter: The number format.
        priors: The priors: the problem's, or the wrong ones that a diagnosis demonstrates.
        labels, notation, symbols: Those of the problem.
        factors: For each topic, its two factors, in the order and the form of the notation.
        weights: For each topic, the product of its factors.
        total: The sum of `weights`.
    """

    def __init__(
        self,
        problem: Problem,
        step: StepDetails,
        formatter: NumberFormatter,
        priors: sampler.Priors[Fraction],
    ) -> None:
        self.step = step
        self.formatter = formatter
        self.priors = priors
        self.labels = problem.labels
        self.notation = problem.notation
        self.symbols = get_symbol_table(problem)
        self._n_d = sum(step.counts.n_dk)

        self.factors: list[tuple[Fraction, Fraction]] = []
        for document_factor, word_factor in sampler.compute_factors(step.counts, priors):
            if not self.notation.document_denominator:
                document_factor *= self._n_d + priors.alpha_sum
            self.factors.append(order_factors(self.notation, document_factor, word_factor))
        self.weights = [first * second for first, second in self.factors]
        self.total = sum(self.weights, Fraction(0))

    def compute_probability(self, k: int) -> Fraction:
        """Return the exact probability of topic `k`."""
        return self.weights[k] / self.total

    def build_calculation(self, animation: StepAnimation) -> Calculation:
        """Return the block with a row for each displayed topic, and one row for all others."""
        rows = [self._build_topic_row(k, animation) for k in animation.topics]
        if len(animation.topics) < len(self.weights):
            rows.append(self._build_other_topics_row(animation))
        return self.assemble_calculation(
            rows,
            animation,
            n_d=str(self._n_d),
            alpha_sum=self._alpha_sum_text,
            v_beta=self._v_beta_text,
            total=self.formatter.format_fraction(self.total),
        )

    def assemble_calculation(
        self,
        rows: list[CalculationRow],
        animation: StepAnimation,
        *,
        n_d: Inline,
        alpha_sum: Inline,
        v_beta: Inline,
        total: Inline,
    ) -> Calculation:
        """Return the block that holds `rows`, with its headings and its shared formula.

        The keyword arguments are the values that all rows share, and `total` is the sum of the
        weights. A worksheet passes blanks for them.
        """
        symbols = self.symbols
        first_alpha, *other_alphas = (self.priors.alpha[k] for k in animation.topics)
        alpha = symbols["α_k"]
        if all(other_alpha == first_alpha for other_alpha in other_alphas):
            alpha = self.formatter.format_prior(first_alpha)
        beta = self.formatter.format_prior(self.priors.beta)
        shared_formula = build_formula(
            self.notation,
            subject=("p(", symbols["z"], " = ", symbols["k"], ")"),
            document_ratio=Ratio(symbols["n_dk"], alpha, n_d, alpha_sum),
            word_ratio=Ratio(symbols["n_kw"], beta, symbols["n_k"], v_beta),
        )
        factor_headings = format_factor_headings(self.labels, self.step.token)
        return Calculation(
            headings=(*order_factors(self.notation, *factor_headings), "weight", "probability"),
            rows=rows,
            probability_frame=animation.sum_frame,
            shared_formula=shared_formula,
            topic_letter=symbols["k"],
            total=total,
        )

    def format_subject(self, k: int) -> Inline:
        """Return the left-hand side of the formula of topic `k`, such as "p(z_A = 1)"."""
        z = self.symbols.get_assignment_symbol(self.labels.format_token(self.step.token))
        return "p(", z, " = ", format_topic_label(self.labels, k), ")"

    @cached_property
    def _alpha_sum_text(self) -> str:
        return self.formatter.format_prior(self.priors.alpha_sum)

    @cached_property
    def _v_beta_text(self) -> str:
        return self.formatter.format_prior(self.priors.v_beta)

    def _build_topic_row(self, k: int, animation: StepAnimation) -> CalculationRow:
        """Return the row of topic `k`, with the step's counts substituted into the formula."""
        counts, formatter = self.step.counts, self.formatter
        n_dk, n_d, n_kw, n_k = animation.format_formula_counts(
            k, counts.n_dk[k], self._n_d, counts.n_kw[k], counts.n_k[k]
        )
        alpha = formatter.format_prior(self.priors.alpha[k])
        beta = formatter.format_prior(self.priors.beta)
        document_ratio = Ratio(n_dk, alpha, n_d, self._alpha_sum_text)
        word_ratio = Ratio(n_kw, beta, n_k, self._v_beta_text)
        first, second = self.factors[k]
        probability = self.compute_probability(k)
        return CalculationRow(
            label=format_topic_label(self.labels, k),
            color_index=animation.color_by_topic[k],
            frame_index=animation.get_row_frame(k),
            formula=build_formula(
                self.notation, self.format_subject(k), document_ratio, word_ratio
            ),
            factors=(formatter.format_fraction(first), formatter.format_fraction(second)),
            weight=formatter.format_fraction(self.weights[k]),
            probability=formatter.format_fraction(probability),
            bar_fraction=float(probability),
        )

    def _build_other_topics_row(self, animation: StepAnimation) -> CalculationRow:
        """Return the row with the total weight of the topics that are not displayed."""
        topic_count = len(self.weights) - len(animation.topics)
        weight = self.total - sum(self.weights[k] for k in animation.topics)
        probability = weight / self.total
        return CalculationRow(
            label=pluralize_count(topic_count, "other topic"),
            color_index=None,
            frame_index=animation.other_topics_frame,
            formula=None,
            factors=("", ""),
            weight=self.formatter.format_fraction(weight),
            probability=self.formatter.format_fraction(probability),
            bar_fraction=float(probability),
        )


def format_factor_headings(labels: Labels, token: int) -> tuple[Inline, Inline]:
    """Return the headings of the document factor and the word factor: `in Doc 1`, `of "dog"`."""
    document_heading = f"in {labels.format_document(labels.corpus.doc_ids.item(token))}"
    word = escape_control_characters(labels.corpus.get_word(token))
    if len(word) > _MAX_HEADING_WORD_LENGTH:
        return document_heading, ("of ", "this word")
    return document_heading, ("of ", UserText(word, is_quoted=True))


# The draw


def build_draw_blocks(topic_weights: TopicWeights, animation: StepAnimation) -> list[Block]:
    """Return the blocks that state the sum of the weights and how the new topic was selected.

    They are a paragraph and, if the topic was drawn with a uniform u, a probability bar.
    """
    step, labels = topic_weights.step, topic_weights.labels
    new_topic = step.new_topic
    bars: list[Block] = []
    explanation: Inline
    if step.is_chosen:
        heading = animation.apply_topic_color(format_topic_heading(labels, new_topic), new_topic)
        explanation = heading, " was chosen, not drawn."
    elif step.u is None:
        explanation = _describe_argmax(topic_weights, animation)
    else:
        u_text, start_text, stop_text = format_u_and_interval(topic_weights, step.u)
        topic = animation.apply_topic_color(format_topic_phrase(labels, new_topic), new_topic)
        interval = ("the share of ", topic) if labels.topic_names else (topic, "'s share")
        explanation = f"u = {u_text} falls in ", interval, f", {start_text} to {stop_text}."
        segments = list(_iter_bar_segments(topic_weights, animation))
        bars.append(ProbabilityBar(segments, float(step.u), f"u = {u_text}", animation.draw_frame))

    total_text = topic_weights.formatter.format_fraction(topic_weights.total)
    sentences = (
        animation.reveal_at_frame(animation.sum_frame, f"The weights sum to {total_text}."),
        " ",
        animation.reveal_at_frame(animation.draw_frame, explanation),
    )
    return [Paragraph(sentences), *bars]


def format_u_and_interval(topic_weights: TopicWeights, u: Fraction) -> tuple[str, str, str]:
    """Return `u`, and the start and the stop of the new topic's interval, as text.

    They have enough decimal places for a reader to see that `u` is in the interval.
    """
    new_topic, formatter = topic_weights.step.new_topic, topic_weights.formatter
    start = sum(topic_weights.weights[:new_topic]) / topic_weights.total
    stop = start + topic_weights.compute_probability(new_topic)
    u_text = format_exact(u)
    if u == start:
        return u_text, u_text, formatter.format_fraction(stop)

    decimal_places = find_separating_decimal_places(u, start, stop, formatter.decimal_places)
    if len(u_text) > _MAX_EXACT_U_LENGTH:
        u_text = format_rounded(u, decimal_places)
    precise_formatter = formatter._replace(decimal_places=decimal_places)
    return u_text, precise_formatter.format_fraction(start), precise_formatter.format_fraction(stop)


def _describe_argmax(topic_weights: TopicWeights, animation: StepAnimation) -> Inline:
    """Return the sentence that names the most probable topic, and any topics that tie with it."""
    labels, new_topic = topic_weights.labels, topic_weights.step.new_topic
    max_weight = topic_weights.weights[new_topic]
    tied_topics = [k for k, weight in enumerate(topic_weights.weights) if weight == max_weight]
    if len(tied_topics) == 1:
        heading = animation.apply_topic_color(format_topic_heading(labels, new_topic), new_topic)
        return heading, " is the heaviest."

    subject: Inline = f"{len(tied_topics)} topics"
    if len(tied_topics) <= _MAX_LISTED_TIED_TOPICS:
        subject = "Topics ", join_as_list([format_topic_label(labels, k) for k in tied_topics])
    topic = animation.apply_topic_color(format_topic_phrase(labels, new_topic), new_topic)
    return subject, f" tie, and a tie goes to the {describe_tie_rule(labels)}: ", topic, "."


def _iter_bar_segments(
    topic_weights: TopicWeights, animation: StepAnimation
) -> Iterator[BarSegment]:
    """Yield a segment for each displayed topic, and one for each run of adjacent other topics."""
    step = topic_weights.step
    boundaries = list(accumulate(step.probabilities, initial=0.0))
    # Each displayed topic has a different color, and all other topics have None.
    for color_index, group in groupby(range(len(step.weights)), key=animation.color_by_topic.get):
        topics = list(group)
        first_topic, last_topic = topics[0], topics[-1]
        name = "" if color_index is None else format_topic_label(topic_weights.labels, first_topic)
        start, stop = boundaries[first_topic], boundaries[last_topic + 1]
        yield BarSegment(name, color_index, start, stop, is_drawn=first_topic == step.new_topic)
