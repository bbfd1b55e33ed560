"""A sampler program with its own initial assignments, a choice of orders, and many optional bugs.

It shares no code with the package. `bug` names one bug, or several joined by ", and ".
"""

import math
import random
from itertools import accumulate

DOCUMENTS = [
    "star sun moon sun comet sun",
    "moon star",
    "sun planet moon sun star comet sun",
    "comet sun moon planet sun star moon sun",
]
K, ALPHA, BETA = 3, 0.613, 0.271
ORDERS = "by document", "by matrix", "by word", "permuted", "shuffled", "at random"
COUNT_NAMES = ["n_dk", "n_kw", "n_k"]

# Bugs in the catalog, each with its fault locations and its mistake names.
KNOWN_BUGS = {
    "token stays in": (COUNT_NAMES, ["not-removed"]),
    "token stays in the document": (["n_dk"], ["not-removed-doc"]),
    "token stays in word and total": (["n_kw", "n_k"], ["not-removed-word", "not-removed-total"]),
    "no subtraction": (COUNT_NAMES, ["never-removed"]),
    "total is never updated": (["n_k"], ["stale-counts-total"]),
    "total gets the old topic": (["n_k"], ["stale-counts-total"]),
    "word is not added back": (["n_kw"], ["never-returned-word"]),
    "if topic > 0": (COUNT_NAMES, ["first-topic-not-removed"]),
    "counts are copied each sweep": (COUNT_NAMES, ["counts-once-a-sweep"]),
    "z is a copy": (["z"], ["z-not-stored"]),
    "z by word": (["z"], ["z-by-word"]),
    "set of words": (["loop"], ["repeats-ignored"]),
    "whole cells": (["loop"], ["whole-cells"]),
    "last token is skipped": (["loop"], ["skips-tokens"]),
    "last document is skipped": (["loop"], ["skips-tokens"]),
    "K for V": (["formula"], ["k-for-v"]),
    "K for V, and token stays in": (["formula", *COUNT_NAMES], ["not-removed", "k-for-v"]),
    "V is 7": (["formula"], ["wrong-denominator"]),
    "beta is 0.1": (["formula"], ["wrong-beta"]),
    "default priors": (["formula"], ["wrong-alpha", "wrong-beta"]),
    "no document factor": (["formula"], ["no-document-factor"]),
    "last topic is never drawn": (["draw"], ["ignores-weights"]),
    "no running sum": (["draw"], ["ignores-weights"]),
    "draw is one too low": (["draw"], ["ignores-weights"]),
    "one u for ever": (["draw"], ["ignores-weights"]),
    "argmax": (["draw"], ["argmax"]),
}
# Bugs that are not in the catalog, each with its fault locations.
UNKNOWN_BUGS = {
    "factors are added": ["formula"],
    "no brackets": ["formula"],
    "V of the document": ["formula"],
    "divided by n_k twice": ["formula"],
    "weights accumulate": ["formula"],
    "document 0 for all": ["n_dk"],
    "added back to the next document": ["n_dk"],
    "word by position": ["n_kw"],
    "word is added twice": ["n_kw"],
    "total starts at 0": ["n_k"],
    "z of the token before": ["z"],
    "z is shared by documents": ["z"],
    "z is drawn again at the start": ["z"],
    "last token is lost": ["loop"],
    "K for V, and word by position": ["formula", "n_kw"],
}
# For each bug that leaves the token in some counts, their indexes in COUNT_NAMES.
UNREMOVED_COUNT_INDEXES = {
    "token stays in": (0, 1, 2),
    "token stays in the document": (0,),
    "token stays in word and total": (1, 2),
}


def generate_steps(bug="", order="by document", seed=0, sweeps=20, documents=DOCUMENTS):
    """Yield the weights and the new topic, from 0, of each step.

    A token is (d, i, w): its document index, its position in the document, and its word index.
    """
    rng = random.Random(seed)
    bugs = bug.split(", and ")
    docs = [text.split() for text in documents]
    vocabulary = sorted({word for doc in docs for word in doc})
    if "last token is lost" in bugs:
        docs = [doc[:-1] for doc in docs]
    # How much one draw changes the counts, by document and word.
    amounts = [
        {word: doc.count(word) if "whole cells" in bugs else 1 for word in doc} for doc in docs
    ]
    if "set of words" in bugs or "whole cells" in bugs:
        docs = [list(dict.fromkeys(doc)) for doc in docs]
    tokens = [
        (d, i, vocabulary.index(word)) for d, doc in enumerate(docs) for i, word in enumerate(doc)
    ]

    def get_z_key(d, i, w):
        if "z by word" in bugs:
            return d, w
        return i if "z is shared by documents" in bugs else (d, i)

    z = {}
    n_dk = [[0] * K for _ in docs]
    n_kw = [[0] * K for _ in range(10)]  # with spare rows for "word by position"
    n_k = [0] * K
    for d, i, w in tokens:
        k = rng.randrange(K)
        z[get_z_key(d, i, w)] = k
        amount = amounts[d][vocabulary[w]]
        n_dk[d][k] += amount
        n_kw[w][k] += amount
        if "total starts at 0" not in bugs:
            n_k[k] += amount
    if "z is drawn again at the start" in bugs:
        z = {key: rng.randrange(K) for key in z}

    visits = list_visits(bugs, order, docs, tokens, rng)
    weights = [0.0] * K
    previous_topic = 0
    for _ in range(sweeps):
        if order == "shuffled":
            rng.shuffle(visits)
        n_dk_copy, n_kw_copy, n_k_copy = copy_rows(n_dk), copy_rows(n_kw), list(n_k)
        sweep = rng.choices(visits, k=len(visits)) if order == "at random" else visits
        for d, i, w in sweep:
            z_key = get_z_key(d, i, w)
            old_topic = previous_topic if "z of the token before" in bugs else z[z_key]
            amount = amounts[d][vocabulary[w]]
            document_row = n_dk[0 if "document 0 for all" in bugs else d]
            word_row = n_kw[i if "word by position" in bugs else w]
            total_row = list(n_k) if "total is never updated" in bugs else n_k

            used_rows = remove_token(bugs, [document_row, word_row, total_row], old_topic, amount)
            if "counts are copied each sweep" in bugs:
                used_rows = [n_dk_copy[d], n_kw_copy[w], n_k_copy]
            previous_weights = weights if "weights accumulate" in bugs else [0.0] * K
            weights = [
                compute_weight(bugs, *counts, len(set(docs[d]))) + previous_weight
                for *counts, previous_weight in zip(*used_rows, previous_weights, strict=True)
            ]
            new_topic = draw_topic(bugs, weights, rng)
            yield weights, new_topic

            if "added back to the next document" in bugs:
                document_row = n_dk[(d + 1) % len(docs)]
            document_row[new_topic] += amount
            if "word is not added back" not in bugs:
                word_row[new_topic] += 2 * amount if "word is added twice" in bugs else amount
            total_row[old_topic if "total gets the old topic" in bugs else new_topic] += amount
            previous_topic = new_topic
            if "z is a copy" not in bugs:
                z[z_key] = new_topic


def list_visits(bugs, order, docs, tokens, rng):
    """Return the tokens that a sweep visits, in their initial order."""
    visits = list(tokens)
    if "last token is skipped" in bugs:
        visits = [(d, i, w) for d, i, w in visits if i != len(docs[d]) - 1]
    if "last document is skipped" in bugs:
        visits = [(d, i, w) for d, i, w in visits if d != len(docs) - 1]
    if order == "by matrix":
        visits.sort(key=lambda token: (token[0], token[2]))
    elif order == "by word":
        visits.sort(key=lambda token: (token[2], token[0]))
    elif order == "permuted":
        rng.shuffle(visits)
    return visits


def copy_rows(rows):
    return [list(row) for row in rows]


def remove_token(bugs, rows, old_topic, amount):
    """Subtract the token from `rows` in place, and return the rows that the weights use."""
    rows_with_token = copy_rows(rows)
    if "no subtraction" not in bugs and not ("if topic > 0" in bugs and old_topic == 0):
        for row in rows:
            row[old_topic] -= amount
    used_rows = copy_rows(rows)
    for bug in bugs:
        for index in UNREMOVED_COUNT_INDEXES.get(bug, ()):
            used_rows[index] = rows_with_token[index]
    return used_rows


def compute_weight(bugs, n_dk, n_kw, n_k, document_vocabulary_size):
    alpha, beta, vocabulary_size = ALPHA, BETA, 5
    if "default priors" in bugs:
        alpha, beta = 0.1, 0.01
    elif "beta is 0.1" in bugs:
        beta = 0.1
    if "V of the document" in bugs:
        vocabulary_size = document_vocabulary_size
    elif "K for V" in bugs:
        vocabulary_size = K
    elif "V is 7" in bugs:
        vocabulary_size = 7

    document_factor = 1 if "no document factor" in bugs else n_dk + alpha
    word_factor = (n_kw + beta) / (n_k + vocabulary_size * beta)
    if "no brackets" in bugs:
        word_factor = n_kw + beta / (n_k + vocabulary_size * beta)
    if "divided by n_k twice" in bugs:
        document_factor /= n_k + K * alpha
    if "factors are added" in bugs:
        return document_factor + word_factor
    return document_factor * word_factor


def draw_topic(bugs, weights, rng):
    """Return the new topic, from 0."""
    weights = [abs(weight) for weight in weights]
    u = 0.37 if "one u for ever" in bugs else rng.random()
    if "argmax" in bugs:
        return weights.index(max(weights))
    if "last topic is never drawn" in bugs:
        weights = weights[:-1]
    total = sum(weights)
    thresholds = enumerate(weights if "no running sum" in bugs else accumulate(weights))
    if "a new u for each topic" in bugs:
        return next(k for k, threshold in thresholds if rng.random() * total <= threshold)
    topic = next((k for k, threshold in thresholds if u * total < threshold), K - 1)
    return (topic - 1) % K if "draw is one too low" in bugs else topic


def normalize_weights(weights):
    return [weight / sum(weights) for weight in weights]


def format_numbers(numbers, format_spec, separator=" "):
    return separator.join(format(number, format_spec) for number in numbers)


# How each language, or each kind of sampler, prints the weights p and the new topic k.
PRINTERS = {
    "python": lambda p, k: f"{p} {k}",
    "numpy scalars": lambda p, k: f"[{', '.join(f'np.float64({w})' for w in p)}] np.int64({k})",
    "numpy array": lambda p, k: f"[{format_numbers(normalize_weights(p), '.8f')}] {k}",
    "numpy, wrapped": lambda p, k: f"[{format_numbers(p[:2], '.8e')}\n {p[2]:.8e}] {k}",
    "tuple": lambda p, k: f"(array([{format_numbers(p, '.8f', ', ')}]), {k})",
    "dict": lambda p, k: str({"weights": p, "new_topic": k}),
    "by topic": lambda p, k: f"{ {2: p[2], 0: p[0], 1: p[1]} } {k}",
    "labelled": lambda p, k: f"doc 3: p = {p}, topic = {k + 1}",
    "with a word": lambda p, k: f"{['sun', 'moon', 'étoile'][int(p[0] * 1e6) % 3]} {p} -> {k}",
    "other numbers after": lambda p, k: f"{p} new={k} doc={int(p[0] * 1e6) % 3}",
    "old topic too": lambda p, k: f"{p} {int(p[0] * 1e6) % 3} {k}",
    "u first": lambda p, k: f"{p[0] * 1e3 % 1} {format_numbers(p, 'g')} {k}",
    "topic first": lambda p, k: f"{k} {p}",
    "torch": lambda p, k: f"tensor([{format_numbers(p, '.4f', ', ')}]) tensor({k})",
    "r cat": lambda p, k: f"{format_numbers(p, '.7g')} {k + 1} ",
    "r print": lambda p, k: f"[1] {format_numbers([*p, k + 1], '.8f')}",
    "node": lambda p, k: f"Float64Array(3) [\n  {p[0]},\n  {p[1]},\n  {p[2]}\n] {k}",
    "java": lambda p, k: f"[{', '.join(f'{w:.15E}' for w in p)}] {k}",
    "c %f": lambda p, k: f"{format_numbers(p, 'f')} {k}",
    "c %g, running sums": lambda p, k: f"{format_numbers(accumulate(p), 'g')} {k}",
    "running sums to 1": lambda p, k: (
        f"{format_numbers(accumulate(normalize_weights(p)), '.7g')} {k + 1}"
    ),
    "logarithms": lambda p, k: f"{[math.log(w) for w in p]} {k}",
    "logarithms less the largest": lambda p, k: f"{[math.log(w / max(p)) for w in p]} {k}",
    "csv": lambda p, k: ",".join(map(str, [*p, k])),
    "three decimals": lambda p, k: f"{[round(w, 3) for w in normalize_weights(p)]} {k}",
}


def generate_output(printer="python", **options):
    """Return what the program prints. `options` are those of `generate_steps`."""
    return "".join(f"{PRINTERS[printer](p, k)}\n" for p, k in generate_steps(**options))
