"""The report of `posterior`: the exact posterior, compared with the sampler's estimate of it.

A grouping is a partition of the tokens: the set of states that differ only in topic numbers.
"""

from collections.abc import Iterator
from math import log

from lda_trace.model.draws import DrawMethod
from lda_trace.model.posterior import ExactPosterior, SampledPosterior
from lda_trace.model.problem import Problem
from lda_trace.report.animation import apply_default_topic_color
from lda_trace.report.header import build_settings_paragraph
from lda_trace.report.inline import Inline, ShadedText, Symbol, format_template, join_inlines
from lda_trace.report.names import format_document_heading, format_word
from lda_trace.report.numbers import NumberFormatter
from lda_trace.report.page import Block, Paragraph, Plot, Section, Table, TableKind
from lda_trace.text_utils import pluralize_count

_ESTIMATE_ROW_LABEL = Symbol("≈")


def build_posterior_sections(
    problem: Problem,
    exact: ExactPosterior,
    sampled: SampledPosterior | None,
    formatter: NumberFormatter,
) -> Iterator[Section]:
    """Yield the sections of the report. `sampled` is None if the sampler was not run."""
    token_labels = [problem.labels.format_token(token) for token in range(len(problem.corpus))]
    yield _build_overview_section(problem, token_labels, exact, formatter)
    yield _build_groupings_section(token_labels, exact, sampled, formatter)
    yield _build_pairs_section(token_labels, exact, sampled, formatter)
    if sampled is not None:
        yield _build_error_section(problem, sampled, formatter)


def _build_overview_section(
    problem: Problem, token_labels: list[str], exact: ExactPosterior, formatter: NumberFormatter
) -> Section:
    """Return the settings, the tokens of each non-empty document, and the number of states."""
    corpus = problem.corpus
    rows = []
    for doc in sorted(set(corpus.doc_ids.tolist())):
        labeled_words = [
            (f"{token_labels[token]} ", format_word(corpus.get_word(token)))
            for token in corpus.get_token_range(doc)
        ]
        heading = format_document_heading(problem.labels, doc)
        rows.append((heading, join_inlines(", ", labeled_words)))
    table = Table(["", "tokens"], rows, TableKind.PROSE)

    text = (
        f"There are {pluralize_count(exact.state_count, 'state')}. Those that differ only in "
        f"topic numbers count as one grouping, which leaves {exact.grouping_count:,}."
    )
    if exact.log_evidence is not None:
        text += f" The log evidence, log p(w), is {formatter.format_logarithm(exact.log_evidence)}."
    blocks = build_settings_paragraph(problem), table, Paragraph(text)
    return Section("The exact posterior", blocks)


def _build_groupings_section(
    token_labels: list[str],
    exact: ExactPosterior,
    sampled: SampledPosterior | None,
    formatter: NumberFormatter,
) -> Section:
    """Return the most probable groupings, each with its exact and its sampled probability."""
    column_by_heading = {"probability": exact.grouping_probabilities}
    if sampled is not None:
        column_by_heading["sampled"] = sampled.grouping_probabilities
    rows = []
    for index, z in enumerate(exact.top_groupings):
        cells = [formatter.format_float(column[index]) for column in column_by_heading.values()]
        rows.append([str(index + 1), *cells, _format_grouping(token_labels, z.tolist())])
    table = Table(["", *column_by_heading, "tokens that share a topic"], rows, TableKind.PROSE)

    percent = NumberFormatter(decimal_places=0).format_float(100 * exact.grouping_probabilities[0])
    text = f"The best grouping has {percent}% of the mass."
    if exact.grouping_count > 1:
        text += " A right sampler never settles there: it visits each in proportion to its mass."
    return Section("The likeliest groupings", [table, Paragraph(text)])


def _format_grouping(token_labels: list[str], z: list[int]) -> Inline:
    """Return the tokens of each topic, in its color: "A C / B" for z = [0, 1, 0]."""
    groups = []
    for k in range(max(z) + 1):
        labels_in_topic = [token_labels[token] for token, topic in enumerate(z) if topic == k]
        groups.append(apply_default_topic_color(" ".join(labels_in_topic), k))
    return join_inlines(" / ", groups)


def _build_pairs_section(
    token_labels: list[str],
    exact: ExactPosterior,
    sampled: SampledPosterior | None,
    formatter: NumberFormatter,
) -> Section:
    """Return a heat map of the probability that two tokens have the same topic."""

    def build_row(label: Inline, probabilities: list[float]) -> list[Inline]:
        return [label, *(ShadedText(formatter.format_float(p), p) for p in probabilities)]

    rows = []
    for token, token_label in enumerate(token_labels):
        rows.append(build_row(token_label, exact.together[token].tolist()))
        if sampled is not None:
            rows.append(build_row(_ESTIMATE_ROW_LABEL, sampled.together[token].tolist()))

    template = "The probability that two tokens share a topic."
    if sampled is not None:
        sweeps = pluralize_count(sampled.sweep_count, "sweep")
        template += f" Each {{label}} row is the sampler's estimate from {sweeps}."
    caption = Paragraph(format_template(template, label=_ESTIMATE_ROW_LABEL))
    return Section("Pairs of tokens", [caption, Table(["", *token_labels], rows)])


def _build_error_section(
    problem: Problem, sampled: SampledPosterior, formatter: NumberFormatter
) -> Section:
    """Return the mean error of the sampled pair probabilities, and its plot against sweeps."""
    sweep_counts = list(sampled.error_by_sweep_count)
    errors = list(sampled.error_by_sweep_count.values())
    text = (
        f"After {pluralize_count(sweep_counts[-1], 'sweep')}, the estimate for a pair is off by "
        f"{formatter.format_float(errors[-1])} on average. "
    )
    if problem.draw.method == DrawMethod.ARGMAX:
        text += "Taking the heaviest topic gets stuck in one state, so more sweeps do not help."
    else:
        text += "The sampler is right on average: more sweeps bring it closer."

    blocks: list[Block] = [Paragraph(text)]
    if len(sweep_counts) > 1:
        y_tick_labels = formatter.format_float(min(errors)), formatter.format_float(max(errors))
        plot = Plot(
            xs=[log(sweep_count) for sweep_count in sweep_counts],
            ys=errors,
            x_label="sweeps (log scale)",
            x_tick_labels=("1", f"{sweep_counts[-1]:,}"),
            y_tick_labels=y_tick_labels,
        )
        blocks.append(plot)
    return Section("The sampler's error", blocks)
