"""The sampling equation and its symbols, in the presets and in a custom notation."""

import re

import pytest

from lda_trace import InputError, check, load, posterior, trace
from lda_trace.model.notation import NOTATION_PRESETS
from lda_trace.report.equation import get_symbol_table
from tests.support import SLIDES, make_base_problem, render_unwrapped

CUSTOM_NOTATION = {
    "beta": "η",
    "n_kw": "C^WT_wk",
    "document_denominator": False,
    "word_factor_first": True,
}


def test_custom_notation_changes_equation_steps_and_estimates():
    output = render_unwrapped(trace(SLIDES, notation=CUSTOM_NOTATION, token="A"))
    assert (
        "⎛C^WT_wk + η⎞ p(z_i = k | z⁻ⁱ, w) ∝ ⎜───────────⎟ × (n_dk⁻ⁱ + α_k) ⎝n_k⁻ⁱ + Vη ⎠" in output
    )
    assert "⎟ × (1 + 1.000) = 0.125 × 2.000 = 0.250 0.257" in output
    assert 'of "dog" in Doc 1' in output
    assert "φ = (C^WT_wk + η) / (n_k + Vη)" in output
    assert "β" not in output
    assert "The weights sum to 0.972." in output
    assert " z_A = 3 " in output
    assert "New assign" not in output


@pytest.mark.parametrize("notation", [CUSTOM_NOTATION, *NOTATION_PRESETS])
def test_notation_is_saved_and_leaves_json_unchanged(tmp_path, notation):
    result = trace(SLIDES, notation=notation, draw="sample", save=tmp_path / "s.yaml")
    assert result.render("json") == trace(SLIDES, draw="sample").render("json")
    assert load(tmp_path / "s.yaml").notation == result.plan.problem.notation


def test_notation_applies_to_worksheet_check_and_posterior():
    problem = load(SLIDES, notation=CUSTOM_NOTATION | {"K": "T"})
    worksheet = render_unwrapped(trace(problem, worksheet=True))
    assert "× (___ + 1.000) =" in worksheet
    assert "z_A = ___" in worksheet

    k_for_v_report = render_unwrapped(check(problem, [(["2/6", "2/7", "4/6"], 3)]))
    assert "η is multiplied by the number of topics" in k_for_v_report
    assert "n_k⁻ⁱ + Tη" in k_for_v_report

    undivided_steps = [(["2/3", "2/3", "4/3"], 3), (["2/3", "1/3", "2"], 3)]
    undivided_report = render_unwrapped(check(problem, undivided_steps))
    assert "⎛C^WT_wk + η⎞" in undivided_report
    assert "⎝ 1 ⎠" in undivided_report

    for output in worksheet, k_for_v_report, undivided_report, posterior(problem).render():
        assert "β" not in output


@pytest.mark.parametrize(
    ("notation", "term", "expected_in_equation", "expected_in_estimates"),
    [
        ("griffiths-steyvers", "n_kw", "n^(w_i)_{-i,j}", "n^(w)_j"),
        ("heinrich", "n_d", "Σ_k n^(k)_{m,¬i}", "Σ_k n^(k)_m"),
        ("blei", "n_k", "n^{-d,n}_k", "n_k"),
        ({"n_d": "N_i - 1"}, "n_d", "N_i - 1", "N_i"),
        ({"k": "j"}, "n_dk", "n_dj⁻ⁱ", "n_dj"),
        ({"beta": r"\gamma", "V": "M"}, "Vβ", "Mγ", "Mγ"),
        ({"n_k": r"\sum_m \tilde c^k_m"}, "n_k", "Σ_m c̃^k_m", "Σ_m c̃^k_m"),
        ({"preset": "Boyd Graber", "β": "η"}, "n_kw", "v_{k,w}", "v_{k,w}"),
        # In double quotes, YAML reads \b and \n as control characters, as Python does here.
        ({"beta": "\beta", "V": "\nu"}, "Vβ", "νβ", "νβ"),
        (
            {"n_k": r"$\sum_{w \in V} m_{k \setminus i}$"},
            "n_k",
            "Σ_{w ∈V} m_{k ∖i}",
            "Σ_{w ∈V} m_k",
        ),
        ({"preset": "griffiths-steyvers", "K": "K"}, "Σα", "Kα", "Kα"),
        ({"n_k": "a_b_c"}, "n_k", "a_b_c", "a_b_c"),
    ],
)
def test_symbol_table_spells_term(notation, term, expected_in_equation, expected_in_estimates):
    problem = make_base_problem(notation=notation)
    assert str(get_symbol_table(problem, exclude_current_token=True)[term]) == expected_in_equation
    assert str(get_symbol_table(problem)[term]) == expected_in_estimates


def test_asymmetric_alpha_overrides_scalar_alpha_of_preset():
    output = trace(make_base_problem(alpha=[1, 2], notation="griffiths-steyvers")).render()
    assert "α_j, Σα" in output
    assert "Tα" not in output


def test_omitted_document_denominator_has_no_highlight():
    denominator_class = r'class="[^"]*\bdb\d'
    assert re.search(denominator_class, trace(SLIDES).render("html"))
    assert not re.search(denominator_class, trace(SLIDES, notation=CUSTOM_NOTATION).render("html"))


@pytest.mark.parametrize(
    ("notation", "expected_message"),
    [
        ("hienrich", "heinrich"),
        ({"n_wk": "x"}, "Did you mean n_kw"),
        ({"beta": "0.1"}, "its value outside"),
        ({"beta": ""}, "needs a symbol"),
        ({"beta": "x" * 61}, "is 61; the maximum is 60"),
        ({"word_factor_first": "first"}, "true or false"),
    ],
)
def test_invalid_notation_raises_input_error(notation, expected_message):
    with pytest.raises(InputError, match=expected_message):
        make_base_problem(notation=notation)
