"""The probability lines, in the fullest form that fits.

That is stacked fractions as on the slides, else a table of the counts, else running text.
"""

from functools import lru_cache
from itertools import compress

from lda_trace.render.graphics import draw_bar
from lda_trace.render.layout import build_inline_fraction
from lda_trace.render.terminal.lines import (
    Text,
    fill_lines,
    get_topic_style,
    measure_text,
    pad_text,
    reveal_at_frame,
    style_inline,
    wrap_text,
)
from lda_trace.report.inline import Inline, Symbol
from lda_trace.report.page import Calculation, CalculationRow, Formula, Ratio

_WIDEST_BAR = 24
_NARROWEST_BAR = 4


def layout_formula(shown: Formula, width: int, stacked: bool) -> list[Text]:
    [(top, middle, bottom)], _ = _stack_formulas([shown])
    if stacked and measure_text(top) <= width:
        return [top, style_inline(shown.subject) + middle, bottom]
    return fill_lines(
        [style_inline((shown.subject, " ∝")), *_format_inline_factors(shown)], width, indent=2
    )


def layout_calculation(calculation: Calculation, width: int, stacked: bool) -> list[Text]:
    for folded in (False, True) if stacked else ():
        if lines := _layout_as_fractions(calculation, width, folded):
            return lines
    return _layout_as_table(calculation, width) or _layout_as_running_text(calculation, width)


@lru_cache(maxsize=4096)
def _measure_inline(line: Inline) -> int:
    return measure_text(style_inline(line))


@lru_cache(maxsize=4096)
def _center_term(term: Inline, size: int, brackets: str) -> Text:
    spare = size - _measure_inline(term)
    return style_inline(
        (brackets[0] + " " * (spare // 2), term, " " * (spare - spare // 2) + brackets[1])
    )


@lru_cache(maxsize=4096)
def _render_fraction_rows(ratio: Ratio, size: int) -> tuple[Text, Text, Text]:
    """Return the numerator, bar and denominator rows, in parentheses, centered in `size` columns.

    With no denominator, the numerator is the middle row.
    """
    if not ratio.denominator:
        return (
            _center_term("", size, "  "),
            _center_term(ratio.numerator, size, "()"),
            _center_term("", size, "  "),
        )
    bar = style_inline(f"⎜{'─' * size}⎟")
    return (
        _center_term(ratio.numerator, size, "⎛⎞"),
        bar,
        _center_term(ratio.denominator, size, "⎝⎠"),
    )


def _stack_formulas(rules: list[Formula]) -> tuple[list[tuple[Text, Text, Text]], list[int]]:
    """Three lines for each rule, the middle one less its subject, and the fractions' columns."""
    terms = [
        (subject, one.numerator, one.denominator, two.numerator, two.denominator)
        for subject, one, two in rules
    ]
    name, *sizes = (max(map(_measure_inline, column)) for column in zip(*terms, strict=True))
    indent = " " * (name + len(" ∝ "))
    left = max(sizes[:2])
    right = max(sizes[2:])
    lines = []
    for subject, first, second in rules:
        starts = (indent, " " * (name - _measure_inline(subject)) + " ∝ ", indent)
        signs = ("   ", " × ", "   ")
        parts = zip(
            starts,
            _render_fraction_rows(first, left),
            signs,
            _render_fraction_rows(second, right),
            strict=True,
        )
        top, middle, bottom = ([(start, ""), *a, (sign, ""), *b] for start, a, sign, b in parts)
        lines.append((top, middle, bottom))
    return lines, [len(indent) + 1, len(indent) + left + len("⎛⎞ × ⎛")]


def _format_inline_factors(shown: Formula) -> list[Text]:
    first = build_inline_fraction(shown.first, plus="+", slash="/")
    second = build_inline_fraction(shown.second, plus="+", slash="/")
    return [style_inline(first), style_inline(("× ", second))]


def _layout_results(calculation: Calculation, column: int, width: int) -> tuple[list[Text], int]:
    """Each row's weight, probability and bar from `column` on, and the probabilities' column.

    There are no rows if they do not fit.
    """
    rows = calculation.rows
    weight_heading, probability_heading = map(_measure_inline, calculation.headings[2:])
    weights = max(weight_heading, *(_measure_inline(row.weight) for row in rows)) + 2
    probabilities = max(_measure_inline(row.probability) for row in rows) + 1
    space = width - column - weights
    bar = min(space - probabilities, _WIDEST_BAR)
    if space < probability_heading or bar < _NARROWEST_BAR:
        return [], 0
    results = []
    for row in rows:
        probability = _pad_inline(row.probability, probabilities), draw_bar(row.bar_fraction, bar)
        shown = reveal_at_frame(
            style_inline(probability, _get_row_style(row)), calculation.probability_frame
        )
        results.append(pad_text(style_inline(row.weight, "bold"), weights) + shown)
    return results, column + weights


def _pad_inline(line: Inline, size: int) -> Inline:
    return line, " " * (size - _measure_inline(line))


def _get_row_style(row: CalculationRow, bold: bool = False) -> str:
    return get_topic_style(row.color_index, bold) if row.formula else "dim"


def _style_headings(calculation: Calculation) -> list[Text]:
    *others, probability = (style_inline(each, "dim") for each in calculation.headings)
    return [*others, reveal_at_frame(probability, calculation.probability_frame)]


def _layout_as_fractions(calculation: Calculation, width: int, folded: bool) -> list[Text]:
    """Folded, the weight goes below the factors."""
    rows = calculation.rows
    formulas = [row.formula for row in calculation.rows if row.formula]
    fractions, columns = _stack_formulas(formulas)
    left, right = (max(_measure_inline(row.factors[i]) for row in rows) for i in (0, 1))
    fractions_end = measure_text(fractions[0][0])
    factors_end = fractions_end + left + right + len(" =  × ")
    weight_column = (fractions_end if folded else factors_end) + len(" = ")
    results, probability_column = _layout_results(calculation, weight_column, width)
    headings: Text = []
    columns += weight_column, probability_column
    for column, heading in zip(columns, _style_headings(calculation), strict=True):
        headings = [*pad_text(headings, column - 1), (" ", ""), *heading]
    if not results or max(factors_end, measure_text(headings)) > width:
        return []

    lines = [reveal_at_frame(headings, rows[0].frame_index)]
    for index, (row, result) in enumerate(zip(rows, results, strict=True)):
        if not row.formula:
            lines.append(
                reveal_at_frame(
                    pad_text(style_inline(row.label, "dim"), weight_column) + result,
                    row.frame_index,
                )
            )
            continue
        top, middle, bottom = fractions[index]
        product = style_inline(
            (" = ", _pad_inline(row.factors[0], left), " × ", _pad_inline(row.factors[1], right))
        )
        its = [
            top,
            [*style_inline(row.formula.subject, _get_row_style(row, True)), *middle, *product],
            bottom,
        ]
        its[2 if folded else 1] += (" = ", ""), *result
        lines += (reveal_at_frame(line, row.frame_index) for line in its)
    return lines


def _layout_as_table(calculation: Calculation, width: int) -> list[Text]:
    """The formula once, with what all topics share. Then a line of counts for each topic."""
    rows = calculation.rows
    worked = [(row, row.formula) for row in rows if row.formula]
    shared = calculation.shared_formula
    differs = [isinstance(term, Symbol) for term in (*shared.first, *shared.second)]

    def style_counts(of: Formula) -> list[Text]:
        return list(map(style_inline, compress((*of.first, *of.second), differs)))

    *headings, weight, probability = _style_headings(calculation)
    table = [[style_inline(calculation.topic_letter), *style_counts(shared), *headings]]
    for row, each in worked:
        table.append(
            [
                style_inline(row.label, _get_row_style(row, True)),
                *style_counts(each),
                *map(style_inline, row.factors),
            ]
        )
    sizes = [max(map(measure_text, column)) + 2 for column in zip(*table, strict=True)]
    starts = [
        [piece for cell in map(pad_text, cells, sizes, strict=True) for piece in cell]
        for cells in table
    ]
    starts.append(pad_text(style_inline(rows[-1].label, "dim"), sum(sizes)))  # for the rest

    results, probability_column = _layout_results(calculation, sum(sizes), width)
    if not results:
        return []
    heading = pad_text(starts[0] + weight, probability_column) + probability
    lines = [
        reveal_at_frame(line, rows[0].frame_index)
        for line in (*layout_formula(shared, width, False), heading)
    ]
    for row, start, result in zip(rows, starts[1:], results, strict=False):
        lines.append(reveal_at_frame(start + result, row.frame_index))
    return lines


def _layout_as_running_text(calculation: Calculation, width: int) -> list[Text]:
    """A line that is too long breaks between its terms."""
    document, word, weight, probability = calculation.headings
    legend = "topic: ", document, " × ", word, " = ", weight, ", ", probability
    lines = [
        reveal_at_frame(line, calculation.rows[0].frame_index)
        for line in wrap_text(style_inline(legend, "dim"), width)
    ]
    for row in calculation.rows:
        terms = [
            style_inline((row.label, ":" if row.formula else ""), _get_row_style(row, bold=True))
        ]
        if row.formula:
            terms += *_format_inline_factors(row.formula), style_inline(row.product)
        terms.append([("= ", ""), *style_inline(row.weight, "bold")])
        terms.append(
            reveal_at_frame(
                style_inline((" ", row.probability), _get_row_style(row)),
                calculation.probability_frame,
            )
        )
        lines += (
            reveal_at_frame(line, row.frame_index) for line in fill_lines(terms, width, indent=2)
        )
    return lines
