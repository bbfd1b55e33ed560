"""The first section of a trace: the settings, the sampling equation and its symbols."""

from lda_trace.model.draws import DrawMethod
from lda_trace.model.excerpt import MAX_DISPLAYED_TOPICS, can_display_all_tokens
from lda_trace.model.notation import DEFAULT_NOTATION
from lda_trace.model.plan import TracePlan
from lda_trace.model.problem import Problem
from lda_trace.report.equation import build_sampling_equation, get_symbol_table
from lda_trace.report.inline import Inline, format_template, join_as_list, join_inlines
from lda_trace.report.names import format_topic_label
from lda_trace.report.page import Block, Paragraph, ParagraphStyle, Section, Table, TableKind
from lda_trace.text_utils import format_exact, pluralize_count, truncate_items

# The web page's explanations of the count under the pointer; its script fills in the
# placeholders. In a key, "above" is a factor's numerator and "below" is its denominator.
COUNT_DESCRIPTIONS = {
    "document above": "This {n} counts the other tokens of {document} in topic {topic}.",
    "document below": "This {n} counts the other tokens of {document}.",
    "word above": "This {n} counts the other tokens of “{word}” in topic {topic}.",
    "word below": "This {n} counts the other tokens in topic {topic}.",
    "none": "So there is nothing to light up.",
    "some": "This excerpt shows {shown} of them.",
    "invitation": "Point at a count, tap it or tab to it, to see the tokens that it counts.",
}

# The rows of the legend: the symbols and their meaning, as templates for a `SymbolTable`.
_LEGEND_TEMPLATES = {
    "{z_i}, {z_others}": "the topic of token {i}, and the topics of all the other tokens",
    "{n_dk}": "the other tokens of this document that are in topic {k}",
    "{n_d}": "all the other tokens of this document",
    "{n_kw}": "the other tokens of this word that are in topic {k}",
    "{n_k}": "all the other tokens that are in topic {k}",
    "{α_k}, {Σα}": "the prior on topic {k} in a document, and its sum over the topics",
    "{β_w}, {Vβ}": "the prior on a word in a topic, and its sum over the {V} words",
}
_CUMULATIVE_DRAW_TEXT = "The new topic is the first whose cumulative probability exceeds"
_DRAW_METHOD_TEMPLATES = {
    DrawMethod.ARGMAX: (
        "Each token takes its heaviest topic. That is not Gibbs sampling, which draws at random."
    ),
    DrawMethod.SAMPLE: _CUMULATIVE_DRAW_TEXT + " a random u from 0 to 1 (seed {seed}).",
    DrawMethod.UNIFORMS: _CUMULATIVE_DRAW_TEXT + " the u that the problem gives for that step.",
    DrawMethod.TOPICS: "The problem gives each new topic, so nothing is drawn.",
}
_OMITTED_DENOMINATOR_TEMPLATE = (
    "The document's denominator, {n_d} + {Σα}, is left out: every topic has the same."
)
_ROUNDING_NOTE = (
    "Each number is rounded from its exact value, so rounded ones may not quite multiply or add up."
)
_HIGHLIGHT_NOTE = (
    "What a line counts lights up: filled for a numerator, and underlined for a denominator."
)


def build_header_section(plan: TracePlan, is_animated: bool = False) -> Section:
    """Return the section that precedes the steps of a trace.

    Args:
        plan: The problem, and the steps to run and to trace.
        is_animated: Whether the steps are animated, so that their highlights need an explanation.
    """
    blocks = build_problem_blocks(plan.problem)
    if len(plan) > 0:
        notes = [*list_token_label_notes(plan.problem), _ROUNDING_NOTE]
        if is_animated:
            notes.append(_HIGHLIGHT_NOTE)
        blocks.append(Paragraph(" ".join(notes), ParagraphStyle.NOTE))
    hints = _list_hints(plan)
    if hints:
        blocks.append(Paragraph(format_template(" ".join(hints)), ParagraphStyle.HINT))
    return Section("The problem and the rule", blocks)


def build_problem_blocks(problem: Problem) -> list[Block]:
    """Return the settings, the sampling equation with its legend, and the draw method."""
    symbols = get_symbol_table(problem, exclude_current_token=True)
    blocks: list[Block] = [build_settings_paragraph(problem)]
    notes = _list_problem_notes(problem)
    if notes:
        blocks.append(Paragraph(join_inlines(" ", notes)))

    blocks.append(build_sampling_equation(problem))
    legend_rows = [
        (symbols.format_template(terms), symbols.format_template(meaning))
        for terms, meaning in _LEGEND_TEMPLATES.items()
    ]
    blocks.append(Table(["symbol", "meaning"], legend_rows, TableKind.PROSE))
    if not problem.notation.document_denominator:
        blocks.append(Paragraph(symbols.format_template(_OMITTED_DENOMINATOR_TEMPLATE)))

    draw_template = _DRAW_METHOD_TEMPLATES[problem.draw.method]
    blocks.append(Paragraph(format_template(draw_template, seed=str(problem.seed))))
    return blocks


def build_settings_paragraph(problem: Problem) -> Paragraph:
    """Return the sizes and priors: "3 documents, 11 tokens, V = 5 words, K = 3 topics, α = …"."""
    settings = [
        pluralize_count(problem.corpus.document_count, "document"),
        pluralize_count(len(problem.corpus), "token"),
        "{V} = " + pluralize_count(problem.vocabulary_size, "word"),
        "{K} = " + pluralize_count(problem.topics, "topic"),
        "{α} = " + _format_alpha(problem),
        "{β} = " + format_exact(problem.beta),
    ]
    return Paragraph(get_symbol_table(problem).format_template(", ".join(settings) + "."))


def list_token_label_notes(problem: Problem) -> list[str]:
    """Return the sentences that explain how a step identifies its token and shows its context."""
    notes = []
    if not problem.labels.token_letters:
        first_number = problem.labels.document_numbers[0]
        notes.append(f"A token is named DOC:POSITION, both counted from {first_number}.")
    elif problem.notation == DEFAULT_NOTATION:
        notes.append("A step ends with the token's (document, position), both counted from 0.")
    if not can_display_all_tokens(problem.corpus):
        notes.append("The words around it are shown with their topics.")
    return notes


def _format_alpha(problem: Problem) -> str:
    """Return α as one value, as a vector or, if there are many topics, as its range."""
    alpha = problem.alpha
    if problem.has_symmetric_alpha:
        return format_exact(alpha[0])
    if problem.topics <= MAX_DISPLAYED_TOPICS:
        return "(" + ", ".join(map(format_exact, alpha)) + ")"
    return f"{format_exact(min(alpha))} to {format_exact(max(alpha))} by topic"


def _list_problem_notes(problem: Problem) -> list[Inline]:
    """Return a sentence for each optional feature that the problem uses."""
    labels = problem.labels
    notes: list[Inline] = []
    if 0 < len(labels.topic_names) <= MAX_DISPLAYED_TOPICS:
        names_with_numbers = [
            (format_topic_label(labels, k), f" ({number})")
            for k, number in enumerate(labels.topic_numbers)
        ]
        notes.append(("The topics are ", join_as_list(names_with_numbers), "."))
    notes += problem.source.notes
    notes += _list_unlisted_data_notes(problem)
    if problem.has_random_start:
        notes.append(f"The starting topics are random, from seed {problem.seed}.")
    if not problem.is_fully_assigned:
        notes.append("A token marked ? has no topic yet, and is in no count.")
    if not problem.has_default_visit:
        qualifier = "" if problem.is_every_token_visited else "only "
        token_ranges = truncate_items(labels.format_token_ranges(problem.visit))
        notes.append(f"A sweep visits {qualifier}{token_ranges}.")
    if problem.steps_done:
        notes.append(f"The chain resumes after step {problem.steps_done:,}.")
    return notes


def _list_unlisted_data_notes(problem: Problem) -> list[str]:
    """Return sentences on the tokens and words that are counted but are in no listed document."""
    notes = []
    background_counts = problem.background_counts
    if background_counts:
        tokens = pluralize_count(int(background_counts.topic_total.sum()), "token")
        qualifier = "of documents " if background_counts.doc_topic is None else ""
        notes.append(f"The topics also hold {tokens} {qualifier}that are not listed.")
    unnamed_word_count = problem.vocabulary_size - len(problem.vocabulary)
    unnamed_words_have_tokens = background_counts and background_counts.has_other_words
    if unnamed_word_count and not unnamed_words_have_tokens:
        words = pluralize_count(unnamed_word_count, "more word")
        notes.append(f"The vocabulary has {words}, with no tokens.")
    return notes


def _list_hints(plan: TracePlan) -> list[str]:
    """Return the sentences that are only for the user at the terminal, as templates."""
    hints = []
    if plan.problem.draw.method == DrawMethod.ARGMAX:
        hints.append("For Gibbs sampling, add `--draw sample`.")
    if plan.untraced_step_count:
        steps = pluralize_count(len(plan.steps), "step")
        traced_steps = f"{len(plan):,}" if len(plan) > 0 else "none"
        hints.append(f"The run takes {steps} and traces {traced_steps}.")
    return hints
