"""The hints on command-line options, in the header and in the summary."""

import re

import pytest

from lda_trace import trace
from tests.support import SLIDES, make_large_problem


@pytest.mark.parametrize("output_format", ["markdown", "beamer", "html"])
def test_hints_appear_only_in_terminal_output(output_format):
    for result in trace(SLIDES, token="A"), trace(make_large_problem(), token="1:1"):
        terminal_output = result.render()
        assert re.search("--draw|--sweeps", terminal_output)
        assert "The run takes" in terminal_output
        # TeX has a \kern0pt between the two hyphens of an option.
        hint_pattern = r"-\W*(kern0pt\W*)?(draw|sweeps|format)|The run"
        assert not re.search(hint_pattern, result.render(output_format))
