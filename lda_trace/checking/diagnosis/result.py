"""The outcomes of diagnosing a log: a `Diagnosis`, or an `UndeterminedError` (exit status 2)."""

from dataclasses import dataclass, field
from typing import NamedTuple

from lda_trace.checking.answers.records import AnswerRecord
from lda_trace.checking.answers.sampler_log import SamplerLog
from lda_trace.checking.diagnosis.assumptions import WeightEncoding
from lda_trace.checking.diagnosis.causes import Explanation
from lda_trace.checking.diagnosis.mismatch import Mismatch
from lda_trace.checking.diagnosis.search import MatchResult, SkippedCell
from lda_trace.checking.grading.causes import Cause
from lda_trace.checking.mistakes.variant import FaultLocation, Mistake, MistakeCombination
from lda_trace.errors import InputError
from lda_trace.text_utils import join_items

# The sample size at which the draw test detects the common wrong ways of drawing.
_MIN_DRAWS = 200
_MIN_EXPECTED_DRAWS_PER_TOPIC = 20

_DIAGNOSTIC_ADVICE = (
    "Log 20 sweeps of the problem from `lda-trace example diagnostic`, with six digits or more."
)


class DrawMismatch(NamedTuple):
    """A record whose new topic is not the one that a draw gives.

    Attributes:
        record_index: The index of the record, from 0.
        expected_topic: The topic that the problem's draw gives, from 0. None if the record
            contradicts its own u instead.
    """

    record_index: int
    expected_topic: int | None = None


class DrawTestResult(NamedTuple):
    """The result of the statistical test of the draws (see `draws.py`).

    Attributes:
        actual_counts: How often each topic was drawn.
        expected_counts: How often a correct sampler draws each topic, on average.
        is_always_argmax: Whether every draw took the most probable topic.
        proves_argmax: Whether that is too improbable for a correct sampler.
        bias_description: The wrong way of drawing that fits best, or None if no bias is proved.
        is_suspicious: Whether there is evidence of a bias, even if too little to report a mistake.
        proves_weights_followed: Whether the weights predict the draws significantly better than a
            uniform distribution does.
    """

    actual_counts: list[int]
    expected_counts: list[float]
    is_always_argmax: bool
    proves_argmax: bool
    bias_description: str | None
    is_suspicious: bool
    proves_weights_followed: bool

    @property
    def has_enough_draws(self) -> bool:
        """Whether the sample is large enough to reveal the common wrong ways of drawing."""
        return (
            sum(self.actual_counts) >= _MIN_DRAWS
            and min(self.expected_counts) >= _MIN_EXPECTED_DRAWS_PER_TOPIC
        )


@dataclass
class Diagnosis:
    """Everything that is known about a log. The stages of `diagnose_log` fill in the fields.

    Attributes:
        sampler_log: The log as it was parsed.
        encoding: How the log writes its weights and topics.
        records: The decoded records: plain weights, and topics from 0.
        correct_match: The prefix of the log that a correct sampler reproduces.
        explanation: The cause of the wrong weights, if one was found.
        mismatch: The first record with wrong weights.
        count_mismatch: If the formula is wrong, the first record that it does not account for.
        step_causes: For short work by hand, the cause of each wrong record, by its index. They
            take the place of `explanation` and `mismatch` in the verdict.
        loop_and_draw_mistakes: The known mistakes that do not show in the weights.
        skipped_cells: The cells whose tokens are not all visited in each sweep.
        invalid_topic_index: The index of the first record whose new topic is out of range.
        wrong_draw: The first draw that counts as wrong.
        are_draws_compared: Whether the new topics are compared with the problem's own draws.
        draw_mismatch: The first difference in that comparison, which need not count as wrong.
        draw_test: The statistical test of the draws, or None if it could not be run.
        not_ruled_out: For a log that passes, the common mistakes that would give the same log.
    """

    sampler_log: SamplerLog
    encoding: WeightEncoding
    records: list[AnswerRecord]
    correct_match: MatchResult

    explanation: Explanation | None = None
    mismatch: Mismatch | None = None
    count_mismatch: Mismatch | None = None
    step_causes: dict[int, Cause] = field(default_factory=dict)

    loop_and_draw_mistakes: list[Mistake] = field(default_factory=list)
    skipped_cells: list[SkippedCell] = field(default_factory=list)
    invalid_topic_index: int | None = None
    wrong_draw: DrawMismatch | None = None
    are_draws_compared: bool = False
    draw_mismatch: DrawMismatch | None = None
    draw_test: DrawTestResult | None = None

    not_ruled_out: list[Mistake] = field(default_factory=list)

    def get_step_number(self, record_index: int) -> int:
        """Return the step number, from 1, of the record at `record_index`, from 0."""
        return self.sampler_log.problem.steps_done + record_index + 1

    def find_invalid_topic(self) -> int | None:
        """Return the index of the first record whose new topic is out of range, if any."""
        topics = range(self.sampler_log.problem.topics)
        for record_index, record in enumerate(self.records):
            if record.new_topic is not None and record.new_topic not in topics:
                return record_index
        return None

    @property
    def best_match(self) -> MatchResult:
        """The match of the variant that explains the log, or else of the correct sampler."""
        return self.explanation.match if self.explanation else self.correct_match

    @property
    def first_wrong_index(self) -> int | None:
        """The index of the first record with wrong weights or a wrong new topic, from 0."""
        record_indexes = []
        if self.mismatch:
            record_indexes.append(self.mismatch.record_index)
        if self.wrong_draw:
            record_indexes.append(self.wrong_draw.record_index)
        if self.invalid_topic_index is not None:
            record_indexes.append(self.invalid_topic_index)
        return min(record_indexes, default=None)

    @property
    def combinations(self) -> list[MistakeCombination]:
        """The combinations of known mistakes, each of which explains the wrong weights."""
        return self.explanation.combinations if self.explanation else []

    @property
    def mistake_names(self) -> list[str]:
        """The names of all known mistakes that were found, without duplicates."""
        if self.step_causes:
            mistakes = [cause.mistakes[0] for cause in self.step_causes.values()]
        else:
            mistakes = [mistake for combination in self.combinations for mistake in combination]
        mistakes += self.loop_and_draw_mistakes
        return list(dict.fromkeys(mistake.name for mistake in mistakes))

    @property
    def fault_locations(self) -> list[str]:
        """The parts of the sampler that are at fault, as plain strings for the public result."""
        locations: set[FaultLocation] = set()
        for mistake in self.loop_and_draw_mistakes:
            locations.update(mistake.fault_locations)
        if self.wrong_draw:
            locations.add(FaultLocation.DRAW)
        if self.step_causes:
            for cause in self.step_causes.values():
                locations |= cause.fault_locations
        elif self.explanation and self.explanation.fault_locations != {FaultLocation.ARITHMETIC}:
            locations |= self.explanation.fault_locations
        elif self.mismatch:  # an isolated error, which may be in one count
            locations |= self.mismatch.fault_locations or {FaultLocation.ARITHMETIC}
        return [location.value for location in FaultLocation if location in locations]

    @property
    def ok(self) -> bool:
        """Whether no fault was found."""
        return not self.fault_locations


class UndeterminedError(InputError):
    """The log neither confirms a correct sampler nor rules one out."""

    def __init__(self, cause: str, fix: str = _DIAGNOSTIC_ADVICE, line: int | None = None) -> None:
        message = f"Whether the sampler is correct cannot be determined. {cause} {fix}"
        super().__init__(message, line=line)


class IncompleteSearchError(UndeterminedError):
    """The search for a correct sampler reached a limit."""

    def __init__(self) -> None:
        super().__init__("These weights fit too many sets of counts to tell which one was used.")


class AmbiguousMistakeError(UndeterminedError):
    """Both a correct sampler and the mistakes in `mistake_names` reproduce the log."""

    def __init__(self, mistake_names: list[str]) -> None:
        noun = "the mistake" if len(mistake_names) == 1 else "each of the mistakes"
        super().__init__(
            "A correct sampler with its own initial assignments or token order gives these "
            f"weights, and so does {noun} {join_items(mistake_names)}."
        )


class UnknownStartError(UndeterminedError):
    """A few rounded JSON records may be wrong manual work, or a correct program's log."""

    def __init__(self) -> None:
        super().__init__(
            "These weights do not follow from the problem's assignments and token order, and "
            "they have too few digits to rule out others.",
            "In a program, log six digits or more. For work by hand, write a YAML list, or give "
            "the assigned steps with --token.",
        )


class LowPrecisionError(UndeterminedError):
    """The record on `line` was printed with at most one significant digit."""

    def __init__(self, line: int) -> None:
        super().__init__(
            "No weight on this line has two significant digits.",
            "Print six or more, as %g does. If the weights are then 0, look for integer division.",
            line,
        )


class ChangedPriorsError(UndeterminedError):
    """The weights are correct for `sweep_count` sweeps, and then fit no integer counts."""

    def __init__(self, sweep_count: int, line: int) -> None:
        super().__init__(
            f"The priors appear to change after sweep {sweep_count:,}: every weight before this "
            "line is correct, and from here the problem's α and β do not give the weights.",
            "Turn off the optimization of α and β, and log again.",
            line,
        )
