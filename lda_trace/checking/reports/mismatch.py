"""The section that shows a wrong step: the usual slide, followed by what went wrong."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from math import isfinite

from lda_trace import sampler
from lda_trace.checking.comparison import TermMismatch, iter_wrong_counts
from lda_trace.checking.diagnosis.assumptions import UNASSIGNED, TokenGroup
from lda_trace.checking.diagnosis.count_inference import ExpectedRow
from lda_trace.checking.diagnosis.mismatch import Mismatch
from lda_trace.checking.diagnosis.result import Diagnosis, DrawMismatch
from lda_trace.checking.diagnosis.search import MatchResult
from lda_trace.checking.mistakes.variant import COUNT_NAMES, FaultLocation
from lda_trace.model.corpus import make_topic_array
from lda_trace.model.draws import UniformStream
from lda_trace.model.excerpt import MAX_DISPLAYED_TOPICS
from lda_trace.model.problem import Problem
from lda_trace.model.state import ChainState
from lda_trace.model.step import StepDetails, preview_step
from lda_trace.report.animation import StepAnimation
from lda_trace.report.calculation import TopicWeights
from lda_trace.report.equation import get_symbol_table
from lda_trace.report.inline import Inline, format_template, join_inlines
from lda_trace.report.names import (
    format_topic_heading,
    format_topic_label,
    format_topic_phrase,
    format_user_text,
    format_word,
)
from lda_trace.report.page import Block, Paragraph, ParagraphStyle, Section, Table, TableKind
from lda_trace.report.step import StepSectionBuilder
from lda_trace.sampler import Counts
from lda_trace.text_utils import format_exact, truncate_items

_MAX_DECIMAL_PLACES = 12
_MAX_U = 1 - Fraction(1, 10**9)  # a logged u may have been rounded up to 1
_DIAGNOSTIC_ADVICE = (
    "For weights that determine them, log every digit on the problem from "
    "`lda-trace example diagnostic`."
)


class MismatchSectionBuilder:
    """Builds the section for a step with wrong weights, or with a wrong draw."""

    def __init__(self, diagnosis: Diagnosis, step_builder: StepSectionBuilder) -> None:
        self._diagnosis = diagnosis
        self._step_builder = step_builder
        self._problem = step_builder.problem

    def build_weights_section(self, mismatch: Mismatch) -> Section:
        """Return the section for the first wrong weights, with the slide if z is known."""
        record_index = mismatch.record_index
        introduction = self._format_introduction(mismatch.match, record_index)
        step = self._build_expected_step(mismatch.match, record_index, mismatch.group)
        blocks: list[Block] = [_build_summary(introduction, mismatch)]
        if step:
            blocks.append(
                _build_comparison_table(self._step_builder.compute_weights(step), mismatch)
            )
        is_formula_known = FaultLocation.FORMULA not in self._diagnosis.fault_locations
        blocks += self._iter_details(mismatch, step, is_formula_known=is_formula_known)
        if step:
            return self._step_builder.build_section(step, outcome=blocks)
        return Section(self._format_title(record_index), blocks)

    def build_counts_section(self, mismatch: Mismatch) -> Section:
        """Return the section for weights that even the user's own wrong formula does not give."""
        title = self._format_title(mismatch.record_index)
        step = self._build_expected_step(mismatch.match, mismatch.record_index, mismatch.group)
        summary = _build_summary(f"{title} is wrong by your own formula too.", mismatch)
        return Section(title, [summary, *self._iter_details(mismatch, step, is_formula_known=True)])

    def build_draw_section(self, wrong_draw: DrawMismatch) -> Section:
        """Return the section for a step with correct weights and a wrong new topic."""
        record_index = wrong_draw.record_index
        match = self._diagnosis.correct_match
        record = self._diagnosis.records[record_index]
        sentences = (
            self._format_introduction(match, record_index),
            " Your weights are right, but you took ",
            format_topic_phrase(self._problem.labels, record.new_topic or 0),
            ", which the draw does not give.",
        )
        summary = Paragraph(sentences, ParagraphStyle.RESULT)
        step = self._build_expected_step(match, record_index, match.get_step(record_index).group)
        if not step:
            reason = Paragraph(f"u = {record.u} does not fall in its share.")
            return Section(self._format_title(record_index), [summary, reason])

        if wrong_draw.expected_topic is None:  # the record contradicts its own u
            u = min(Fraction(record.u or 0), _MAX_U)
            weights = self._step_builder.compute_weights(step).weights
            step = step._replace(u=u, new_topic=sampler.draw(weights, u))
        else:
            draw = self._problem.draw
            step = step._replace(
                u=UniformStream(draw, self._problem.seed).get_exact_uniform(step.step_index),
                is_chosen=bool(draw.topics),
                new_topic=wrong_draw.expected_topic,
            )
        section = self._step_builder.build_section(step)
        return section._replace(outcome=[*section.outcome, summary])

    def _iter_details(
        self, mismatch: Mismatch, step: StepDetails | None, *, is_formula_known: bool
    ) -> Iterator[Block]:
        """Yield the wrong topic and the wrong counts, as far as they are known.

        Both are meaningful only if `mismatch` was found with the formula that the user has.
        """
        if is_formula_known and step and mismatch.outlier_topic is not None:
            topic_weights = self._step_builder.compute_weights(step)
            yield _build_outlier_paragraph(topic_weights, mismatch.outlier_topic, mismatch)
        # With a document omitted, the tokens of the problem are not those of the log.
        has_same_tokens = self._diagnosis.best_match.assumptions.omitted_document is None
        if is_formula_known and has_same_tokens and mismatch.actual_counts:
            yield from _CountComparison(self._diagnosis, mismatch).iter_blocks(
                mismatch.actual_counts
            )
        elif not step:
            logged_numbers = truncate_items(mismatch.record.numbers.texts, MAX_DISPLAYED_TOPICS)
            yield Paragraph(f"You logged {logged_numbers}.")

    def _format_title(self, record_index: int) -> str:
        return f"Step {self._diagnosis.get_step_number(record_index):,}"

    def _format_introduction(self, match: MatchResult, record_index: int) -> str:
        """Return the sentence that names the first wrong step and its line."""
        title = self._format_title(record_index)
        line_number = self._diagnosis.records[record_index].line_number
        statement = f"{title} is the first that is wrong (line {line_number:,})"
        if match.assumptions.first_record_index:
            return f"{statement} after sweep 1, which could not be checked."
        return f"{statement}."

    def _build_expected_step(
        self, match: MatchResult, record_index: int, group: TokenGroup
    ) -> StepDetails | None:
        """Return the correct step at `record_index`, or None unless all of z is known by then."""
        problem = self._problem
        records = self._diagnosis.records
        assumptions = match.assumptions
        first_index = assumptions.first_record_index
        earlier_groups = match.visits[: record_index - first_index]
        has_ambiguous_token = any(len(visit.tokens) != 1 for visit in [*earlier_groups, group])
        if assumptions.starts_empty or has_ambiguous_token:
            return None

        z: dict[int, int] = {}
        if assumptions.initial_z is not None:
            z.update(enumerate(assumptions.initial_z.tolist()))
        for earlier_group, record in zip(earlier_groups, records[first_index:], strict=False):
            z[earlier_group.tokens[0]] = record.get_wrapped_topic(problem.topics)
        if len(z) < assumptions.token_count:
            return None

        topics = make_topic_array(z[token] for token in sorted(z))
        state = ChainState(problem.resume_from(topics, 0))
        step = preview_step(state, group.tokens[0])._replace(
            step_index=problem.steps_done + record_index,
            new_topic=records[record_index].get_wrapped_topic(problem.topics),
        )
        return step.attach_top_words(state, has_moved=False)


def describe_wrong_term(problem: Problem, mismatch: TermMismatch, *, is_certain: bool) -> Inline:
    """Return a sentence such as: In topic 3, n_k is 3, and you may have used 4."""
    verb = "used" if is_certain else "may have used"
    expected = format_exact(mismatch.expected)
    return get_symbol_table(problem).format_template(
        f"In {{topic}}, {{{mismatch.term}}} is {expected}, and you {verb} {{submitted}}.",
        topic=format_topic_phrase(problem.labels, mismatch.topic),
        submitted=format_user_text(mismatch.submitted),
    )


def _build_summary(introduction: str, mismatch: Mismatch) -> Paragraph:
    """Return `introduction`, followed by what is wrong with the record's numbers."""
    numbers = mismatch.record.numbers
    if mismatch.has_wrong_sum:
        total = sum(mismatch.record.numbers_by_key[mismatch.key].values)
        description = f"Your probabilities sum to {total:.4g}, not to 1."
    elif not isfinite(sum(numbers.values)):
        description = "Its weights are not all numbers, as when a count falls below 0."
    elif min(numbers.values) < 0:
        description = "A weight is negative, as when a count falls below 0."
    else:
        description = f"Your {mismatch.key} are not in proportion to the right ones."
        if numbers.has_one_digit:
            description += " The largest has one significant digit, which is too few."
    return Paragraph(f"{introduction} {description}", ParagraphStyle.RESULT)


def _build_comparison_table(topic_weights: TopicWeights, mismatch: Mismatch) -> Table:
    """Return a table of the submitted numbers beside the expected ones.

    It includes the topic with the largest error, with enough digits to show that error.
    """
    numbers = mismatch.record.numbers_by_key[mismatch.key]
    values = [Fraction(max(value, 0) if isfinite(value) else 0) for value in numbers.values]
    total = sum(values) or Fraction(1)
    actual = [value / total for value in values]
    expected = [weight / topic_weights.total for weight in topic_weights.weights]
    worst_topic = max(range(len(expected)), key=lambda k: abs(expected[k] - actual[k]))

    formatter = topic_weights.formatter
    while not mismatch.has_wrong_sum and formatter.decimal_places < _MAX_DECIMAL_PLACES:
        expected_text = formatter.format_fraction(expected[worst_topic])
        if expected_text != formatter.format_fraction(actual[worst_topic]):
            break
        formatter = formatter._replace(decimal_places=formatter.decimal_places + 1)

    animation = StepAnimation(topic_weights.step.select_displayed_topics())
    rows: list[list[Inline]] = []
    for k in sorted({*animation.topics, worst_topic}):
        heading = animation.apply_topic_color(format_topic_heading(topic_weights.labels, k), k)
        expected_text = formatter.format_fraction(expected[k])
        if mismatch.key == "weights":
            weight_text = formatter.format_fraction(topic_weights.weights[k])
            actual_text = formatter.format_fraction(actual[k])
            rows.append([heading, weight_text, numbers.texts[k], expected_text, actual_text])
        else:
            rows.append([heading, expected_text, numbers.texts[k]])
    if mismatch.key == "weights":
        return Table(["", "expected weight", "your weight", "expected probability", "yours"], rows)
    return Table(["", "expected probability", "your probability"], rows)


def _build_outlier_paragraph(topic_weights: TopicWeights, k: int, mismatch: Mismatch) -> Paragraph:
    """Return the correct calculation for topic `k`, the only one with a wrong number."""
    format_fraction = topic_weights.formatter.format_fraction
    weight = topic_weights.weights[k]
    factors = " × ".join(map(format_fraction, topic_weights.factors[k]))
    calculation = f"{factors} = {format_fraction(weight)}"
    if mismatch.key == "probabilities":
        calculation += f", and {format_fraction(weight / topic_weights.total)} of the sum"
    submitted = mismatch.record.numbers_by_key[mismatch.key].texts[k]
    topic = format_topic_phrase(topic_weights.labels, k)
    return Paragraph(
        ("Only ", topic, f" is off. It is {calculation}; you wrote {submitted}."),
        ParagraphStyle.RESULT,
    )


class _CountComparison:
    """Builds the blocks that compare a wrong step's counts with the expected counts.

    The counts are stated as a fact only if no others give the same weights.
    """

    def __init__(self, diagnosis: Diagnosis, mismatch: Mismatch) -> None:
        self._diagnosis = diagnosis
        self._mismatch = mismatch
        self._problem = diagnosis.sampler_log.problem
        self._labels = self._problem.labels
        self._symbols = get_symbol_table(self._problem)

    def iter_blocks(self, actual_counts: Counts) -> Iterator[Block]:
        """Yield the cause if it is simple, a table of the counts, and a caveat if one is needed."""
        mismatch = self._mismatch
        is_state_known = all(isinstance(row, tuple) for row in mismatch.expected_rows)
        if not (mismatch.is_unique_solution or is_state_known or self._diagnosis.combinations):
            text = f"These weights do not determine your counts. {_DIAGNOSTIC_ADVICE}"
            yield Paragraph(format_template(text))
            return

        wrong_counts = list(iter_wrong_counts(actual_counts, mismatch.expected_rows))
        if mismatch.removed_from_topic is not None:
            cause = self._describe_wrong_removal(mismatch.removed_from_topic)
            yield Paragraph(cause, ParagraphStyle.RESULT)
        elif len(wrong_counts) == 1 and len(mismatch.fault_locations) == 1:
            cause = describe_wrong_term(
                self._problem, wrong_counts[0], is_certain=mismatch.is_unique_solution
            )
            yield Paragraph(cause, ParagraphStyle.RESULT)

        topics: Sequence[int] = range(self._problem.topics)
        if len(topics) > MAX_DISPLAYED_TOPICS:
            wrong_topics = sorted({wrong_count.topic for wrong_count in wrong_counts})
            topics = (wrong_topics or topics)[:MAX_DISPLAYED_TOPICS]
        topic_list = join_inlines(", ", (format_topic_label(self._labels, k) for k in topics))
        yield Paragraph(("The counts for ", self._format_token(), ", in topics ", topic_list, ":"))
        yield self._build_table(actual_counts, topics)

        if mismatch.is_unique_solution:
            return
        if self._diagnosis.sampler_log.is_program_output:
            text = f"Other counts may give the same weights. {_DIAGNOSTIC_ADVICE}"
            yield Paragraph(format_template(text))
        else:
            yield Paragraph("Other counts, or an arithmetic error, can give the same numbers.")

    def _build_table(self, actual_counts: Counts, topics: Sequence[int]) -> Table:
        """Return a table of the actual and expected rows that the formula uses, for `topics`."""
        mismatch = self._mismatch
        rows = [
            (
                self._symbols[name],
                _format_row(actual_counts[table_index], topics),
                _format_row(mismatch.expected_rows[table_index], topics),
                self._describe_expected_row(table_index),
            )
            for table_index, name in enumerate(COUNT_NAMES)
            if mismatch.match.variant.count_policies[table_index].is_used
        ]
        heading = "you used" if mismatch.is_unique_solution else "one possibility"
        return Table(["", heading, "due", ""], rows, TableKind.PROSE)

    def _describe_expected_row(self, table_index: int) -> str:
        """Return where the expected row of a count table comes from, or "" if it is not wrong."""
        mismatch = self._mismatch
        is_wrong = COUNT_NAMES[table_index] in mismatch.fault_locations
        if not is_wrong or mismatch.removed_from_topic is not None:
            return ""
        if not isinstance(mismatch.expected_rows[table_index], tuple):
            owner = ("document's", "word's", "corpus's")[table_index]
            return f"the {owner} tokens, less this one"

        row_key = mismatch.group.row_keys[table_index]
        last_index = self._find_last_record(lambda group: group.row_keys[table_index] == row_key)
        if last_index is None:
            source = "as it started"
        else:
            source = f"as step {self._format_step_number(last_index)} left it"
        return source if mismatch.old_topic == UNASSIGNED else f"{source}, less this token"

    def _describe_wrong_removal(self, wrong_topic: int) -> Inline:
        """Return sentences that say which topic the token was removed from, and which it was in."""
        mismatch = self._mismatch
        subject = "You" if mismatch.is_unique_solution else "One possible cause is that you"
        if wrong_topic == UNASSIGNED:
            return f"{subject} did not take ", self._format_token(), " out of its topic."

        last_visit_index = self._find_last_record(lambda group: group == mismatch.group)
        removal = (
            f"{subject} took ",
            self._format_token(),
            " out of ",
            format_topic_phrase(self._labels, wrong_topic),
            self._describe_topic_source(wrong_topic, last_visit_index),
        )
        if mismatch.old_topic == UNASSIGNED:
            return removal, ". It has no topic yet, so the counts already leave it out."
        if mismatch.old_topic is None:
            reason = ". By the earlier steps and the counts, it cannot have been in that topic."
            return removal, reason
        if last_visit_index is None:
            since = "from the start"
        else:
            since = f"since step {self._format_step_number(last_visit_index)}"
        old_topic = format_topic_phrase(self._labels, mismatch.old_topic)
        return removal, ". It was in ", old_topic, f", {since}."

    def _describe_topic_source(self, wrong_topic: int, last_visit_index: int | None) -> Inline:
        """Return a clause that traces `wrong_topic` to an earlier step, or "" if none fits.

        `last_visit_index` is the index of the token's previous record, if it has one.
        """
        mismatch = self._mismatch
        same_cell_index = self._find_last_record(
            lambda group: group.row_keys == mismatch.group.row_keys
        )
        if (
            same_cell_index is not None
            and same_cell_index != last_visit_index
            and self._diagnosis.records[same_cell_index].new_topic == wrong_topic
        ):
            step_number = self._format_step_number(same_cell_index)
            return f", the topic drawn at step {step_number} for another ", self._format_word()
        if (
            last_visit_index is not None
            and mismatch.match.get_step(last_visit_index).old_topic == wrong_topic
        ):
            step_number = self._format_step_number(last_visit_index)
            return f", the topic that it had before step {step_number}"
        return ""

    def _find_last_record(self, predicate: Callable[[TokenGroup], bool]) -> int | None:
        """Return the index of the last matched record whose token group satisfies `predicate`."""
        match = self._mismatch.match
        visits = enumerate(match.visits, match.assumptions.first_record_index)
        return max((index for index, group in visits if predicate(group)), default=None)

    def _format_step_number(self, record_index: int) -> str:
        return f"{self._diagnosis.get_step_number(record_index):,}"

    def _format_token(self) -> Inline:
        """Return the token's label, word and document, with no label if the token is ambiguous."""
        group = self._mismatch.group
        document = self._labels.format_document(group.document_index)
        word_in_document = self._format_word(), f" in {document}"
        if len(group.tokens) == 1:
            return f"token {self._labels.format_token(group.tokens[0])} (", word_in_document, ")"
        return "a ", word_in_document

    def _format_word(self) -> Inline:
        return format_word(
            self._problem.vocabulary[self._mismatch.group.word_index], is_quoted=True
        )


def _format_row(row: Sequence[int] | ExpectedRow, topics: Sequence[int]) -> Inline:
    """Return the entries of `row` for `topics`, or its sum if only that is known."""
    if not isinstance(row, Sequence):
        return f"{row} in all"
    return join_inlines(" ", (str(row[k]) for k in topics))
