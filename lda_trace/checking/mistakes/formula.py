"""Mistakes in the sampling equation: an omitted term, or a wrong value of α, β or Vβ.

They are built for a given problem, because the wrong values depend on its K, V and priors.
`catalog` explains how to add one.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import product

from lda_trace.checking.mistakes.variant import (
    UNUSED_COUNT,
    FaultLocation,
    Mistake,
    MistakeCombination,
    SamplerVariant,
    apply_mistakes,
    make_field_change,
)
from lda_trace.model.problem import Problem
from lda_trace.sampler import Priors

_IN_FORMULA = (FaultLocation.FORMULA,)
# Values that a program may have hard-coded as a prior: 0.001, 0.002, 0.0025, ..., 80, 90.
_ROUND_VALUES = [
    float(f"{mantissa}e{exponent}")
    for exponent in range(-3, 2)
    for mantissa in (1, 2, 2.5, 3, 4, 5, 6, 7, 8, 9)
]
# Numbers by which a program may multiply β instead of V.
_BETA_MULTIPLIERS = [*range(31), 50, 100, 1000, 10_000]
_V_BETA_FIX = "Add {Vβ} to {n_k}, where {V} is the number of different words."
_BETA_FIX = "Add the problem's {β} to {n_kw}, and {Vβ} to {n_k}."


def list_formula_mistakes(problem: Problem) -> list[MistakeCombination]:
    """Return every single mistake and pair of mistakes in the formula, the most probable first.

    A combination is omitted if it gives the correct formula, or the same one as an earlier entry.
    """
    single_mistakes = [
        *list_basic_formula_mistakes(problem),
        *_iter_wrong_denominators(problem),
        *_iter_wrong_priors(problem),
    ]
    combinations = [*((mistake,) for mistake in single_mistakes), *_iter_mistake_pairs(problem)]

    correct_variant = SamplerVariant(problem.float_priors)
    seen_formulas = {_make_formula_key(correct_variant)}
    distinct_combinations = []
    for combination in combinations:
        formula_key = _make_formula_key(apply_mistakes(correct_variant, combination))
        if formula_key not in seen_formulas:
            seen_formulas.add(formula_key)
            distinct_combinations.append(combination)
    return distinct_combinations


def _make_formula_key(variant: SamplerVariant) -> Hashable:
    """Return a key that is equal for two variants whose formulas agree to 9 significant digits."""
    priors = variant.priors
    constants = *priors.alpha, priors.beta, priors.v_beta
    return variant.count_policies, tuple(f"{constant:.9g}" for constant in constants)


# Misreadings of the formula


def list_basic_formula_mistakes(problem: Problem) -> list[Mistake]:
    """Return the misreadings of the formula, each of which has its own name."""
    return [
        *_list_v_beta_mistakes(problem),
        *_list_omitted_term_mistakes(),
        _make_alpha_as_sum_mistake(),
        *_list_swapped_prior_mistakes(problem),
    ]


def _list_v_beta_mistakes(problem: Problem) -> list[Mistake]:
    """Return the mistakes that replace Vβ with Kβ, β, V or Nβ."""
    token_count = _count_all_tokens(problem)
    return [
        _make_v_beta_mistake(
            name="k-for-v",
            replacement="{K}{β}",
            compute_from_beta=lambda beta: problem.topics * beta,
            symptom="{β} is multiplied by the number of topics, not by the size of the vocabulary.",
        ),
        _make_v_beta_mistake(
            name="bare-beta",
            replacement="{β}",
            compute_from_beta=lambda beta: beta,
            symptom="The word's denominator adds {β} once, not once for each word of the "
            "vocabulary.",
        ),
        _make_v_beta_mistake(
            name="bare-v",
            replacement="{V}",
            compute_from_beta=lambda _: problem.vocabulary_size,
            symptom="The word's denominator adds {V}, without {β}.",
        ),
        _make_v_beta_mistake(
            name="tokens-for-v",
            replacement="N{β}",
            compute_from_beta=lambda beta: token_count * beta,
            symptom="{β} is multiplied by the number of tokens, N, not by the size of the "
            "vocabulary.",
        ),
    ]


def _make_v_beta_mistake(
    name: str, replacement: str, compute_from_beta: Callable[[float], float], symptom: str
) -> Mistake:
    """Return a mistake that uses `compute_from_beta(β)`, shown as `replacement`, for Vβ."""

    def replace_v_beta(variant: SamplerVariant) -> SamplerVariant:
        return _replace_priors(variant, v_beta=compute_from_beta(variant.priors.beta))

    return Mistake(
        name=name,
        fault_locations=_IN_FORMULA,
        symptom=symptom,
        fix=_V_BETA_FIX,
        apply_to=replace_v_beta,
        symbol_replacements={"Vβ": replacement},
        is_made_by_hand=True,
    )


def _list_omitted_term_mistakes() -> list[Mistake]:
    """Return the mistakes that omit a term.

    A term that is the same for every topic cancels, so it is equivalent to an omitted one.
    """

    def omit_word_denominator(variant: SamplerVariant) -> SamplerVariant:
        return variant._replace(n_k=UNUSED_COUNT, priors=variant.priors._replace(v_beta=1))

    return [
        Mistake(
            name="no-word-denominator",
            fault_locations=_IN_FORMULA,
            symptom="The word's denominator is left out.",
            fix="Divide by {n_k} + {Vβ}. It differs between topics, so it does not cancel.",
            apply_to=omit_word_denominator,
            symbol_replacements={"n_k": "", "Vβ": "1"},
            is_made_by_hand=True,
        ),
        Mistake(
            name="old-topic-total",
            fault_locations=_IN_FORMULA,
            symptom="One total, such as that of the token's old topic, is used for every topic.",
            fix="Divide topic {k}'s weight by its own total, {n_k}.",
            apply_to=omit_word_denominator,
            symbol_replacements={"n_k": "{n_old}"},
            is_made_by_hand=True,
        ),
        Mistake(
            name="no-document-factor",
            fault_locations=_IN_FORMULA,
            symptom="The document's factor is left out, or is the same for every topic.",
            fix="Multiply topic {k}'s weight by its own {n_dk} + {α_k}.",
            apply_to=make_field_change(n_dk=UNUSED_COUNT),
        ),
    ]


def _make_alpha_as_sum_mistake() -> Mistake:
    """Return the mistake of using α / K for α."""

    def divide_alpha(variant: SamplerVariant) -> SamplerVariant:
        alpha = variant.priors.alpha
        return _replace_priors(variant, alpha=tuple(alpha_k / len(alpha) for alpha_k in alpha))

    return Mistake(
        name="alpha-as-sum",
        fault_locations=_IN_FORMULA,
        symptom="{α} is divided by the number of topics, as if it were their sum.",
        fix="Add {α} itself to each {n_dk}. The problem gives it for one topic.",
        apply_to=divide_alpha,
        symbol_replacements={"α_k": "{α_k}/{K}", "Σα": "{Σα}/{K}"},
        is_made_by_hand=True,
    )


def _list_swapped_prior_mistakes(problem: Problem) -> list[Mistake]:
    """Return the mistake of exchanging α and β, or nothing if each topic has its own α."""
    if not problem.has_symmetric_alpha:
        return []

    def swap_priors(variant: SamplerVariant) -> SamplerVariant:
        alpha = (variant.priors.beta,) * problem.topics
        beta = variant.priors.alpha[0]
        return _replace_priors(
            variant, alpha=alpha, beta=beta, v_beta=problem.vocabulary_size * beta
        )

    return [
        Mistake(
            name="priors-swapped",
            fault_locations=_IN_FORMULA,
            symptom="{α} and {β} are exchanged.",
            fix="Add {α} to the document's counts and {β} to the word's.",
            apply_to=swap_priors,
            symbol_replacements={"α_k": "{β}", "Σα": "{K}{β}", "β_w": "{α}", "Vβ": "{V}{α}"},
            is_made_by_hand=True,
        )
    ]


# Wrong constants in a program


def _iter_wrong_denominators(problem: Problem) -> Iterator[Mistake]:
    """Yield a `wrong-denominator` mistake for each plausible wrong value of Vβ."""
    vocabulary_size = problem.vocabulary_size
    alpha, _, beta, _ = problem.float_priors
    meanings_by_multiplier = {
        vocabulary_size - 1: "{V} - 1",
        vocabulary_size + 1: "{V} + 1",
        problem.corpus.document_count: "the number of documents",
    }
    for multiplier in dict.fromkeys([*meanings_by_multiplier, *_BETA_MULTIPLIERS]):
        expression = f"{multiplier}{{β}}"
        if multiplier in meanings_by_multiplier:
            expression += f" ({multiplier} is {meanings_by_multiplier[multiplier]})"
        yield _make_denominator_mistake(
            multiplier * beta, f", which is {expression}; {{V}} is {vocabulary_size}"
        )
    if problem.has_symmetric_alpha:
        yield _make_denominator_mistake(vocabulary_size * alpha[0], ", which is {V} × {α}")
        yield _make_denominator_mistake(problem.topics * alpha[0], ", which is {K} × {α}")
        yield _make_denominator_mistake(alpha[0], ", which is {α}")
    for v_beta in [*_ROUND_VALUES, vocabulary_size + beta, _count_all_tokens(problem)]:
        yield _make_denominator_mistake(v_beta)


def _iter_wrong_priors(problem: Problem) -> Iterator[Mistake]:
    """Yield `wrong-beta` and `wrong-alpha` mistakes for each plausible wrong value."""
    vocabulary_size = problem.vocabulary_size
    alpha, _, beta, v_beta = problem.float_priors
    wrong_values = [
        0.0,
        50 / problem.topics,
        1 / problem.topics,
        1 / vocabulary_size,
        beta / vocabulary_size,
        v_beta,
        beta,
        *_ROUND_VALUES,
    ]
    if problem.has_symmetric_alpha:
        wrong_values += [alpha[0], problem.topics * alpha[0]]
    yield from (_make_beta_mistake(value, vocabulary_size) for value in wrong_values)
    yield from map(_make_numerator_beta_mistake, wrong_values)
    yield from map(_make_alpha_mistake, wrong_values)


def _iter_mistake_pairs(problem: Problem) -> Iterator[MistakeCombination]:
    """Yield each (wrong α, wrong β) pair, then each (prior mistake, wrong Vβ) pair.

    A wrong α is a typical default, the value of β, or α treated as a sum. A wrong β is a typical
    default. A prior mistake is a wrong α, a wrong β, or swapped priors.
    """
    default_alphas = 1, 0.1, 0.5, 50 / problem.topics, problem.float_priors.beta
    default_betas = 1, 0.1, 0.01, 0.001, 0.5
    alpha_mistakes = [_make_alpha_as_sum_mistake(), *map(_make_alpha_mistake, default_alphas)]
    beta_mistakes = [_make_beta_mistake(beta, problem.vocabulary_size) for beta in default_betas]
    prior_mistakes = [*alpha_mistakes, *beta_mistakes, *_list_swapped_prior_mistakes(problem)]
    yield from product(alpha_mistakes, beta_mistakes)
    yield from product(prior_mistakes, _list_v_beta_mistakes(problem))


def _make_denominator_mistake(v_beta: float, explanation: str = "") -> Mistake:
    """Return the mistake of adding `v_beta` to n_k. `explanation` is a clause about that value."""
    return Mistake(
        name="wrong-denominator",
        fault_locations=_IN_FORMULA,
        symptom=f"Your denominator adds {v_beta:.6g}{explanation}.",
        fix=_V_BETA_FIX,
        apply_to=lambda variant: _replace_priors(variant, v_beta=v_beta),
        symbol_replacements={"Vβ": f"{v_beta:.6g}"},
    )


def _make_beta_mistake(beta: float, vocabulary_size: int) -> Mistake:
    """Return the mistake of using `beta` both in the numerator and in Vβ."""
    v_beta = vocabulary_size * beta
    return Mistake(
        name="wrong-beta",
        fault_locations=_IN_FORMULA,
        symptom=f"Your {{β}} is {beta:.6g}.",
        fix=_BETA_FIX,
        apply_to=lambda variant: _replace_priors(variant, beta=beta, v_beta=v_beta),
        symbol_replacements={"β_w": f"{beta:.6g}", "Vβ": f"{v_beta:.6g}"},
    )


def _make_numerator_beta_mistake(beta: float) -> Mistake:
    """Return the mistake of using `beta` in the numerator, while Vβ is correct."""
    return Mistake(
        name="wrong-beta",
        fault_locations=_IN_FORMULA,
        symptom=f"Your {{β}} is {beta:.6g} in the numerator.",
        fix=_BETA_FIX,
        apply_to=lambda variant: _replace_priors(variant, beta=beta),
        symbol_replacements={"β_w": f"{beta:.6g}"},
    )


def _make_alpha_mistake(alpha_k: float) -> Mistake:
    """Return the mistake of using `alpha_k` for every topic."""

    def replace_alpha(variant: SamplerVariant) -> SamplerVariant:
        return _replace_priors(variant, alpha=(alpha_k,) * len(variant.priors.alpha))

    return Mistake(
        name="wrong-alpha",
        fault_locations=_IN_FORMULA,
        symptom=f"Your {{α}} is {alpha_k:.6g}.",
        fix="Add the problem's {α} to each {n_dk}.",
        apply_to=replace_alpha,
        symbol_replacements={"α_k": f"{alpha_k:.6g}", "Σα": f"{{K}} × {alpha_k:.6g}"},
    )


def _replace_priors(
    variant: SamplerVariant,
    *,
    alpha: Sequence[float] | None = None,
    beta: float | None = None,
    v_beta: float | None = None,
) -> SamplerVariant:
    """Return a copy of `variant` with the given priors. Σα is recomputed, but Vβ is not."""
    if alpha is None:
        alpha = variant.priors.alpha
    if beta is None:
        beta = variant.priors.beta
    if v_beta is None:
        v_beta = variant.priors.v_beta
    return variant._replace(priors=Priors(alpha, sum(alpha), beta, v_beta))


def _count_all_tokens(problem: Problem) -> int:
    """Return N: the number of tokens in the corpus and in the background counts."""
    token_count = len(problem.corpus)
    if problem.background_counts:
        token_count += int(problem.background_counts.topic_total.sum())
    return token_count
