"""The state of the simulated sampler."""

from lda_trace.checking.diagnosis.simulator import UndoableDict


def test_fingerprint_distinguishes_negative_counts():
    """The search skips a state whose fingerprint it has seen, and hash(-1) == hash(-2)."""
    state = UndoableDict()
    state.apply_changes({"n_k": (-1, -2)})
    first_fingerprint = state.fingerprint
    state.apply_changes({"n_k": (-2, -1)})
    assert state.fingerprint != first_fingerprint
    state.undo_changes()
    assert state.fingerprint == first_fingerprint
