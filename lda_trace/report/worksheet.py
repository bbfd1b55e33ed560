"""The sections of a worksheet: the instructions, and a question with blanks for each step.

A worksheet must not disclose any answer. Once a token has been the subject of a question, its
topic, and every count that includes it, is therefore a blank in the later questions.
"""

from itertools import islice

from lda_trace.errors import InputError
from lda_trace.model.draws import DrawMethod
from lda_trace.model.excerpt import (
    MAX_DISPLAYED_DOCUMENTS,
    MAX_DISPLAYED_TOKENS,
    MAX_DISPLAYED_TOPICS,
    MAX_DISPLAYED_WORDS,
    can_display_full_state,
)
from lda_trace.model.plan import TracePlan
from lda_trace.model.problem import Problem
from lda_trace.model.step import StepDetails
from lda_trace.readers.count_tables import COUNT_TABLE_KEYS
from lda_trace.readers.problem_config import serialize_problem
from lda_trace.readers.problem_fields import serialize_visit
from lda_trace.report.animation import StepAnimation
from lda_trace.report.calculation import TopicWeights, format_u_and_interval
from lda_trace.report.equation import TERM_SYMBOLS, build_formula, order_factors
from lda_trace.report.header import build_problem_blocks, list_token_label_notes
from lda_trace.report.inline import Blank, BlankKind, Inline, get_plain_text
from lda_trace.report.names import (
    describe_tie_rule,
    format_topic_label,
    format_topic_phrase,
    make_carried_topic_blank,
)
from lda_trace.report.page import (
    Block,
    Calculation,
    CalculationRow,
    Columns,
    Panel,
    Paragraph,
    ParagraphStyle,
    Ratio,
    Section,
    WorksheetForm,
)
from lda_trace.report.state_panels import CountTableBuilder, WordListBuilder
from lda_trace.report.step import StepSectionBuilder
from lda_trace.text_utils import pluralize_count

_INSTRUCTIONS = (
    "In each question, count the other tokens and work out each topic's weight and probability. "
    "Then give the token its new topic. Write fractions, or at least three decimal places."
)
_MULTIPLE_QUESTION_INSTRUCTIONS = " Each question goes on from your own earlier answers."


def check_worksheet_size(problem: Problem) -> None:
    """Raise `InputError` if the problem is too large for a page to show its whole state."""
    if can_display_full_state(problem):
        return
    raise InputError(
        f"The problem has {pluralize_count(len(problem.corpus), 'token')}, "
        f"{pluralize_count(problem.corpus.document_count, 'document')}, "
        f"{pluralize_count(len(problem.vocabulary), 'word')} and "
        f"{pluralize_count(problem.topics, 'topic')}; the maximum for --worksheet, which shows "
        f"the whole state, is {MAX_DISPLAYED_TOKENS} tokens, {MAX_DISPLAYED_DOCUMENTS} documents, "
        f"{MAX_DISPLAYED_WORDS} words and {MAX_DISPLAYED_TOPICS} topics. "
        "Use a smaller problem, or omit --worksheet."
    )


def build_instructions_section(plan: TracePlan) -> Section:
    """Return the first section: a blank for the student's name, the task, and the problem."""
    problem = plan.problem
    depends_on_seed = problem.has_random_start or problem.draw.method == DrawMethod.SAMPLE
    seed_text = f" Seed {problem.seed}" if depends_on_seed else ""
    instructions = _INSTRUCTIONS
    if len(plan) > 1:
        instructions += _MULTIPLE_QUESTION_INSTRUCTIONS
    blocks = [
        Paragraph(("Name: ", Blank("Your name", "name", BlankKind.LINE), seed_text)),
        Paragraph(instructions, ParagraphStyle.RESULT),
        *build_problem_blocks(problem),
        *(Paragraph(note, ParagraphStyle.NOTE) for note in list_token_label_notes(problem)),
    ]
    return Section("What to do", blocks)


# The form data


def build_worksheet_form(plan: TracePlan) -> WorksheetForm:
    """Return the data that an HTML worksheet needs to accept answers and to save them."""
    labels = plan.problem.labels
    topics = [
        [str(number), labels.format_topic(k)] for k, number in enumerate(labels.topic_numbers)
    ]
    return WorksheetForm(_build_start_record(plan), topics)


def format_listed_draws(problem: Problem) -> list[str]:
    """Return the uniforms or the topic numbers that the problem's `draw` lists, as strings."""
    if problem.draw.uniforms:
        return [str(u) for u in problem.draw.uniforms]
    return [str(problem.labels.topic_numbers[k]) for k in problem.draw.topics]


def _build_start_record(plan: TracePlan) -> dict[str, object]:
    """Return the record that describes the worksheet, so that `check` needs no options."""
    problem = plan.problem
    config = serialize_problem(problem)
    draw_fields: dict[str, object] = {"draw": problem.draw.method}
    if problem.draw.list_length:
        draw_fields = {"listed_draws": format_listed_draws(problem)}
    return {
        "type": "start",
        "seed": str(problem.seed),  # JavaScript would round a large integer.
        "random_start": problem.has_random_start,
        "questions": [step_index + 1 for step_index in plan],
        "visit": serialize_visit(problem),
        **draw_fields,
        "topics": problem.topics,
        "count_from": problem.count_from,
        "steps_done": problem.steps_done,
        "alpha": [str(alpha_k) for alpha_k in problem.alpha],
        "beta": str(problem.beta),
        "documents": list(problem.corpus.iter_documents()),
        "vocabulary_size": problem.vocabulary_size,
        "assignments": list(problem.labels.iter_assignment_rows(problem.initial_z)),
        **{key: config[key] for key in COUNT_TABLE_KEYS if key in config},
    }


# The questions


def build_question_section(
    plan: TracePlan, step_builder: StepSectionBuilder, step: StepDetails
) -> Section:
    """Return `step` as a question: its section, with blanks for what the student computes."""
    problem = plan.problem
    question_index = plan.count_traced_steps_before(step.step_index)
    answered_tokens = _find_answered_tokens(plan, question_index)
    animation = StepAnimation(range(problem.topics))
    topic_weights = step_builder.compute_weights(step)

    old_topic_blank = None
    if step.token in answered_tokens:
        old_topic_blank = make_carried_topic_blank(problem.labels, step.token)
    blocks: list[Block] = [
        Columns(_build_state_panels(problem, step, animation, answered_tokens)),
        *step_builder.build_untraced_step_notes(step),
        Paragraph(step_builder.describe_removal(step, animation, old_topic_blank)),
        _build_blank_calculation(topic_weights, animation),
    ]

    token_label = problem.labels.format_token(step.token)
    sum_sentence = "The weights sum to ", Blank("The sum of the weights", "sum"), ". "
    new_topic_blank = Blank(f"The new topic of {token_label}", "new_topic", BlankKind.TOPIC)
    assignment = step_builder.describe_new_assignment(step, new_topic_blank)
    return Section(
        title=f"Question {question_index + 1:,}: Sampling Token {token_label}",
        blocks=blocks,
        outcome=[
            Paragraph((sum_sentence, _describe_draw_task(topic_weights))),
            Paragraph(assignment, ParagraphStyle.RESULT),
        ],
        subtitle=f"question {question_index + 1:,} of {len(plan):,}",
        step_number=step.step_index + 1,
        token_label=token_label,
    )


def _find_answered_tokens(plan: TracePlan, question_index: int) -> set[int]:
    """Return the tokens of the questions before the one at `question_index`, from 0."""
    # Every sweep asks about the same tokens, so one sweep's questions cover them all.
    questions_per_sweep = len(plan.traced_offsets)
    step_indexes = islice(plan, min(question_index, questions_per_sweep))
    return {plan.problem.get_token_at_step(step_index) for step_index in step_indexes}


def _build_state_panels(
    problem: Problem, step: StepDetails, animation: StepAnimation, answered_tokens: set[int]
) -> list[Panel]:
    """Return the state before `step`, with blanks wherever it depends on `answered_tokens`."""
    visible_z = {token: k for token, k in step.z.items() if token not in answered_tokens}
    list_builder = WordListBuilder(problem, animation, visible_z, step.token)
    assignments = list_builder.build_documents_panel()
    if problem.uses_table_view:
        table_builder = CountTableBuilder(problem, animation, step.token, answered_tokens)
        return [assignments, *table_builder.build_full_panels(step.z)]
    if answered_tokens:
        return [assignments, list_builder.build_blank_topics_panel()]
    return [assignments, list_builder.build_topics_panel()]


def _build_blank_calculation(topic_weights: TopicWeights, animation: StepAnimation) -> Calculation:
    """Return the calculation with a blank for every number except the priors α_k and β."""
    rows = [_build_blank_row(topic_weights, k, animation) for k in animation.topics]
    # The shared formula has the first topic's blanks for the terms that all topics share.
    blanks = _make_term_blanks(topic_weights, 0)
    return topic_weights.assemble_calculation(
        rows,
        animation,
        n_d=blanks["n_d"],
        alpha_sum=blanks["Σα"],
        v_beta=blanks["Vβ"],
        total=Blank("The sum", "sum"),
    )


def _build_blank_row(
    topic_weights: TopicWeights, k: int, animation: StepAnimation
) -> CalculationRow:
    """Return the row of topic `k`, with blanks for its terms and its results."""
    notation = topic_weights.notation
    topic_label = format_topic_label(topic_weights.labels, k)

    def make_result_blank(description: str, key: str) -> Blank:
        return Blank(f"{description}, topic {get_plain_text(topic_label)}", key, k=k)

    blanks = _make_term_blanks(topic_weights, k)
    alpha = topic_weights.formatter.format_prior(topic_weights.priors.alpha[k])
    beta = topic_weights.formatter.format_prior(topic_weights.priors.beta)
    formula = build_formula(
        notation,
        subject=topic_weights.format_subject(k),
        document_ratio=Ratio(blanks["n_dk"], alpha, blanks["n_d"], blanks["Σα"]),
        word_ratio=Ratio(blanks["n_kw"], beta, blanks["n_k"], blanks["Vβ"]),
    )
    document_factor = make_result_blank("The document's factor", "doc_factor")
    word_factor = make_result_blank("The word's factor", "word_factor")
    return CalculationRow(
        label=topic_label,
        color_index=animation.color_by_topic[k],
        frame_index=0,
        formula=formula,
        factors=order_factors(notation, document_factor, word_factor),
        weight=make_result_blank("The weight", "weights"),
        probability=make_result_blank("The probability", "probabilities"),
    )


def _make_term_blanks(topic_weights: TopicWeights, k: int) -> dict[str, Blank]:
    """Return the blanks in the formula of topic `k`, by the name of the term, such as "n_dk"."""
    topic_text = get_plain_text(format_topic_label(topic_weights.labels, k))
    return {
        term: Blank(f"{topic_weights.symbols[term]}, topic {topic_text}", key, k=k)
        for key, term in TERM_SYMBOLS.items()
    }


def _describe_draw_task(topic_weights: TopicWeights) -> Inline:
    """Return the instruction for selecting the new topic: given, most probable, or drawn by u."""
    step, labels = topic_weights.step, topic_weights.labels
    if step.is_chosen:
        return "The new topic is given: take ", format_topic_phrase(labels, step.new_topic), "."
    if step.u is None:
        return f"Take the heaviest topic. A tie goes to the {describe_tie_rule(labels)}."
    u_text, _, _ = format_u_and_interval(topic_weights, step.u)
    start = Blank("The share's start", "share", k=0)
    stop = Blank("The share's end", "share", k=1)
    return f"Draw with u = {u_text}. It falls in the share from ", start, " to ", stop, "."
