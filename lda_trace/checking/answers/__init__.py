"""Parse a sampler's log or a student's answers, and decide how precise its numbers are.

The stages, in order:

1. `files` splits a file into entries (`RawLog`). It uses `printed` for free-form output.
2. `records` parses each entry (`AnswerRecord`). It uses `arithmetic` to evaluate each number, and
   `precision` to turn the number into an interval.
3. `sampler_log` matches the records to the problem's tokens (`SamplerLog`).

`manual_work` has the tolerance rules that apply only to work by hand.
"""
