"""Paths, problems and functions that the tests of the diagnosis share."""

import yaml

from tests.support import DATA, FIXTURES

DIAGNOSTIC = FIXTURES / "diagnostic.yaml"
LOGS = DATA / "logs"
SLIDES_DOCUMENTS = ["dog cat cat pig", "hamburger dog hamburger", "iron iron pig iron"]

# The keys of a problem with irregular priors and given assignments, in the form of `samplers`.
TWELVE_TOKENS = yaml.safe_load((LOGS / "twelve-tokens.yaml").read_text("utf-8"))
TWELVE_TOKENS["documents"] = [text.split() for text in TWELVE_TOKENS["documents"]]
