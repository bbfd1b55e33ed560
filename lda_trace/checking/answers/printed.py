"""Find the steps in a sampler's printed output, whatever language printed it.

The output has no fixed format, and may contain other messages. The search has three stages:

1. Reduce each line to its *shape*, which has `#` for each number and `a` for each run of words.
2. Take the most common shape that has a weight for each topic, and a topic. Its lines are the
   steps, and all other lines are ignored.
3. Decide which numbers of that shape are the weights, and which is the topic (a `ColumnLayout`).

For example, with two topics:

    line                      shape      result
    Sweep 1                   a#         ignored
    0 sun [0.2, 0.7] 1        #a[##]#    a step
    0 moon [0.4, 0.1] 0       #a[##]#    a step
    1 sun [0.3, 0.            #a[##      ignored, but reported as possibly damaged

The weights are the two numbers in brackets. The topic is probably the number after them, but could
be the one before. So both layouts are returned, and the diagnosis keeps the one that fits best.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from lda_trace.errors import InputError
from lda_trace.text_utils import pluralize_count, quote_value

# Each layout costs a whole diagnosis, so only the most probable ones are returned.
_MAX_LAYOUTS = 4
# This many lines are enough to tell what each column holds.
_MAX_SAMPLED_LINES = 200
# A shape that occurs this often is a regular message, not a damaged step.
_MIN_REGULAR_MESSAGE_COUNT = 3
# A column is classified by the majority of its numbers, because a weight may happen to be an
# integer, and a faulty sampler may draw an invalid topic.
_MAJORITY = 0.5
# Topic keys are padded to this width, so that 2 sorts before 10. The topic limit has four digits.
_TOPIC_KEY_WIDTH = 4

_NUMBER = re.compile(
    r"(?<!\w)[-+]?(?:\d+/\d+|(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|nan|na|inf|infinity)(?!\w|\.\d)",
    re.IGNORECASE | re.ASCII,
)
# ANSI colors, R's `[1]`, JavaScript's `Float64Array(3)`, and the type names of NumPy and PyTorch
_DECORATION = re.compile(
    r"\x1b\[[0-9;]*m|^\s*\[1\](?= +[^\[ ])|\w*Array\(\d+\)"
    r"|dtype=[\w.]+|\bnp\.\w+|\b(?:array|tensor)\b"
)
_WORD = re.compile(r"\w[\w’-]*")
_PYTHON_FRACTION = re.compile(r"Fraction\((-?\d+), (\d+)\)")
_DELETE_SEPARATORS = str.maketrans("", "", " \t\n,;()'\"")


class PrintedLine(NamedTuple):
    """A nonblank line of output. `numbers` has the text of each `#` in `shape`."""

    line_number: int
    shape: str
    numbers: list[str]


class ColumnLayout(NamedTuple):
    """The meaning of the numbers in a step's line. A column is an index (from 0) into them.

    Attributes:
        weight_columns: The column of each weight.
        topic_column: The column of the new topic.
        is_keyed: Each weight follows the number of its topic, as in `{1: 0.7, 0: 0.2}`.
    """

    weight_columns: range
    topic_column: int
    is_keyed: bool

    def build_record(self, numbers: list[str]) -> dict[str, object]:
        """Return the `weights` and `new_topic` of a line that has `numbers`."""
        columns: Iterable[int] = self.weight_columns
        if self.is_keyed:
            columns = sorted(
                columns, key=lambda column: numbers[column - 1].zfill(_TOPIC_KEY_WIDTH)
            )
        weights = [numbers[column] for column in columns]
        return {"weights": weights, "new_topic": numbers[self.topic_column]}


class PrintedSteps(NamedTuple):
    """The steps that one layout gives. The fields have the same meaning as in `RawLog`."""

    entries: list[tuple[int, dict[str, object]]]
    ignored_line_count: int
    possibly_damaged_lines: list[int]


type LinesByShape = dict[str, list[PrintedLine]]


def find_printed_steps(text_lines: Iterable[str], topic_count: int) -> list[PrintedSteps]:
    """Return the steps under each plausible layout, the most probable first, or an empty list."""
    lines = list(_parse_lines(text_lines))
    lines_by_shape = _group_by_shape(lines)
    for shape in sorted(lines_by_shape, key=lambda shape: -len(lines_by_shape[shape])):
        layouts = list(islice(_iter_layouts(lines_by_shape[shape], topic_count), _MAX_LAYOUTS))
        if layouts:
            return [_extract_steps(lines, lines_by_shape, shape, layout) for layout in layouts]
    return []


def _parse_lines(text_lines: Iterable[str]) -> Iterator[PrintedLine]:
    """Yield the shape and the numbers of each nonblank line."""
    for line_number, raw_text in _join_wrapped_lines(text_lines):
        text = _DECORATION.sub("", raw_text)
        text = _PYTHON_FRACTION.sub(r"\1/\2", text).replace("#", "")
        if text.strip():
            shape = _WORD.sub("a", _NUMBER.sub("#", text).translate(_DELETE_SEPARATORS))
            yield PrintedLine(line_number, shape, _NUMBER.findall(text))


def _join_wrapped_lines(text_lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Yield each line's number and text, joining an array that NumPy or JavaScript has wrapped."""
    first_line_number = 1
    parts = [""]
    for line_number, text in enumerate(text_lines, 1):
        is_inside_array = parts[0].count("[") > parts[0].count("]") and "]" not in parts[-1]
        if is_inside_array and "[" not in text:
            parts.append(text)
        else:
            yield first_line_number, "".join(parts)
            first_line_number = line_number
            parts = [text]
    yield first_line_number, "".join(parts)


def _group_by_shape(lines: Iterable[PrintedLine]) -> LinesByShape:
    lines_by_shape = defaultdict(list)
    for line in lines:
        lines_by_shape[line.shape].append(line)
    return lines_by_shape


def _iter_layouts(lines: list[PrintedLine], topic_count: int) -> Iterator[ColumnLayout]:
    """Yield each layout that fits most of `lines`, which all have the same shape.

    The topic is sought after the weights first, and then before them, nearest first.
    """

    def is_topic(number: str) -> bool:
        # Topics may count from 0 or from 1, and a faulty sampler may be off by one.
        return _has_integer_value(number) and -1 <= float(number) <= topic_count + 1

    shape = lines[0].shape
    columns = list(zip(*(line.numbers for line in lines[:_MAX_SAMPLED_LINES]), strict=True))
    decimal_columns = [
        index
        for index, numbers in enumerate(columns)
        if _compute_proportion(numbers, _has_integer_value) < _MAJORITY
    ]
    is_keyed = "#:#" * topic_count in shape
    stride = 2 if is_keyed else 1
    for first_column in _list_first_weight_columns(shape, decimal_columns, topic_count):
        weight_columns = range(first_column, len(columns), stride)[:topic_count]
        if len(weight_columns) < topic_count:
            continue
        if not decimal_columns and not any(map(_is_float_literal, columns[first_column])):
            continue  # integers alone are probably counts
        list_start = first_column - 1 if is_keyed else first_column
        columns_after = range(weight_columns[-1] + 1, len(columns))
        columns_before = reversed(range(list_start))
        for topic_column in *columns_after, *columns_before:
            if _compute_proportion(columns[topic_column], is_topic) > _MAJORITY:
                yield ColumnLayout(weight_columns, topic_column, is_keyed)


def _list_first_weight_columns(
    shape: str, decimal_columns: list[int], topic_count: int
) -> list[int]:
    """Return the columns at which the weights may start in lines of `shape`.

    A mapping or a list of `topic_count` numbers takes precedence over `decimal_columns`.

    Args:
        shape: A line with "#" for each number and "a" for each run of words, such as "[###]#".
        decimal_columns: The columns in which most numbers are not integers.
    """
    mapping_start = shape.find("#:#" * topic_count)
    if mapping_start >= 0:
        return [shape.count("#", 0, mapping_start) + 1]
    list_start = shape.find(f"[{'#' * topic_count}]")
    if list_start >= 0:
        return [shape.count("#", 0, list_start)]
    if "[#" in shape:  # a list of the wrong length
        return []
    if decimal_columns and 0 not in decimal_columns and shape.count("#") == topic_count + 1:
        # In a short log, the first weight can be an integer on every line.
        return [*decimal_columns, 0]
    return decimal_columns


def _compute_proportion(numbers: Sequence[str], predicate: Callable[[str], bool]) -> float:
    """Return the proportion of `numbers` that satisfy `predicate`."""
    return sum(map(predicate, numbers)) / len(numbers)


def _extract_steps(
    lines: list[PrintedLine], lines_by_shape: LinesByShape, step_shape: str, layout: ColumnLayout
) -> PrintedSteps:
    """Return a record for each of `lines` that is a step, and a summary of the other lines."""
    column_count = step_shape.count("#")
    entries_by_index = {
        index: (line.line_number, layout.build_record(line.numbers[-column_count:]))
        for index, line in enumerate(lines)
        if _is_step(line, step_shape, layout)
    }
    last_step_index = max(entries_by_index, default=0)

    def is_possibly_damaged(index: int, line: PrintedLine) -> bool:
        """Return whether an ignored line is next to a step, rare, and similar to a step."""
        if index - 1 not in entries_by_index and index + 1 not in entries_by_index:
            return False
        is_frequent = len(lines_by_shape[line.shape]) >= _MIN_REGULAR_MESSAGE_COUNT
        if is_frequent and line.shape != step_shape:
            return False
        if all(map(_has_integer_value, line.numbers)):
            return False
        if index > last_step_index:  # it is a final message, unless it is a truncated step
            return step_shape.startswith(line.shape)
        return _is_similar_to_step(line.shape, step_shape)

    damaged_line_numbers = [
        line.line_number
        for index, line in enumerate(lines)
        if index not in entries_by_index and is_possibly_damaged(index, line)
    ]
    entries = list(entries_by_index.values())
    return PrintedSteps(entries, len(lines) - len(entries), damaged_line_numbers)


def _is_step(line: PrintedLine, step_shape: str, layout: ColumnLayout) -> bool:
    """Return whether `line` ends with a complete step.

    A progress message without a newline may precede the step, but a part of another step may not.
    """
    if not line.shape.endswith(step_shape):
        return False
    column_count = step_shape.count("#")
    step_numbers = line.numbers[-column_count:]
    if not _has_integer_value(step_numbers[layout.topic_column]):
        return False
    if not all(map(_has_integer_value, line.numbers[:-column_count])):
        prefix_shape = line.shape.removesuffix(step_shape)
        if _is_similar_to_step(prefix_shape, step_shape):
            return False
    # Integers without brackets could be a row of counts.
    return "[" in step_shape or any(map(_is_float_literal, step_numbers))


def _is_similar_to_step(shape: str, step_shape: str) -> bool:
    """Return whether `shape` starts or ends like `step_shape`, as a damaged step would."""
    if step_shape.startswith("#"):  # there is no label or bracket to recognize
        return shape.startswith("#") and len(shape) > 1
    prefix = step_shape[: step_shape.index("#")]
    suffix = step_shape[step_shape.rindex("#") - 1 :]
    return shape.startswith(prefix) or shape.endswith(suffix)


def _has_integer_value(number: str) -> bool:
    """Return whether `number` is a decimal with an integer value, such as `2` or `2.0`."""
    return "/" not in number and not number[-1].isalpha() and float(number).is_integer()


def _is_float_literal(number: str) -> bool:
    """Return whether `number` is written as anything but an integer, such as `2.0` or `1/3`."""
    return not number.lstrip("+-").isdigit()


def validate_printed_weights(text_lines: Iterable[str], topic_count: int) -> None:
    """Raise InputError to explain why output in which no step was found is not usable.

    It describes the most common shape that has a list or a decimal. If no line has either, it
    returns without raising.
    """
    lines_by_shape = _group_by_shape(
        line
        for line in _parse_lines(text_lines)
        if "[" in line.shape or any(map(_is_float_literal, line.numbers))
    )
    if not lines_by_shape:
        return
    lines = max(lines_by_shape.values(), key=len)
    first_line = lines[0]
    columns = zip(*(line.numbers for line in lines), strict=True)
    weight_count = sum(any(map(_is_float_literal, numbers)) for numbers in columns)
    number_list = re.search(r"\[#+\]", first_line.shape)
    if weight_count and number_list:
        weight_count = number_list[0].count("#")

    if not weight_count:
        contents = "words"
        if number_list:
            contents = f"integers, {quote_value(' '.join(first_line.numbers))},"
        raise InputError(
            f"This line holds {contents} and no weights. If p is a dict, `list(p)` gives its "
            "keys: print `list(p.values())`.",
            line=first_line.line_number,
        )
    if weight_count != topic_count:
        raise InputError(
            f"This line holds {pluralize_count(weight_count, 'weight')}, but the problem has "
            f"{pluralize_count(topic_count, 'topic')}. Run the sampler with K = {topic_count}, "
            "and print all the weights of a step on one line.",
            line=first_line.line_number,
        )
    raise InputError(
        f"This line holds {pluralize_count(weight_count, 'weight')} but no topic number from 0 to "
        f"{topic_count}. Print the new topic on the same line: `print(list(p), new_topic)`.",
        line=first_line.line_number,
    )
