"""The last sections of a trace: log p(w, z), the final state, and the estimates of θ and φ."""

from collections.abc import Iterator

import numpy as np

from lda_trace.model.chain import Chain
from lda_trace.model.excerpt import can_display_all_tokens, can_display_full_state
from lda_trace.model.plan import TracePlan
from lda_trace.model.problem import Problem
from lda_trace.model.state import ChainState, find_top_counts
from lda_trace.report.animation import StepAnimation, apply_default_topic_color
from lda_trace.report.equation import PHI_TEMPLATE, THETA_TEMPLATE, get_symbol_table
from lda_trace.report.inline import Inline, format_template, join_inlines
from lda_trace.report.names import (
    format_document_heading,
    format_top_words,
    format_topic_heading,
    format_word,
)
from lda_trace.report.numbers import NumberFormatter
from lda_trace.report.page import (
    Block,
    Columns,
    Panel,
    Paragraph,
    ParagraphStyle,
    Plot,
    Section,
    Table,
    TableKind,
)
from lda_trace.report.state_panels import CountTableBuilder, WordListBuilder
from lda_trace.report.why import WhyReportBuilder
from lda_trace.text_utils import pluralize_count

_MAX_WORDS_PER_TOPIC = 10
_MAX_LISTED_DOCUMENTS = 5
_MAX_TOPICS_PER_DOCUMENT = 3
_MIN_TRAINING_SWEEPS = 50
_MIN_PLOTTED_POINTS = 3
_JSON_HINT_TEMPLATE = "`--format json` gives every assignment, and all of {θ} and {φ}."


def build_summary_sections(
    plan: TracePlan, chain: Chain, formatter: NumberFormatter
) -> Iterator[Section]:
    """Yield the section on the final state of `chain`, and the section on θ and φ.

    If the run infers the topics of a new document (`--new`), yield one section on that document.
    """
    problem, state = chain.problem, chain.state
    subtitle = f"after {pluralize_count(chain.steps_done, 'step')}"
    if problem.source.has_new_document:
        new_doc = problem.corpus.document_count - 1
        section = WhyReportBuilder(state, formatter).build_document_section(new_doc)
        yield section._replace(subtitle=subtitle)
        return

    state_blocks = _build_log_joint_blocks(chain, formatter)
    if can_display_all_tokens(problem.corpus):
        state_blocks.append(Columns(_build_final_state_panels(state)))
    estimate_blocks = _build_untrained_warning(chain)
    if can_display_full_state(problem):
        panels = [_build_theta_panel(state, formatter), _build_phi_panel(state, formatter)]
        estimate_blocks += [Columns(panels), _build_estimates_note(state)]
    else:
        state_blocks.append(Columns([_build_top_topics_panel(plan, state, formatter)]))
        json_hint = get_symbol_table(problem).format_template(_JSON_HINT_TEMPLATE)
        estimate_blocks += [
            Columns([_build_top_words_panel(state, formatter)]),
            _build_estimates_note(state),
            Paragraph(json_hint, ParagraphStyle.HINT),
        ]
    yield Section("Final state", state_blocks, subtitle=subtitle)
    yield Section("What the topics are", estimate_blocks, subtitle=subtitle)


# The final state


def _build_log_joint_blocks(chain: Chain, formatter: NumberFormatter) -> list[Block]:
    """Return the last and the first recorded log p(w, z), and a plot if there are more values."""
    if not chain.log_joint_history:
        return []
    problem = chain.problem
    step_counts = sorted(chain.log_joint_history)
    log_joints = [chain.log_joint_history[step_count] for step_count in step_counts]

    template = "log p({w}, {z}) = " + formatter.format_logarithm(log_joints[-1])
    if len(step_counts) > 1:
        template += f", from {formatter.format_logarithm(log_joints[0])}"
        if step_counts[0] == problem.steps_done:
            template += " at the start"
        else:
            template += f" after step {step_counts[0]:,}"
    template += "."
    if not can_display_all_tokens(problem.corpus):
        per_token = formatter.format_logarithm(log_joints[-1] / len(problem.corpus))
        template += f" That is {per_token} a token."

    blocks: list[Block] = [Paragraph(get_symbol_table(problem).format_template(template))]
    if len(step_counts) >= _MIN_PLOTTED_POINTS:
        blocks += _build_log_joint_plot(step_counts, log_joints, problem.sweep_length, formatter)
    return blocks


def _build_log_joint_plot(
    step_counts: list[int], log_joints: list[float], sweep_length: int, formatter: NumberFormatter
) -> list[Block]:
    """Return the plot of `log_joints` against `step_counts`, labeled in sweeps, and its caption."""

    def format_as_sweeps(step_count: int) -> str:
        return f"{round(step_count / sweep_length, 2):,.12g}"

    plot = Plot(
        xs=step_counts,
        ys=log_joints,
        x_label="sweeps",
        x_tick_labels=(format_as_sweeps(step_counts[0]), format_as_sweeps(step_counts[-1])),
        y_tick_labels=(
            formatter.format_logarithm(min(log_joints)),
            formatter.format_logarithm(max(log_joints)),
        ),
    )
    caption = "The plot has its value after each sweep."
    if np.diff(step_counts).max() > sweep_length:
        caption = (
            f"The plot joins {len(step_counts)} values. It may be higher or lower between them."
        )
    return [plot, Paragraph(caption, ParagraphStyle.NOTE)]


def _build_final_state_panels(state: ChainState) -> list[Panel]:
    """Return the assignments of a small corpus and, if they fit, its topics or count tables."""
    problem = state.problem
    z = state.get_token_topics(range(len(state.z)))
    animation = StepAnimation(range(problem.topics))
    list_builder = WordListBuilder(problem, animation, z)
    assignments = list_builder.build_documents_panel()
    if not can_display_full_state(problem):
        return [assignments]
    if problem.uses_table_view:
        return [assignments, *CountTableBuilder(problem, animation).build_full_panels(z)]
    return [assignments, list_builder.build_topics_panel()]


def _build_top_topics_panel(
    plan: TracePlan, state: ChainState, formatter: NumberFormatter
) -> Panel:
    """Return the topics with the largest θ in the first documents that pass the plan's filters."""
    problem, corpus = state.problem, state.problem.corpus
    traced_docs = np.flatnonzero(np.bincount(corpus.doc_ids[plan.traced_tokens]))
    rows = []
    for doc in traced_docs[:_MAX_LISTED_DOCUMENTS].tolist():
        heading = format_document_heading(problem.labels, doc)
        token_count = state.doc_topic[doc].sum()
        rows.append((heading, f"{token_count:,}", _format_top_topics(state, doc, formatter)))

    if problem.has_default_visit and len(plan.traced_offsets) == len(corpus):
        title = "Top topics of the first documents"
    elif len(traced_docs) > _MAX_LISTED_DOCUMENTS:
        title = "Top topics of the first documents traced"
    else:
        title = "Top topics of the documents traced"
    symbols = get_symbol_table(problem)
    table = Table(["", "tokens", symbols.format_template("{θ}")], rows, TableKind.PROSE)
    return Panel(title, table, symbols.format_template(THETA_TEMPLATE))


def _format_top_topics(state: ChainState, doc: int, formatter: NumberFormatter) -> Inline:
    """Return "Topic 1 0.641, Topic 3 0.328": the largest θ of the topics with tokens in `doc`."""
    problem = state.problem
    theta = state.compute_theta(problem.priors, doc)
    used_topics: list[int] = np.flatnonzero(state.doc_topic[doc]).tolist()
    used_topics.sort(key=lambda k: theta[k], reverse=True)
    items = [
        (_format_colored_heading(problem, k), f" {formatter.format_fraction(theta[k])}")
        for k in used_topics[:_MAX_TOPICS_PER_DOCUMENT]
    ]
    return join_inlines(", ", items)


# The estimates


def _build_untrained_warning(chain: Chain) -> list[Block]:
    """Return a warning if the chain has had few sweeps since a random start, or else [].

    A resumed chain on a large corpus gets one too, because its start may have been random.
    """
    problem = chain.problem
    sweep_count = chain.steps_done // len(problem.corpus)
    if sweep_count >= _MIN_TRAINING_SWEEPS or not problem.has_default_visit:
        return []

    is_large_corpus = not can_display_all_tokens(problem.corpus)
    sweeps = f"only {pluralize_count(sweep_count, 'sweep')}" if sweep_count else "no whole sweep"
    if problem.has_random_start:
        warning = f"These topics are not trained yet: they have had {sweeps} from a random start."
    elif problem.steps_done and is_large_corpus:
        warning = f"This chain has had {sweeps}. From a random start, topics are not trained yet."
    else:
        return []

    blocks: list[Block] = [Paragraph(warning, ParagraphStyle.RESULT)]
    if is_large_corpus:
        hint = "`--sweeps 200` trains them,"
        if problem.source.is_text and not problem.source.has_dropped_words:
            hint += " `--drop-top 100` leaves out the commonest words,"
        hint += " and `--save` keeps the result."
        blocks.append(Paragraph(format_template(hint), ParagraphStyle.HINT))
    return blocks


def _build_theta_panel(state: ChainState, formatter: NumberFormatter) -> Panel:
    """Return all of θ, with a row for each document and a column for each topic."""
    problem = state.problem
    rows = []
    for doc in range(problem.corpus.document_count):
        cells = map(formatter.format_fraction, state.compute_theta(problem.priors, doc))
        rows.append([format_document_heading(problem.labels, doc), *cells])
    symbols = get_symbol_table(problem)
    return Panel(
        title=symbols.format_template("Topics in each document, {θ}"),
        content=Table(_build_topic_column_headings(problem), rows),
        note=symbols.format_template(THETA_TEMPLATE),
    )


def _build_phi_panel(state: ChainState, formatter: NumberFormatter) -> Panel:
    """Return φ, with a row for each word whose counts are known and a column for each topic."""
    problem = state.problem
    word_ids = problem.known_word_ids
    phi_by_topic = [state.compute_phi(problem.priors, k, word_ids) for k in range(problem.topics)]
    rows: list[list[Inline]] = []
    for row_index, word_id in enumerate(word_ids):
        cells = [formatter.format_fraction(phi[row_index]) for phi in phi_by_topic]
        rows.append([format_word(problem.vocabulary[word_id]), *cells])
    symbols = get_symbol_table(problem)
    return Panel(
        title=symbols.format_template("Words in each topic, {φ}"),
        content=Table(_build_topic_column_headings(problem), rows),
        note=symbols.format_template(PHI_TEMPLATE),
    )


def _build_top_words_panel(state: ChainState, formatter: NumberFormatter) -> Panel:
    """Return each topic's token count, its largest φ and its most frequent words."""
    problem = state.problem
    rows = []
    for k in range(problem.topics):
        top_word_ids = list(find_top_counts(state.word_topic[:, k], 1))
        max_phi = ""
        if top_word_ids:
            [phi] = state.compute_phi(problem.priors, k, top_word_ids)
            max_phi = formatter.format_fraction(phi)
        words = format_top_words(state, k, _MAX_WORDS_PER_TOPIC) or "(empty)"
        heading = _format_colored_heading(problem, k)
        rows.append((heading, f"{state.topic_total[k]:,}", max_phi, words))
    symbols = get_symbol_table(problem)
    headings = ["", "tokens", symbols.format_template("top {φ}"), "words"]
    table = Table(headings, rows, TableKind.PROSE)
    return Panel("Top words of each topic", table, symbols.format_template(PHI_TEMPLATE))


def _build_estimates_note(state: ChainState) -> Paragraph:
    """Return the note that says which tokens the estimates of θ and φ count."""
    tokens = "every token" if state.is_fully_assigned else "every token that has a topic"
    note = f"These estimates count {tokens}."
    background_counts = state.problem.background_counts
    if background_counts and background_counts.has_other_words:
        note += " The counts of the other words are not known."
    return Paragraph(note, ParagraphStyle.NOTE)


def _build_topic_column_headings(problem: Problem) -> list[Inline]:
    """Return an empty heading for the row labels, and then a heading for each topic."""
    return ["", *(_format_colored_heading(problem, k) for k in range(problem.topics))]


def _format_colored_heading(problem: Problem, k: int) -> Inline:
    return apply_default_topic_color(format_topic_heading(problem.labels, k), k)
