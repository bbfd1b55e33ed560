"""The catalog of mistakes that `check` can name.

There are three groups:

- Mistakes in the formula, which are in `formula`.
- Mistakes in updating the counts and z, which are in `COUNT_MISTAKES`.
- Mistakes in the loop or the draw, such as `ARGMAX`. They leave the weights correct, so only a
  count of steps or a test of the draws detects them.

To add a mistake type:

1. Define a `Mistake`, whose `apply_to` changes a correct `SamplerVariant` into the faulty one. For
   example, this one uses n_kw = 0 in every weight:

       Mistake(
           name="no-word-count",
           fault_locations=(FaultLocation.FORMULA,),
           symptom="The word's count is left out.",
           fix="Add {n_kw} to {β} in the numerator.",
           apply_to=make_field_change(n_kw=UNUSED_COUNT),
           is_made_by_hand=True,
       )

   For a mistake in a prior, copy `alpha-as-sum` in `formula`. Its `symbol_replacements` shows the
   wrong equation on the page.
2. Add it to the list of its group: `formula.list_basic_formula_mistakes`, or
   `_OTHER_UPDATE_MISTAKES` below. The log search then tests for it, and so does the grader if
   `is_made_by_hand` is set. Of two mistakes with the same effect, the earlier one is reported. A
   mistake in the loop or the draw has no list: define a constant here, and write the code that
   detects it in `lda_trace.checking.diagnosis`.
3. If no field of `SamplerVariant` can express it, add a field whose default is correct, and
   implement it in `lda_trace.checking.diagnosis.simulator`. The grader uses only the priors,
   `stores_new_topic` and `SamplerVariant.select_counts`, so extend that method if it needs more.
4. Add its name to the table of mistakes in docs/checking.md, which tests/test_manual.py checks.
5. Test that `check` names it: for a log, add the bug to tests/checking/diagnosis/samplers.py, and
   for a worksheet, add a case to tests/checking/grading/test_causes.py. If one wrong count gives
   the same numbers, the grader prefers `miscount` to a formula mistake that occurs only once.
"""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from lda_trace.checking.mistakes.formula import list_basic_formula_mistakes
from lda_trace.checking.mistakes.variant import (
    COUNT_NAMES,
    CountUpdatePolicy,
    FaultLocation,
    Mistake,
    MistakeCombination,
    RepeatedWordPolicy,
    make_field_change,
)
from lda_trace.model.problem import Problem
from lda_trace.text_utils import join_items

# Mistakes that can affect all three counts, or only some of them

_ALL_COUNTS = tuple(map(FaultLocation, COUNT_NAMES))
_NAME_SUFFIXES = {"n_dk": "-doc", "n_kw": "-word", "n_k": "-total"}
_COUNT_DESCRIPTIONS = {"n_dk": "document's count", "n_kw": "word's count", "n_k": "topic's total"}


class _MistakeFamily(NamedTuple):
    """A wrong update policy, from which a `Mistake` is made for each choice of counts.

    Attributes:
        name: The mistake's name if all three counts are affected. For one count it gets a suffix.
        policy: How an affected count is maintained.
        symptom: A template in which `{counts}` stands for the affected counts, in words.
        fix: A template in which `{counts}` stands for their symbols.
    """

    name: str
    policy: CountUpdatePolicy
    symptom: str
    fix: str


_NOT_REMOVED = _MistakeFamily(
    name="not-removed",
    policy=CountUpdatePolicy(excludes_current_token=False),
    symptom="The token stays in {counts} while it is resampled.",
    fix="Before weighing, subtract 1 from {counts} at the token's old topic.",
)
_NEVER_REMOVED = _MistakeFamily(
    name="never-removed",
    policy=CountUpdatePolicy(excludes_current_token=False, decrements=False),
    symptom="The token is never taken out of {counts}, so each step adds one more.",
    fix=_NOT_REMOVED.fix,
)
_NEVER_RETURNED = _MistakeFamily(
    name="never-returned",
    policy=CountUpdatePolicy(increments=False),
    symptom="The token is never put back into {counts}, so each step loses one.",
    fix="After each draw, add 1 to {counts} at the new topic.",
)
_STALE_COUNTS = _MistakeFamily(
    name="stale-counts",
    policy=CountUpdatePolicy(decrements=False, increments=False),
    symptom="No draw ever changes {counts}.",
    fix="After each draw, move the token to its new topic in {counts}, and keep it there.",
)
_STALE_COUNTS_WITH_TOKEN = _STALE_COUNTS._replace(
    policy=_STALE_COUNTS.policy._replace(excludes_current_token=False)
)


def _make_count_mistake(family: _MistakeFamily, counts: tuple[FaultLocation, ...]) -> Mistake:
    """Return the mistake of `family` that affects `counts`, which are all three or exactly one."""
    is_not_removed = family is _NOT_REMOVED
    symbols = join_items(f"{{{count}}}" for count in counts)
    name = family.name
    if len(counts) == 1:
        name += _NAME_SUFFIXES[counts[0]]
        description = f"its {_COUNT_DESCRIPTIONS[counts[0]]} ({symbols})"
    elif is_not_removed:
        description = "all three counts"
    else:
        description = "any of the three counts"

    symbol_replacements = {}
    if is_not_removed:
        symbol_replacements = {count.value: f"{{{count}}} + [{{z}}={{k}}]" for count in counts}
        if FaultLocation.N_DK in counts:
            symbol_replacements["n_d"] = "{n_d} + 1"
    return Mistake(
        name=name,
        fault_locations=counts,
        symptom=family.symptom.replace("{counts}", description),
        fix=family.fix.replace("{counts}", symbols),
        apply_to=make_field_change(**{count.value: family.policy for count in counts}),
        symbol_replacements=symbol_replacements,
        is_made_by_hand=is_not_removed,
    )


def _iter_family_combinations(family: _MistakeFamily) -> Iterator[MistakeCombination]:
    """Yield the mistake of `family` in all three counts, then in each one, then in each pair."""
    yield (_make_count_mistake(family, _ALL_COUNTS),)
    single_count_mistakes = [_make_count_mistake(family, (count,)) for count in _ALL_COUNTS]
    yield from combinations(single_count_mistakes, 1)
    yield from combinations(single_count_mistakes, 2)


# Other mistakes in updating the counts and z


def _make_initial_state_mistake(family: _MistakeFamily) -> Mistake:
    """Return the form of `stale-counts` in which z never changes either.

    A student makes it by answering every question from the initial tables.
    """
    policy = family.policy
    return _make_count_mistake(family, _ALL_COUNTS)._replace(
        apply_to=make_field_change(stores_new_topic=False, n_dk=policy, n_kw=policy, n_k=policy),
        is_made_by_hand=True,
    )


_COUNTS_ONCE_A_SWEEP = Mistake(
    name="counts-once-a-sweep",
    fault_locations=_ALL_COUNTS,
    symptom="The counts are brought up to date only between sweeps.",
    fix="Update all three counts after each draw, so that the next token sees the new topic.",
    apply_to=make_field_change(recounts_each_sweep=True),
)
_COUNTS_ONCE_A_SWEEP_WITH_TOKEN = _COUNTS_ONCE_A_SWEEP._replace(
    apply_to=make_field_change(
        recounts_each_sweep=True, **dict.fromkeys(COUNT_NAMES, _NOT_REMOVED.policy)
    )
)
Z_BY_WORD = Mistake(
    name="z-by-word",
    fault_locations=(FaultLocation.Z,),
    symptom="A word's tokens in one document share one place in {z}.",
    fix="Index {z} by the token's position, not by its word.",
    apply_to=make_field_change(repeated_words=RepeatedWordPolicy.SHARED),
)
_REPEATED_WORD_FIX = "Give each token, and not each word, its own topic and its own draw."
_OTHER_UPDATE_MISTAKES = [
    _make_initial_state_mistake(_STALE_COUNTS),
    _make_initial_state_mistake(_STALE_COUNTS_WITH_TOKEN),
    _COUNTS_ONCE_A_SWEEP,
    _COUNTS_ONCE_A_SWEEP_WITH_TOKEN,
    Mistake(
        name="first-topic-not-removed",
        fault_locations=_ALL_COUNTS,
        symptom="A token in the first topic is never taken out of it.",
        fix="Look for a test such as `if topic > 0` or `if topic` around the subtraction.",
        apply_to=make_field_change(skips_first_topic=True),
    ),
    Mistake(
        name="z-not-stored",
        fault_locations=(FaultLocation.Z,),
        symptom="The new topic is not stored, so each sweep takes the token out of its starting "
        "topic.",
        fix="Write the new topic into {z} itself. Look for a copy of it, or a loop variable.",
        apply_to=make_field_change(stores_new_topic=False),
    ),
    Z_BY_WORD,
    Mistake(
        name="repeats-ignored",
        fault_locations=(FaultLocation.LOOP,),
        symptom="A word that a document has several times counts as one token.",
        fix=_REPEATED_WORD_FIX,
        apply_to=make_field_change(repeated_words=RepeatedWordPolicy.IGNORED),
    ),
    Mistake(
        name="whole-cells",
        fault_locations=(FaultLocation.LOOP,),
        symptom="All of a word's tokens in a document move together, on one draw.",
        fix=_REPEATED_WORD_FIX,
        apply_to=make_field_change(repeated_words=RepeatedWordPolicy.TOGETHER),
    ),
]

COUNT_MISTAKES: list[MistakeCombination] = [
    *_iter_family_combinations(_NOT_REMOVED),
    *_iter_family_combinations(_NEVER_REMOVED),
    *_iter_family_combinations(_NEVER_RETURNED),
    *_iter_family_combinations(_STALE_COUNTS),
    *_iter_family_combinations(_STALE_COUNTS_WITH_TOKEN),
    *((mistake,) for mistake in _OTHER_UPDATE_MISTAKES),
]

# Mistakes in the loop and the draw

SKIPS_TOKENS = Mistake(
    name="skips-tokens",
    fault_locations=(FaultLocation.LOOP,),
    symptom="Some tokens are never resampled.",
    fix="Check the bounds of your loops over the documents and their tokens.",
)
OMITS_FIRST_DOCUMENT = SKIPS_TOKENS._replace(
    symptom="The first document is never sampled, and its tokens are in none of the counts.",
    fix="Check how the documents are read, and the lower bound of each loop over them.",
)
OMITS_LAST_DOCUMENT = SKIPS_TOKENS._replace(
    symptom="The last document is never sampled, and its tokens are in none of the counts.",
    fix="Check how the documents are read, and the upper bound of each loop over them.",
)
WRONG_LOOP = Mistake(
    name="wrong-loop",
    fault_locations=(FaultLocation.LOOP,),
    symptom="A sweep has the wrong number of steps.",
    fix="Take one step for each token, and not for each word.",
)
NO_SUCH_TOPIC = Mistake(
    name="no-such-topic",
    fault_locations=(FaultLocation.DRAW,),
    symptom="A draw gives a number that is no topic.",
    fix="Take the first topic whose cumulative weight exceeds u × total. Look for a stray 1.",
)
ARGMAX = Mistake(
    name="argmax",
    fault_locations=(FaultLocation.DRAW,),
    symptom="Every draw takes the heaviest topic.",
    fix="Draw at random: take the first topic whose cumulative weight exceeds u × total.",
)
IGNORES_WEIGHTS = Mistake(
    name="ignores-weights",
    fault_locations=(FaultLocation.DRAW,),
    symptom="The draws do not follow the weights.",
    fix="Draw in proportion to the weights: take the first topic whose cumulative weight exceeds "
    "u × total. Check that u is multiplied by the total, and that you log the topic you drew.",
)


def is_common_mistake(combination: MistakeCombination) -> bool:
    """Return whether `combination` is a single mistake that also occurs in work on paper."""
    return len(combination) == 1 and combination[0].is_made_by_hand


def list_common_mistakes(problem: Problem) -> list[Mistake]:
    """Return the mistakes that occur in work on paper: in the counts first, then in the formula."""
    count_mistakes = [
        combination[0] for combination in COUNT_MISTAKES if is_common_mistake(combination)
    ]
    formula_mistakes = [
        mistake for mistake in list_basic_formula_mistakes(problem) if mistake.is_made_by_hand
    ]
    return count_mistakes + formula_mistakes
