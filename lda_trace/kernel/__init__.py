"""The fast sampler for untraced steps. It draws exactly the topics that `sampler.py` would.

A draw is tried in up to three precisions. Each passes it on to the next if u is so near to the
boundary between two topics that rounding errors could change the result:

1. `vectorized.py`: float32, on sixteen topics at once. It runs only under numba.
2. `scalar.py`: float64, in the loop over tokens. It runs under numba or in plain Python.
3. `sampler.py`: exact fractions. The kernel stops, and `model.chain` takes that one step.

`runner.py` is the entry point, and decides when to load numba. `compiled.py` compiles the loop,
`intrinsics.py` has the operations that numba lacks, and `workspace.py` allocates the memory.
"""
