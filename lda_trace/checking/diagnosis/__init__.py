"""Find the first wrong number in a sampler's log, and the mistake that caused it.

A log has one record for each step: the weights, and the topic that was drawn. It need not state
the initial assignments or the token order. The diagnosis simulates a correct sampler, and then
samplers with known mistakes, until one of them reproduces the log.

Read the modules in this order. Each imports only those above it.

1. `count_inference`: recover the integer counts from one record's weights.
2. `assumptions`: what a log leaves unstated (weight encoding, initial assignments, token order).
3. `simulator`: a sampler, correct or faulty, whose steps can be undone.
4. `search`: the backtracking search for simulator steps that reproduce the log.
5. `causes`: run that search for each known mistake, or else locate an unknown one.
6. `mismatch`: the expected and the actual counts at the first wrong record.
7. `result`: the `Diagnosis`, and the errors for a log that allows no verdict.
8. `draws`: check the new topics, one at a time and statistically.
9. `manual_steps`: explain each wrong step of short work by hand, as the grader does.
10. `diagnose`: the entry point, `diagnose_log`, which calls all of the above.
"""
