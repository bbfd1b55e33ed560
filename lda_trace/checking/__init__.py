"""Everything behind `lda-trace check`: diagnosing a sampler's log and grading a worksheet.

`answers` parses the submitted file, and `comparison` compares one record with the sampling
equation. Two drivers use them: `diagnosis` searches for the sampler that produced a log, and
`grading` scores the steps that were assigned. Both name the errors that `mistakes` lists, and
`reports` builds the pages from their results.
"""

from typing import NamedTuple


class CheckOptions(NamedTuple):
    """The options of `check` that affect how a record is judged.

    Attributes:
        same_draws: Each new topic must be the one that the problem's own draw selects.
        has_explicit_seed: The user gave `--seed`, so a start record cannot select another variant.
        decimal_places: The precision to which the worksheet displays u.
    """

    same_draws: bool = False
    has_explicit_seed: bool = False
    decimal_places: int = 3
