"""Build the pages of a graded worksheet: one student's feedback, and the table of a class."""

from collections import Counter
from collections.abc import Iterator, Mapping

from lda_trace.checking.grading.causes import Cause, Operation, WrongResult, find_wrong_result
from lda_trace.checking.grading.directory import ClassResults, select_graded_files
from lda_trace.checking.grading.grader import GradedSubmission, Grader, QuestionSource
from lda_trace.checking.grading.scoring import GradeReason, QuestionScore
from lda_trace.checking.grading.submission import QuestionAnswer, get_raw_entries
from lda_trace.checking.mistakes.variant import Mistake
from lda_trace.checking.reports.mismatch import describe_wrong_term
from lda_trace.model.problem import Problem
from lda_trace.report.animation import StepAnimation
from lda_trace.report.calculation import TopicWeights
from lda_trace.report.equation import get_symbol_table, order_factors
from lda_trace.report.inline import Code, Inline, join_as_list, join_inlines
from lda_trace.report.names import format_topic_heading, format_topic_phrase, format_user_text
from lda_trace.report.numbers import NumberFormatter
from lda_trace.report.page import Block, Paragraph, ParagraphStyle, Section, Table, TableKind
from lda_trace.report.step import StepSectionBuilder
from lda_trace.text_utils import pluralize_count

NO_QUESTIONS_GIVEN = (
    "No questions were given, so one whole sweep was marked. If the worksheet had others, give "
    "the options that it was made with, such as --token A-D."
)
_MAX_WORKED_SOLUTIONS = 5
_REASONS_WITH_SOLUTION = {
    GradeReason.TOO_FEW_DIGITS,
    GradeReason.WRONG_WEIGHTS,
    GradeReason.WRONG_PROBABILITIES,
    GradeReason.WRONG_TERM,
    GradeReason.WRONG_DRAW,
}

# One student's feedback


def build_feedback_sections(
    submission: GradedSubmission, formatter: NumberFormatter
) -> Iterator[Section]:
    """Yield the table of scores, the review notes, and a worked solution for each kind of error."""
    problem = submission.problem
    scores = submission.question_scores
    explanations = [
        _explain_score(problem, score, cause, formatter)
        for score, cause in zip(scores, submission.causes, strict=True)
    ]
    yield _build_score_section(submission, explanations)
    yield from build_review_sections(submission.review_notes)
    for index in _select_questions_to_solve(submission):
        section = _build_solution_section(
            problem, scores[index], submission.causes[index], explanations[index], formatter
        )
        yield section._replace(title=f"Question {index + 1:,}: {section.title}", subtitle="")


def build_review_sections(notes: list[str]) -> Iterator[Section]:
    """Yield a section that lists `notes`, if there are any."""
    if notes:
        yield Section("To review", [Paragraph(note) for note in notes])


def _build_score_section(submission: GradedSubmission, explanations: list[Inline]) -> Section:
    """Return a section with a row for each question: its token, its point and its explanation."""
    scores = submission.question_scores
    rows = []
    for index, score in enumerate(scores):
        token_label = submission.problem.labels.format_token(score.step.token)
        points = "1" if score.is_correct else "0"
        rows.append((str(index + 1), token_label, points, explanations[index]))
    blocks: list[Block] = [Table(["question", "token", "mark", ""], rows, TableKind.PROSE)]
    if not submission.has_full_marks and len(scores) > 1:
        note = "Each question is judged from your own earlier answers."
        blocks.append(Paragraph(note, ParagraphStyle.NOTE))
    return Section(f"Score: {submission.score:,} of {len(scores):,}", blocks)


def _explain_score(
    problem: Problem, score: QuestionScore, cause: Cause, formatter: NumberFormatter
) -> Inline:
    """Return the text that tells the student why a question earned or lost its point."""
    match score.reason:
        case GradeReason.CORRECT:
            return "Right."
        case GradeReason.UNANSWERED:
            return "No answer."
        case GradeReason.MISSING_TOPIC:
            return "No new topic."
        case GradeReason.UNREADABLE:
            return format_user_text(score.answer.parse_error)
        case GradeReason.WRONG_DRAW:
            submitted_topic = format_topic_phrase(problem.labels, score.answer.new_topic or 0)
            return "Your weights are right, but they do not give ", submitted_topic, "."
        case GradeReason.TOO_FEW_DIGITS:
            return f"Your numbers have too few digits. {cause.mistakes[0].fix}"
        case _:
            return _explain_wrong_numbers(problem, score, cause, formatter)


def _explain_wrong_numbers(
    problem: Problem, score: QuestionScore, cause: Cause, formatter: NumberFormatter
) -> Inline:
    """Return text that names the wrong written term, the mistake or the wrong operation."""
    mismatch = cause.term_mismatch
    if mismatch and not score.is_mismatch_inferred:
        return describe_wrong_term(problem, mismatch, is_certain=True)
    if not cause.is_calculation_error:
        return _describe_mistakes(problem, cause.mistakes)

    explanation: Inline = f"Your {score.reason} do not follow from the counts."
    wrong_result = find_wrong_result(problem, score)
    if wrong_result:
        explanation = _describe_wrong_result(problem, wrong_result, formatter)
    if not mismatch:
        return explanation
    return explanation, " ", describe_wrong_term(problem, mismatch, is_certain=False)


def _describe_mistakes(problem: Problem, mistakes: list[Mistake]) -> Inline:
    """Return the symptom of the first of `mistakes`, and the names of the others."""
    most_probable, *alternatives = mistakes
    symptom = get_symbol_table(problem).format_template(most_probable.symptom)
    if not alternatives:
        return "The most likely cause: ", symptom
    names = join_as_list([Code(mistake.name) for mistake in alternatives])
    return "The most likely cause: ", symptom, " These digits also fit ", names, "."


def _describe_wrong_result(
    problem: Problem, result: WrongResult, formatter: NumberFormatter
) -> Inline:
    """Return a sentence such as: The sum of your weights is 0.156, and you wrote 0.165."""
    operands = [formatter.format_fraction(operand) for operand in result.operands]
    match result.operation:
        case Operation.DOCUMENT_FACTOR:
            subject = "the document's factor"
        case Operation.WORD_FACTOR:
            subject = "the word's factor"
        case Operation.PRODUCT:
            subject = "the weight " + " × ".join(order_factors(problem.notation, *operands))
        case Operation.SUM:
            subject = "The sum of your weights"
        case Operation.DIVISION:
            operands = [f"({operand})" if "/" in operand else operand for operand in operands]
            subject = "the probability " + " ÷ ".join(operands)
    prefix: Inline = ""
    if result.topic is not None:
        prefix = "In ", format_topic_phrase(problem.labels, result.topic), ", "
    statement = f"{subject} is {formatter.format_fraction(result.expected)}, and you wrote "
    return prefix, statement, format_user_text(result.submitted), "."


def _select_questions_to_solve(submission: GradedSubmission) -> list[int]:
    """Return the index of the first question with each distinct cause, up to a limit."""
    first_index_by_cause: dict[object, int] = {}
    for index, cause in enumerate(submission.causes):
        if submission.question_scores[index].reason in _REASONS_WITH_SOLUTION:
            first_index_by_cause.setdefault((cause.mistakes[0].name, cause.term_mismatch), index)
    return list(first_index_by_cause.values())[:_MAX_WORKED_SOLUTIONS]


def _build_solution_section(
    problem: Problem,
    score: QuestionScore,
    cause: Cause,
    explanation: Inline,
    formatter: NumberFormatter,
) -> Section:
    """Return the worked step in the student's state, followed by `explanation` and the fix."""
    builder = StepSectionBuilder(problem, 0, formatter)
    explanation_paragraph = Paragraph(explanation, ParagraphStyle.RESULT)
    if score.reason is GradeReason.WRONG_DRAW:
        section = builder.build_section(score.step)
        return section._replace(outcome=[*section.outcome, explanation_paragraph])

    blocks: list[Block] = [explanation_paragraph]
    if score.reason is not GradeReason.WRONG_TERM:
        expected_weights = builder.compute_weights(score.step)
        blocks.append(_build_comparison_table(problem, expected_weights, score.answer))
    fix = cause.mistakes[0].fix
    if fix:
        blocks.append(Paragraph(get_symbol_table(problem).format_template(f"Next time: {fix}")))
    return builder.build_section(score.step, outcome=blocks)


def _build_comparison_table(
    problem: Problem, expected: TopicWeights, answer: QuestionAnswer
) -> Table:
    """Return a table of the submitted weights and probabilities beside their expected values."""
    probabilities = [weight / expected.total for weight in expected.weights]
    expected_lists = [
        ("weights", "weight", expected.weights),
        ("probabilities", "probability", probabilities),
    ]
    animation = StepAnimation(range(problem.topics))
    topic_headings: list[Inline] = [
        animation.apply_topic_color(format_topic_heading(problem.labels, k), k)
        for k in animation.topics
    ]
    headings = [""]
    columns = [topic_headings]
    for key, noun, expected_values in expected_lists:
        entries = get_raw_entries(problem, answer.fields, key)
        if len(entries) == problem.topics:
            headings += [f"expected {noun}", f"your {noun}"]
            columns.append([expected.formatter.format_fraction(value) for value in expected_values])
            columns.append([format_user_text(entry) for entry in entries])
    return Table(headings, list(zip(*columns, strict=True)))


# The grades of a class


def build_class_sections(
    grader: Grader,
    results: ClassResults,
    student_names: Mapping[str, str],
    question_source: QuestionSource,
) -> Iterator[Section]:
    """Yield the table of grades, the review notes, and the frequency of each mistake.

    `student_names` maps each file name to the name that the file states, or to an empty string.
    """
    submissions = list(select_graded_files(results).values())
    row_labels = _build_row_labels(student_names)

    blocks: list[Block] = []
    if question_source is QuestionSource.DEFAULT:
        blocks.append(Paragraph(NO_QUESTIONS_GIVEN))
    elif question_source is QuestionSource.DOWNLOADS:
        questions = pluralize_count(len(grader.steps), "question")
        blocks.append(Paragraph(f"Marked on the {questions} that the downloads name."))
    label_heading = "student" if any(student_names.values()) else "file"
    headings = [label_heading, "seed", "score", "first wrong step", "mistakes"]
    rows = [_build_grade_row(row_labels[name], result) for name, result in results.items()]
    blocks.append(Table(headings, rows, TableKind.PROSE))
    blocks.append(Paragraph(_summarize_scores(submissions, file_count=len(results))))
    hidden_mistakes = grader.find_mistakes_hidden_by_rounding()
    if hidden_mistakes:
        blocks.append(_build_hidden_mistakes_note(hidden_mistakes))
    yield Section("Marks", blocks)

    review_paragraphs = list(_iter_review_paragraphs(results, row_labels))
    if review_paragraphs:
        yield Section("To review", review_paragraphs)
    if any(submission.mistakes for submission in submissions):
        yield _build_mistake_frequency_section(grader.problem, submissions)


def _build_row_labels(student_names: Mapping[str, str]) -> dict[str, str]:
    """Return, by file name, the student's name, the file name, or both if the name is shared."""
    name_counts = Counter(student_names.values())
    row_labels = {}
    for file_name, student_name in student_names.items():
        if not student_name:
            row_labels[file_name] = file_name
        elif name_counts[student_name] > 1:
            row_labels[file_name] = f"{student_name} ({file_name})"
        else:
            row_labels[file_name] = student_name
    return row_labels


def _build_grade_row(row_label: str, result: GradedSubmission | str) -> list[Inline]:
    """Return the cells of one file: its label, seed, score, first wrong step and mistakes."""
    if isinstance(result, str):
        return [format_user_text(row_label), "", "", "", "not read"]
    return [
        format_user_text(row_label),
        str(result.problem.seed),
        f"{result.score} of {len(result.question_scores)}",
        str(result.first_wrong_step or ""),
        join_inlines(" ", map(Code, result.mistakes)),
    ]


def _summarize_scores(submissions: list[GradedSubmission], file_count: int) -> str:
    """Return the number of full scores and the mean score. `file_count` includes unread files."""
    full_score_count = sum(submission.has_full_marks for submission in submissions)
    sentences = [f"{full_score_count:,} of {pluralize_count(file_count, 'file')} with full marks."]
    if submissions:
        mean_score = sum(submission.score for submission in submissions) / len(submissions)
        sentences.append(f"The mean score is {mean_score:.1f}.")
        unread_count = file_count - len(submissions)
        if unread_count:
            sentences.append(f"It leaves out {unread_count:,} that could not be read.")
    return " ".join(sentences)


def _build_hidden_mistakes_note(mistakes: list[Mistake]) -> Paragraph:
    """Return a note that the questions cannot detect `mistakes`."""
    text = (
        "To three decimals, these questions hide ",
        join_as_list([Code(mistake.name) for mistake in mistakes]),
        ". Only terms that a student writes down, as in the web sheet, can show that.",
    )
    return Paragraph(text, ParagraphStyle.NOTE)


def _iter_review_paragraphs(
    results: ClassResults, row_labels: Mapping[str, str]
) -> Iterator[Block]:
    """Yield a paragraph for each review note, unread file and file with an unreadable answer."""
    for file_name, result in results.items():
        if isinstance(result, str):
            notes = [f"Not read. {result}"]
        else:
            notes = [*result.review_notes, result.unreadable_reason]
        for note in filter(None, notes):
            yield Paragraph(format_user_text(f"{row_labels[file_name]}: {note}"))


def _build_mistake_frequency_section(
    problem: Problem, submissions: list[GradedSubmission]
) -> Section:
    """Return a table of the number of files with each mistake, the most common first."""
    file_counts: Counter[str] = Counter()
    symptoms = {}
    for submission in submissions:
        for name, mistake in submission.mistakes.items():
            file_counts[name] += 1
            symptoms[name] = mistake.symptom
    symbols = get_symbol_table(problem)
    rows = [
        (Code(name), f"{file_count:,}", symbols.format_template(symptoms[name]))
        for name, file_count in file_counts.most_common()
    ]
    return Section("The commonest mistakes", [Table(["", "files", ""], rows, TableKind.PROSE)])
