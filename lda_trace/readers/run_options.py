"""Apply the options of a run to a problem.

`--sweeps` and `--show` select the steps to take and to trace. The filters `--token`, `--doc` and
`--word` select the tokens to trace. `--new` appends a document whose topics are to be inferred.
"""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from lda_trace import limits
from lda_trace.errors import InputError, emit_notice, suggest_name
from lda_trace.model.draws import DrawMethod
from lda_trace.model.plan import TracePlan
from lda_trace.model.problem import Problem
from lda_trace.readers.labels import find_documents, find_token_range
from lda_trace.readers.values import is_list, parse_integer, parse_list, parse_word
from lda_trace.text_utils import pluralize_count, quote_value, truncate_items
lazy from lda_trace.readers.tokenizer import VocabularyMatcher, tokenize_text


def add_new_document(problem: Problem, text: object) -> Problem:
    """Return `problem` with one more document, whose tokens are the only ones to be sampled.

    `text` is a string or a list of words. Words outside the vocabulary are dropped, with a warning.
    """
    id_by_word = {problem.vocabulary[w]: w for w in problem.known_word_ids}
    if isinstance(text, str):
        words = list(_split_new_text(text, id_by_word))
    else:
        entries = parse_list(text, ("new",), '["kite", "wind"]')
        words = [parse_word(entry, ("new", index)) for index, entry in enumerate(entries)]
    word_ids = [id_by_word[word] for word in words if word in id_by_word]
    if not word_ids:
        raise InputError(
            "No word of --new is in the vocabulary. Give text with words from the corpus."
        )
    limits.check_token_count(len(problem.corpus) + len(word_ids))

    unknown_words = dict.fromkeys(word for word in words if word not in id_by_word)
    if unknown_words:
        emit_notice(
            f"Dropped {pluralize_count(len(words) - len(word_ids), 'token')} of the new document, "
            f"as outside the vocabulary: {truncate_items(list(map(quote_value, unknown_words)))}."
        )
    if problem.has_random_start:
        emit_notice(
            "The other documents' topics are random. Train and --save them first, then add --new."
        )
    return problem.append_new_document(word_ids)


def _split_new_text(text: str, vocabulary: Collection[str]) -> Iterator[str]:
    """Yield the words of `text`: unchanged if `vocabulary` has them, or else tokenized."""
    matcher = VocabularyMatcher(vocabulary)
    for raw_word in unicodedata.normalize("NFC", text).split():
        stripped_word = raw_word.strip(".,;:!?\"'()")
        if raw_word in vocabulary:
            yield raw_word
        elif stripped_word in vocabulary:
            yield stripped_word
        else:
            for word in tokenize_text(raw_word):
                yield matcher.find_word(word) or word


def build_trace_plan(
    problem: Problem,
    sweeps: object,
    show: object = None,
    token: object = None,
    doc: object = None,
    word: object = None,
) -> TracePlan:
    """Return the plan of which steps to take and to trace, from unvalidated option values.

    Args:
        sweeps: The number of sweeps. None is one sweep, or the rest of the problem's draw list.
        show: The sweeps to trace: "all" (or None), "last", "none", "N" or "N-M".
        token, doc, word: The filters; see `compute_filter_mask`.

    Raises:
        InputError: An option is invalid, or the filters exclude every step of the traced sweeps.
    """
    steps = _compute_step_range(problem, sweeps)
    traced_offsets = _find_traced_offsets(problem, compute_filter_mask(problem, token, doc, word))
    plan = TracePlan(problem, steps, steps, traced_offsets)
    if show is not None:
        plan = replace(plan, shown_steps=_parse_shown_steps(str(show), plan))
    if plan.shown_steps and len(plan) == 0:
        raise InputError(
            "The run does not reach any token that passes the filters in the sweeps that --show "
            "selects. Choose other tokens or other sweeps."
        )

    has_filter = any(option is not None for option in (token, doc, word))
    if has_filter and not plan.shown_steps:
        emit_notice("--token, --doc and --word have no effect, because no sweep is shown.")
    if sweeps is None and not steps:
        emit_notice("The draw list is used up, so no step is taken. Add --draw sample to continue.")
    elif sweeps is None and steps.stop < problem.sweep_length and not problem.has_default_visit:
        emit_notice("The draw list ends before the sweep does. Extend it, or add --draw sample.")
    return plan


def _compute_step_range(problem: Problem, sweeps: object) -> range:
    """Return the indexes of the steps to take, counted from 0 at the start of the chain."""
    start = problem.steps_done
    draw_list_length = problem.draw.list_length
    if sweeps is None:
        return range(start, draw_list_length or start + problem.sweep_length)
    max_sweeps = (limits.MAX_STEPS - start) // problem.sweep_length
    step_count = parse_integer(sweeps, ("--sweeps",), 0, max_sweeps) * problem.sweep_length
    if draw_list_length and start + step_count > draw_list_length:
        raise InputError(
            f"--sweeps {sweeps} takes {pluralize_count(step_count, 'step')}, but the draw list has "
            f"{draw_list_length - start:,} left. Extend it, omit --sweeps, or add --draw sample."
        )
    return range(start, start + step_count)


def _parse_shown_steps(show: str, plan: TracePlan) -> range:
    """Return the steps of `plan` that are in the sweeps that `show` selects."""
    steps, sweeps = plan.steps, plan.sweeps
    show = show.strip().lower()
    if show == "all":
        return steps
    if show == "none" or (show == "last" and not steps):
        return range(0)
    if show == "last":
        first_sweep = last_sweep = sweeps[-1]
    else:
        match = re.fullmatch(r"(\d{1,18})(?:-(\d{1,18}))?", show)
        if not match:
            raise InputError(
                f"--show is {quote_value(show)}; it must be all, last, none, N or N-M."
            )
        first_sweep = int(match[1])
        last_sweep = int(match[2] or match[1])
    if first_sweep not in sweeps or last_sweep not in sweeps or first_sweep > last_sweep:
        available_sweeps = f"sweeps {sweeps[0]} to {sweeps[-1]}" if sweeps else "no sweep"
        raise InputError(
            f"--show is {show}, but this run takes {available_sweeps}. "
            "Give sweeps in that range, lowest first, or change --sweeps."
        )
    sweep_length = plan.problem.sweep_length
    start = max((first_sweep - 1) * sweep_length, steps.start)
    stop = min(last_sweep * sweep_length, steps.stop)
    return range(start, stop)


def compute_filter_mask(
    problem: Problem, token: object, doc: object, word: object
) -> NDArray[np.bool_]:
    """Return whether each token passes all filters, as an array of shape (tokens,).

    Each filter is None, one value, or a list of values of which a token must match any one.

    Raises:
        InputError: A value is not in the corpus, or no token passes.
    """
    corpus, labels = problem.corpus, problem.labels
    mask = np.ones(len(corpus), bool)
    if token is not None:
        mask[:] = False
        for label in _list_filter_values(token, "token"):
            tokens = find_token_range(labels, str(label))
            mask[tokens.start : tokens.stop] = True
    if doc is not None:
        doc_ids = []
        for label in _list_filter_values(doc, "doc"):
            doc_ids += find_documents(labels, label)
        mask &= np.isin(corpus.doc_ids, doc_ids)
    if word is not None:
        word_ids = _find_word_ids(problem, _list_filter_values(word, "word"))
        mask &= np.isin(corpus.word_ids, word_ids)
    if not mask.any():
        raise InputError(
            "No token passes all of the filters. --token, --doc and --word narrow one another, "
            "so remove one of them."
        )
    return mask


def _list_filter_values(value: object, filter_name: str) -> list[object]:
    """Return the value or values of a filter as a non-empty list."""
    values = list(value) if is_list(value) else [value]
    if not values:
        raise InputError(
            f"No token passes, because {filter_name} is empty. For no filter, pass None."
        )
    return values


def _find_word_ids(problem: Problem, values: Iterable[object]) -> list[int]:
    """Return the word ID for each value of `--word`, which must occur in the documents."""
    corpus = problem.corpus
    used_word_ids = np.flatnonzero(corpus.word_frequencies).tolist()
    id_by_word = {corpus.vocabulary[w]: w for w in used_word_ids}
    matcher = VocabularyMatcher(id_by_word)
    word_ids = []
    for raw_word in map(str, values):
        word = matcher.find_word(raw_word)
        if word is None:
            suggestion = suggest_name(raw_word, id_by_word)
            fix = "Give a word from the documents."
            if suggestion:
                fix = f"Did you mean {quote_value(suggestion)}?"
            if problem.source.has_dropped_words:
                fix = f"It may be among the words that were dropped. {fix}"
            raise InputError(f"--word is {quote_value(raw_word)}, but no token is that word. {fix}")
        word_ids.append(id_by_word[word])
    return word_ids


def _find_traced_offsets(problem: Problem, filter_mask: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Return the offsets within a sweep, from 0, of the steps whose tokens pass the filters."""
    offsets = np.flatnonzero(filter_mask[problem.visit])
    if not len(offsets):
        visited_tokens = truncate_items(problem.labels.format_token_ranges(problem.visit))
        raise InputError(
            f"No token passes, because a sweep visits only {visited_tokens}, and the filters "
            "select among those. To sample other tokens, give --visit."
        )
    return offsets


def warn_unused_draw_options(problem: Problem, steps: int, draw: object, seed: object) -> None:
    """Warn if the option `draw` or `seed` is not None but has no effect on a run of `steps`."""
    is_seed_only_for_draws = seed is not None and not problem.has_random_start
    if is_seed_only_for_draws and problem.draw.method != DrawMethod.SAMPLE:
        emit_notice(
            "--seed has no effect: the initial assignments are given, and draw is "
            f"{problem.draw.method}. Add --draw sample to draw at random."
        )
    elif not steps and (is_seed_only_for_draws or draw):
        emit_notice("--draw and --seed have no effect on what is shown, because no sweep is run.")
