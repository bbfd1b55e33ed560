"""The section for one step: the state, the removal of the token, the weights and the draw."""

from typing import NamedTuple

from lda_trace.model.excerpt import (
    EXCERPT_CONTEXT_RADIUS,
    MAX_DISPLAYED_TOPICS,
    can_display_all_tokens,
)
from lda_trace.model.notation import DEFAULT_NOTATION
from lda_trace.model.problem import Problem
from lda_trace.model.step import StepDetails
from lda_trace.report.animation import StepAnimation
from lda_trace.report.calculation import TopicWeights, build_draw_blocks, format_factor_headings
from lda_trace.report.equation import get_symbol_table
from lda_trace.report.inline import Blank, Inline
from lda_trace.report.names import format_topic_label, format_topic_phrase
from lda_trace.report.numbers import NumberFormatter
from lda_trace.report.page import Block, Columns, Panel, Paragraph, ParagraphStyle, Section
from lda_trace.report.state_panels import CountTableBuilder, WordListBuilder
from lda_trace.text_utils import join_items, pluralize_count


class StepSectionBuilder(NamedTuple):
    """Builds the section for each step of a run.

    The last four attributes limit the size of a section. Step mode reduces them until the
    section fits the window.

    Attributes:
        problem: The problem.
        last_step: The number of the run's last step, from 1, for the subtitle "step 3 of 11".
        formatter: The number format.
        is_animated: Whether the sections are revealed frame by frame.
        show_all_documents: Whether to show all of a small corpus, or only the token's context.
        show_all_words: Whether to show all words of a small corpus's topics, or an excerpt.
        max_topic_rows: The maximum number of topics that have a row of their own.
        context_radius: The number of tokens on each side of the current one in its context.
    """

    problem: Problem
    last_step: int
    formatter: NumberFormatter
    is_animated: bool = False
    show_all_documents: bool = True
    show_all_words: bool = True
    max_topic_rows: int = MAX_DISPLAYED_TOPICS
    context_radius: int = EXCERPT_CONTEXT_RADIUS

    def build_section(self, step: StepDetails, outcome: list[Block] | None = None) -> Section:
        """Return the section for `step`.

        Args:
            step: The step.
            outcome: Blocks to show in place of the draw and the new assignment, such as a
                comparison with a student's answer.
        """
        animation = StepAnimation(
            step.select_displayed_topics(self.max_topic_rows),
            step,
            is_animated=self.is_animated,
            has_document_denominator=self.problem.notation.document_denominator,
        )
        topic_weights = self.compute_weights(step)
        removal = self.describe_removal(step, animation)
        blocks: list[Block] = [
            Columns(self.build_state_panels(step, animation)),
            *self.build_untraced_step_notes(step),
            Paragraph(animation.reveal_at_frame(animation.removal_frame, removal)),
            topic_weights.build_calculation(animation),
        ]
        if not outcome:
            outcome = build_draw_blocks(topic_weights, animation)
            outcome += self._build_assignment_paragraphs(step, animation)

        step_number = step.step_index + 1
        sweep_number = self.problem.get_sweep_number(step.step_index)
        return Section(
            title=f"Sampling Token {self.problem.labels.format_token(step.token)}",
            blocks=blocks,
            outcome=outcome,
            subtitle=f"sweep {sweep_number:,}, step {step_number:,} of {self.last_step:,}",
            step_number=step_number,
            last_frame=animation.draw_frame,
        )

    def compute_weights(self, step: StepDetails) -> TopicWeights:
        """Return the exact weights of `step`, under the problem's priors."""
        return TopicWeights(self.problem, step, self.formatter, self.problem.priors)

    def build_state_panels(self, step: StepDetails, animation: StepAnimation) -> list[Panel]:
        """Return the assignments before `step`, and then the topics' words or the count tables."""
        problem = self.problem
        is_small_corpus = can_display_all_tokens(problem.corpus)
        list_builder = WordListBuilder(problem, animation, step.z, step.token)
        if is_small_corpus and self.show_all_documents:
            assignments = list_builder.build_documents_panel()
        else:
            assignments = list_builder.build_context_panel(step.token, self.context_radius)

        if problem.uses_table_view:
            table_builder = CountTableBuilder(problem, animation, step.token)
            if is_small_corpus and self.show_all_words:
                return [assignments, *table_builder.build_full_panels(step.z)]
            return [assignments, *table_builder.build_excerpt_panels(step)]

        if is_small_corpus:
            topics = list_builder.build_topics_panel(show_all_words=self.show_all_words)
        else:
            topics = list_builder.build_top_words_panel(step)
        return [assignments, topics]

    def build_untraced_step_notes(self, step: StepDetails) -> list[Paragraph]:
        """Return a note on the tokens that untraced steps moved before `step`, or [] if none."""
        if step.untraced_steps is None:
            return []
        step_count, moved_token_count, moved_tokens = step.untraced_steps
        if moved_token_count == 0:
            return []

        if moved_tokens:
            tokens = join_items(map(self.problem.labels.format_token, moved_tokens))
        else:  # There are too many to list.
            tokens = pluralize_count(moved_token_count, "token")
        steps = pluralize_count(step_count, "step")
        new_topics = "a new topic" if moved_token_count == 1 else "new topics"
        sentence = f"Before this, {steps} not shown gave {new_topics} to {tokens}."
        return [Paragraph(sentence, ParagraphStyle.NOTE)]

    def describe_removal(
        self, step: StepDetails, animation: StepAnimation, old_topic_blank: Blank | None = None
    ) -> Inline:
        """Return the sentence that removes the token from the counts of its old topic.

        A worksheet passes `old_topic_blank` if the old topic is one of the student's answers.
        """
        labels, k = self.problem.labels, step.old_topic
        token_label = labels.format_token(step.token)
        if k is None:
            return f"{token_label} has no topic yet, so there is nothing to take out."

        old_topic: Inline
        if old_topic_blank is None:
            old_topic = animation.apply_topic_color(format_topic_phrase(labels, k), k)
        else:
            old_topic = "topic ", old_topic_blank
        removal = f"Take {token_label} out of ", old_topic
        if not self.problem.uses_table_view:
            return removal, " and count the other tokens."
        in_document, of_word = format_factor_headings(labels, step.token)
        return removal, ". Its counts ", in_document, ", ", of_word, " and in total drop by 1."

    def describe_new_assignment(self, step: StepDetails, new_topic: Inline) -> Inline:
        """Return the last line of a step, with `new_topic` as the topic's label or a blank.

        The default notation follows the lecture slides, which identify the token by (document,
        position), both from 0: "New assignment for (0, 0): 3". Other notations give "z_A = 3".
        """
        problem = self.problem
        token_label = problem.labels.format_token(step.token)
        if problem.notation != DEFAULT_NOTATION:
            return get_symbol_table(problem).get_assignment_symbol(token_label), " = ", new_topic
        if problem.labels.token_letters:
            doc, position = problem.corpus.locate_token(step.token)
            token_label = f"({doc}, {position})"
        return f"New assignment for {token_label}: ", new_topic

    def _build_assignment_paragraphs(
        self, step: StepDetails, animation: StepAnimation
    ) -> list[Paragraph]:
        """Return the paragraphs after the draw: the counts that increase, and the new topic."""
        paragraphs = []
        if self.problem.uses_table_view:
            addition = self._describe_addition(step, animation)
            paragraphs.append(Paragraph(animation.reveal_at_frame(animation.draw_frame, addition)))
        k = step.new_topic
        new_topic = animation.apply_topic_color(format_topic_label(self.problem.labels, k), k)
        assignment = self.describe_new_assignment(step, new_topic)
        result = animation.reveal_at_frame(animation.draw_frame, assignment)
        paragraphs.append(Paragraph(result, ParagraphStyle.RESULT))
        return paragraphs

    def _describe_addition(self, step: StepDetails, animation: StepAnimation) -> Inline:
        """Return the sentence that adds the token to the three counts of its new topic."""
        labels, k = self.problem.labels, step.new_topic
        changes = join_items(f"{row[k]}→{row[k] + 1}" for row in step.counts)
        new_topic = animation.apply_topic_color(format_topic_phrase(labels, k), k)
        addition = f"Put {labels.format_token(step.token)} into ", new_topic
        if step.old_topic is not None:  # The sentence on the removal has named the counts.
            return addition, f". Those three counts rise there: {changes}."
        in_document, of_word = format_factor_headings(labels, step.token)
        ending = f" and in total rise: {changes}."
        return addition, ". Its counts ", in_document, ", ", of_word, ending
