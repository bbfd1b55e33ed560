"""The sampling equation and its symbols, in the notation that the problem specifies.

The source always names a term as the default notation does:

    p(z_i = k | z_others, w) ∝ (n_dk + α_k) / (n_d + Σα) × (n_kw + β_w) / (n_k + Vβ)

A `SymbolTable` translates those names. For a course that writes η for β,
`symbols.format_template("{n_k} + {Vβ}")` gives "n_k + Vη".
"""

import re
from functools import lru_cache

from lda_trace.model.notation import Notation
from lda_trace.model.problem import Problem
from lda_trace.report.inline import Inline, Symbol, format_template
from lda_trace.report.page import Formula, Ratio
from lda_trace.text_utils import escape_control_characters

# The key of each term that an answer record may state, and the term's name, in equation order.
TERM_SYMBOLS = {
    "doc_topic": "n_dk",
    "doc_total": "n_d",
    "alpha_sum": "Σα",
    "word_topic": "n_kw",
    "topic_total": "n_k",
    "beta_sum": "Vβ",
}
THETA_TEMPLATE = "{θ} = ({n_dk} + {α_k}) / ({n_d} + {Σα})"
PHI_TEMPLATE = "{φ} = ({n_kw} + {β_w}) / ({n_k} + {Vβ})"

_COUNT_NAMES = "n_dk", "n_d", "n_kw", "n_k"
_LETTER_NAMES = "K", "V", "k", "i", "z", "w"

# A subscript or a superscript, in one of three forms.
_SCRIPT_REGEX = (
    r"\{(?:[^{}]|\{[^{}]*\})*\}"  # {d,k}, with at most one level of nested braces
    r"|\([^()]*\)"  # (w)
    r"|[^\s_^{}()+]*"  # dk
)
# Letters with at most one subscript and one superscript, in either order: C^WT_wk.
_SYMBOL_PATTERN = re.compile(
    r"(?P<letters>[^_^]+)"
    rf"(?:(?P<first_marker>[_^])(?P<first_script>{_SCRIPT_REGEX}))?"
    rf"(?:(?!(?P=first_marker))(?P<second_marker>[_^])(?P<second_script>{_SCRIPT_REGEX}))?"
)


class SymbolTable:
    """The symbols of one notation, by their default names: `symbols["n_dk"]`, `symbols["K"]`.

    Use `get_symbol_table`, which caches the tables and explains the flags.
    """

    def __init__(
        self, notation: Notation, *, has_symmetric_alpha: bool, exclude_current_token: bool
    ) -> None:
        spellings = _build_term_spellings(notation, has_symmetric_alpha=has_symmetric_alpha)
        if not exclude_current_token:
            for name in _COUNT_NAMES:
                spellings[name] = _remove_token_index(spellings[name], notation.i)
        self._symbols: dict[str, Inline] = {
            name: _parse_symbol(spelling) for name, spelling in spellings.items()
        }
        for name in _LETTER_NAMES:
            spelling = getattr(notation, name)
            is_plain_letter = re.fullmatch("[A-Za-z]", spelling)  # It needs no typesetting.
            self._symbols[name] = spelling if is_plain_letter else _parse_symbol(spelling)
        self._assignment_letters = _parse_symbol(notation.z).letters

    def __getitem__(self, name: str) -> Inline:
        return self._symbols[name]

    def format_template(self, template: str, **values: Inline) -> Inline:
        """Return `template` with each {name} replaced from `values`, or else by its symbol."""
        return format_template(template, **(self._symbols | values))

    def get_assignment_symbol(self, token_label: str) -> Symbol:
        """Return the symbol for the topic of one token, such as z_A."""
        return Symbol(self._assignment_letters, token_label)


_get_cached_symbol_table = lru_cache(maxsize=16)(SymbolTable)


def get_symbol_table(problem: Problem, *, exclude_current_token: bool = False) -> SymbolTable:
    """Return the symbols of the problem's notation.

    Args:
        problem: The problem. Its notation and whether its α is symmetric determine the symbols.
        exclude_current_token: Whether the counts are marked as excluding the current token, as
            in the sampling equation (n_dk⁻ⁱ), or not, as in the estimates of θ and φ (n_dk).
    """
    return _get_cached_symbol_table(
        problem.notation,
        has_symmetric_alpha=problem.has_symmetric_alpha,
        exclude_current_token=exclude_current_token,
    )


def build_sampling_equation(problem: Problem, **replacements: str) -> Formula:
    """Return the sampling equation in symbols.

    Args:
        problem: The problem, whose notation is used.
        **replacements: Templates to write in place of terms, to show a mistake. For example,
            Vβ="{K}{β}" gives the equation of a sampler that uses K where V belongs.
    """
    symbols = get_symbol_table(problem, exclude_current_token=True)

    def format_term(name: str) -> Inline:
        return symbols.format_template(replacements.get(name, "{" + name + "}"))

    subject = symbols.format_template("p({z_i} = {k} | {z_others}, {w})")
    document_ratio = Ratio(*map(format_term, ("n_dk", "α_k", "n_d", "Σα")))
    word_ratio = Ratio(*map(format_term, ("n_kw", "β_w", "n_k", "Vβ")))
    return build_formula(problem.notation, subject, document_ratio, word_ratio)


def build_formula(
    notation: Notation, subject: Inline, document_ratio: Ratio, word_ratio: Ratio
) -> Formula:
    """Return a formula in the notation's form, which may reorder factors or omit a denominator."""
    if not notation.document_denominator:
        document_ratio = Ratio(document_ratio.n, document_ratio.prior)
    return Formula(subject, *order_factors(notation, document_ratio, word_ratio))


def order_factors[T](notation: Notation, document_factor: T, word_factor: T) -> tuple[T, T]:
    """Return the two factors in the order in which `notation` writes them.

    This is its own inverse: given the factors in the notation's order, it returns the document
    factor first.
    """
    if notation.word_factor_first:
        return word_factor, document_factor
    return document_factor, word_factor


def _build_term_spellings(notation: Notation, *, has_symmetric_alpha: bool) -> dict[str, str]:
    """Return the spelling of each term by its default name, such as {"n_k": "n_{k}^{-i}"}.

    A term that the notation does not specify is composed from the notation's letters.
    """
    alpha, beta, k = notation.alpha, notation.beta, notation.k
    if notation.alpha_k == alpha and not has_symmetric_alpha:
        # The notation writes α and Kα, which are wrong if α differs between topics.
        notation = notation._replace(alpha_k="", alpha_sum="")
    alpha_sum_prefix = notation.K if notation.alpha_k == alpha else "Σ"
    exclusion = "^{-" + notation.i + "}"
    return {
        "α": alpha,
        "β": beta,
        "θ": notation.theta,
        "φ": notation.phi,
        "z_i": _add_subscript(notation.z, notation.i),
        "z_others": notation.z_others or notation.z.partition("_")[0] + exclusion,
        "n_dk": notation.n_dk or _add_subscript("n", "d" + k) + exclusion,
        "α_k": notation.alpha_k or _add_subscript(alpha, k),
        "n_d": notation.n_d or "n_d" + exclusion,
        "Σα": notation.alpha_sum or alpha_sum_prefix + alpha,
        "n_kw": notation.n_kw or _add_subscript("n", k + notation.w) + exclusion,
        "β_w": notation.beta_w or beta,
        "n_k": notation.n_k or _add_subscript("n", k) + exclusion,
        "Vβ": notation.beta_sum or notation.V + beta,
        "n_old": "n_old",
    }


def _add_subscript(spelling: str, subscript: str) -> str:
    """Return `spelling` with `subscript`, unless it has a subscript already."""
    if "_" in spelling:
        return spelling
    return spelling + "_{" + subscript + "}"


def _remove_token_index(spelling: str, token_index_letter: str) -> str:
    """Return the spelling of a count with no reference to the current token.

    For the letter i, `n^{(w_i)}_{-i,j}` becomes `n^{(w)}_{j}`, and `N_d - 1` becomes `N_d`.
    """
    letter = re.escape(token_index_letter)
    index = rf"(?:\({letter}\)|\{{{letter}\}}|{letter})"  # (i), {i} or i
    exclusion = rf"[-−¬∖\\] ?{index}"  # -i, ¬i or ∖i
    references = (
        rf"{exclusion},",  # at the start of a script: the "-i," of n_{-i,j}
        rf"[, ]?{exclusion}",  # elsewhere: the ",¬i" of n_{m,¬i}
        rf"(?<=[wd])_{index}",  # the "_i" of w_i and d_i
        r" ?[-−] ?1$",  # the " - 1" of N_d - 1
    )
    return re.sub("|".join(references), "", spelling) or spelling


def _parse_symbol(spelling: str) -> Symbol:
    """Parse a spelling such as `C^WT_wk`. A malformed one, such as `a_b_c`, is kept verbatim."""
    match = _SYMBOL_PATTERN.match(spelling)
    if match is None or spelling.startswith(("_", "^"), match.end()):
        return Symbol(escape_control_characters(spelling))
    script_by_marker = {
        match["first_marker"]: match["first_script"],
        match["second_marker"]: match["second_script"],
    }
    remainder = spelling[match.end() :]
    return Symbol(
        letters=escape_control_characters(match["letters"]),
        subscript=_parse_script(script_by_marker.get("_", "")),
        superscript=_parse_script(script_by_marker.get("^", "")),
        rest=_parse_symbol(remainder) if remainder else None,
    )


def _parse_script(script: str) -> str | Symbol:
    """Return a script without its braces, as a `Symbol` if it has scripts of its own."""
    if script.startswith("{"):
        script = script[1:-1]
    if "_" in script or "^" in script:
        return _parse_symbol(script)
    return escape_control_characters(script)
