"""Identify the chain that a saved state belongs to, through the fields of its footer.

    chain   Hash of the chain's first state, and of any topics chosen in step mode.
    state   Hash of the saved state itself.
    seed    The seed, for which a MALLET state has no other field.
    steps   The number of steps done.
    visit   Hash of the visited tokens. It is absent if a sweep visits every token in order.

These hashes are stored in users' files, so the way they are computed must not change.
"""

from collections.abc import Mapping

import numpy as np

from lda_trace import limits
from lda_trace.model.problem import Problem
from lda_trace.readers.values import parse_integer
from lda_trace.writers.checksum_footer import compute_hash


class ChainId:
    """The identity of the chain that starts from `problem`.

    A chain is identified by the hash of its first state. If `problem` is an unchanged saved .yaml,
    the chain keeps the ID in that file's footer, so all the saves of one chain share an ID.

    Attributes:
        problem: The state that this run starts from.
        initial_state_hash: The `state` field of a file that holds `problem`.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        footer_fields = problem.source.footer_metadata
        state_hash = _hash_state(problem)
        self.initial_state_hash = state_hash
        self._base_id = state_hash
        if problem.source.is_mallet:
            if "seed" not in footer_fields:
                # Version 0.2.0 stored no seed in a .gz, and hashed its state with seed 0.
                self.initial_state_hash = _hash_state(problem.copy_with(seed=0))
        elif footer_fields.get("state") == state_hash:
            self._base_id = footer_fields.get("chain", state_hash)

    def compute_id(self, steps_done: int, chosen_topics: Mapping[int, int]) -> str:
        """Return the hash for the `chain` field of a state's footer, after `steps_done` steps.

        `chosen_topics` maps a step index, from 0, to the topic that the user chose in step mode.
        Each choice within the first `steps_done` steps starts a different chain.
        """
        chain_id = self._base_id
        for step_index, topic in sorted(chosen_topics.items()):
            if step_index < steps_done:
                chain_id = compute_hash([f"{chain_id} {step_index} {topic}".encode()])
        return chain_id

    def build_footer_fields(
        self, stored_problem: Problem, steps_done: int, chosen_topics: Mapping[int, int]
    ) -> dict[str, object]:
        """Return the footer fields for a file that reads back as `stored_problem`."""
        fields: dict[str, object] = {
            "chain": self.compute_id(steps_done, chosen_topics),
            "state": _hash_state(stored_problem),
            "seed": stored_problem.seed,
            "steps": steps_done,
        }
        visit_hash = _hash_visit(self.problem)
        if visit_hash is not None:
            fields["visit"] = visit_hash
        return fields


def has_changed_visit(problem: Problem) -> bool:
    """Return whether `problem` is a saved state whose `visit` was changed, but not `steps_done`."""
    footer_fields = problem.source.footer_metadata
    has_saved_step_count = footer_fields.get("steps") == str(problem.steps_done)
    return has_saved_step_count and footer_fields.get("visit") != _hash_visit(problem)


def restore_steps_done(problem: Problem) -> Problem:
    """Return a problem read from a MALLET state, at the step that the file's footer records.

    As for a problem file, a random start or a different `visit` begins a new chain at step 0. So
    does a `draw` list, which cannot have come from the file.
    """
    footer_fields = problem.source.footer_metadata
    has_same_visit = footer_fields.get("visit") == _hash_visit(problem)
    if problem.has_random_start or problem.draw.list_length or not has_same_visit:
        return problem
    steps_done = parse_integer(footer_fields.get("steps"), ("steps_done",), 0, limits.MAX_STEPS)
    return problem.copy_with(steps_done=steps_done)


def _hash_state(problem: Problem) -> str:
    """Return a hash of everything that determines the next steps of `problem`'s chain.

    Values that only affect the display, such as `title` and `count_from`, are left out.
    """
    corpus = problem.corpus
    settings = (
        corpus.vocabulary,
        problem.float_priors.alpha,
        problem.float_priors.beta,
        problem.seed,
        problem.steps_done,
        problem.draw.method.value,
        problem.draw.topics,
        *map(str, problem.draw.uniforms),
    )
    buffers = [corpus.word_ids.data, corpus.document_offsets.data, problem.initial_z.data]
    background_counts = problem.background_counts
    if background_counts:
        buffers.append(background_counts.word_topic.data)
        if background_counts.doc_topic is not None:
            buffers.append(background_counts.doc_topic.data)
        if background_counts.has_other_words:
            buffers.append(background_counts.topic_total.data)
    if not problem.has_default_visit or problem.vocabulary_size > len(corpus.vocabulary):
        buffers.append(problem.visit.data)
        buffers.append(np.array([problem.vocabulary_size]).data)
    return compute_hash([ascii(settings).encode(), *buffers])


def _hash_visit(problem: Problem) -> str | None:
    """Return the `visit` field for `problem`, or None if it has the default visit order."""
    if problem.has_default_visit:
        return None
    return compute_hash([problem.visit.data])
