"""The types that describe a faulty sampler.

A `SamplerVariant` holds the parameters of a sampler that may be faulty, and a `Mistake` is a named
change to those parameters. `check` tests for a mistake by applying it to the correct variant, and
comparing the resulting weights with the submitted ones.
"""

from collections.abc import Callable, Mapping
from enum import StrEnum
from typing import Any, NamedTuple

from lda_trace.sampler import Counts, Priors

COUNT_NAMES = "n_dk", "n_kw", "n_k"  # in the order of the fields of `Counts`


class FaultLocation(StrEnum):
    """The part of a sampler that is at fault. `check` lists them under `where`, in this order."""

    FORMULA = "formula"
    N_DK = "n_dk"
    N_KW = "n_kw"
    N_K = "n_k"
    Z = "z"
    LOOP = "loop"
    DRAW = "draw"
    ARITHMETIC = "arithmetic"


class RepeatedWordPolicy(StrEnum):
    """How a sampler treats several tokens of the same word in one document."""

    APART = "apart"  # correct: each token has its own z and its own draw
    SHARED = "shared"  # each token has its own draw, but they share one entry of z
    IGNORED = "ignored"  # they count as a single token
    TOGETHER = "together"  # one draw moves all of them


class CountUpdatePolicy(NamedTuple):
    """How a sampler maintains one of n_dk, n_kw and n_k. The defaults are correct.

    Attributes:
        excludes_current_token: The weights use the count without the token being resampled.
        decrements: A step subtracts 1 from the stored count of the old topic.
        increments: A step adds 1 to the stored count of the new topic.
        is_used: The count appears in the formula.
        is_checked: If False, the log search accepts any value that the weights imply.
    """

    excludes_current_token: bool = True
    decrements: bool = True
    increments: bool = True
    is_used: bool = True
    is_checked: bool = True


CORRECT_COUNT = CountUpdatePolicy()
UNUSED_COUNT = CountUpdatePolicy(is_used=False)
UNCHECKED_COUNT = CountUpdatePolicy(is_checked=False)


class SamplerVariant(NamedTuple):
    """The parameters of a sampler that may be faulty. The defaults describe a correct one.

    The last three fields describe no mistake. They turn checks off, so that the log search can
    locate a fault that is not in the catalog.

    Attributes:
        priors: The α, Σα, β and Vβ that its formula uses.
        n_dk: How it maintains the document-topic counts.
        n_kw: How it maintains the topic-word counts.
        n_k: How it maintains the topic totals.
        skips_first_topic: It never removes a token from the counts of topic index 0.
        recounts_each_sweep: Its weights use the counts from the start of the sweep.
        stores_new_topic: It writes each new topic to z.
        repeated_words: How it treats a word that occurs several times in a document.
        checks_z: Require that each token is removed from the topic that it is assigned to.
        checks_totals: Require that the counts add up to the token counts of the corpus.
        ignored_record_index: A record, counted from 0, whose numbers are not checked.
    """

    priors: Priors[float]
    n_dk: CountUpdatePolicy = CORRECT_COUNT
    n_kw: CountUpdatePolicy = CORRECT_COUNT
    n_k: CountUpdatePolicy = CORRECT_COUNT
    skips_first_topic: bool = False
    recounts_each_sweep: bool = False
    stores_new_topic: bool = True
    repeated_words: RepeatedWordPolicy = RepeatedWordPolicy.APART
    checks_z: bool = True
    checks_totals: bool = True
    ignored_record_index: int | None = None

    @property
    def count_policies(self) -> tuple[CountUpdatePolicy, CountUpdatePolicy, CountUpdatePolicy]:
        """The policies in the order of `COUNT_NAMES`."""
        return self.n_dk, self.n_kw, self.n_k

    @property
    def formula_only(self) -> SamplerVariant:
        """A variant with the same formula, and with correct updates of the counts and z."""
        n_dk, n_kw, n_k = (
            CORRECT_COUNT if policy.is_used else UNUSED_COUNT for policy in self.count_policies
        )
        return SamplerVariant(self.priors, n_dk, n_kw, n_k)

    def select_counts(self, counts_without_token: Counts, counts_with_token: Counts) -> Counts:
        """Return the counts that this variant puts into the formula at one step.

        Each row, of length K, is copied from one of the arguments, or is zero if it is not used.
        """
        rows = []
        for policy, without_token, with_token in zip(
            self.count_policies, counts_without_token, counts_with_token, strict=True
        ):
            if not policy.is_used:
                rows.append([0] * len(without_token))
            elif policy.excludes_current_token:
                rows.append(list(without_token))
            else:
                rows.append(list(with_token))
        return Counts._make(rows)


type VariantChange = Callable[[SamplerVariant], SamplerVariant]


def make_field_change(**fields: Any) -> VariantChange:
    """Return a function that copies a `SamplerVariant` with `fields` replaced."""
    return lambda variant: variant._replace(**fields)


class Mistake(NamedTuple):
    """A named way in which a sampler or a calculation is wrong.

    The texts are templates. A symbol in braces, such as `{n_dk}` or `{β}`, is shown in the
    problem's notation; `lda_trace.report.equation` defines the symbols.

    Attributes:
        name: The documented name, such as "k-for-v". Several forms of a mistake may share it.
        fault_locations: The parts of the sampler that are at fault.
        symptom: A sentence that says what is wrong.
        fix: A sentence that says how to correct it, or an empty string.
        apply_to: Returns a copy of a variant that makes this mistake. The default changes nothing.
        symbol_replacements: What to show for each symbol of the sampling equation that the mistake
            changes, such as `{"Vβ": "{K}{β}"}`.
        is_made_by_hand: It occurs in work on paper too, so the grader tests for it.
    """

    name: str
    fault_locations: tuple[FaultLocation, ...]
    symptom: str
    fix: str
    apply_to: VariantChange = lambda variant: variant
    symbol_replacements: Mapping[str, str] = {}
    is_made_by_hand: bool = False


type MistakeCombination = tuple[Mistake, ...]  # mistakes that one sampler makes together


def apply_mistakes(variant: SamplerVariant, mistakes: MistakeCombination) -> SamplerVariant:
    """Return a copy of `variant` with each of `mistakes` applied, in order."""
    for mistake in mistakes:
        variant = mistake.apply_to(variant)
    return variant
