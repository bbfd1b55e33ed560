"""The alternatives to lda-trace that the benchmarks compare it with.

`python peers.py FUNCTION ARGUMENT …` calls one function with string arguments. Each function
imports its own libraries, so that a timed process loads only those that it needs.
"""

import random
import re
import sys
from collections import Counter

ALPHA = 0.1
BETA = 0.01


def print_rich_tables(step_count):
    """Sample the slides' problem with NumPy, and print one rich `Table` for each step."""
    import numpy as np
    from rich.console import Console
    from rich.table import Table

    topic_count, vocabulary_size = 3, 5  # and α = β = 1
    doc_ids = [0, 0, 0, 0, 1, 1, 1, 2, 2, 2, 2]
    word_ids = [2, 4, 4, 0, 1, 2, 1, 3, 3, 0, 3]
    z = [0, 1, 2, 0, 1, 2, 0, 0, 2, 1, 1]
    doc_topic = np.zeros((max(doc_ids) + 1, topic_count), int)
    word_topic = np.zeros((vocabulary_size, topic_count), int)
    np.add.at(doc_topic, (doc_ids, z), 1)
    np.add.at(word_topic, (word_ids, z), 1)
    console = Console()
    rng = np.random.default_rng(0)
    for step_index in range(int(step_count)):
        token = step_index % len(z)
        n_dk, n_kw = doc_topic[doc_ids[token]], word_topic[word_ids[token]]
        n_dk[z[token]] -= 1
        n_kw[z[token]] -= 1
        document_factors = (n_dk + 1) / (n_dk.sum() + topic_count)
        word_factors = (n_kw + 1) / (word_topic.sum(axis=0) + vocabulary_size)
        weights = document_factors * word_factors
        probabilities = weights / weights.sum()
        table = Table("topic", "n_dk", "n_kw", "document", "word", "weight", "probability")
        for k in range(topic_count):
            values = document_factors[k], word_factors[k], weights[k], probabilities[k]
            cells = (f"{value:.3f}" for value in values)
            table.add_row(str(k + 1), str(n_dk[k]), str(n_kw[k]), *cells)
        console.print(table)
        z[token] = rng.choice(topic_count, p=probabilities)
        n_dk[z[token]] += 1
        n_kw[z[token]] += 1


def build_tomotopy_model(documents, topic_count):
    """Return an untrained tomotopy model of the non-empty `documents`, with fixed priors."""
    import tomotopy

    model = tomotopy.LDAModel(k=topic_count, alpha=ALPHA, eta=BETA, seed=1)
    model.optim_interval = 0
    for words in documents:
        if words:
            model.add_doc(words)
    return model


def load_tomotopy_model(path):
    """Load a saved tomotopy model, and print the assignments of its first document."""
    import tomotopy

    model = tomotopy.LDAModel.load(path)
    print(next(iter(model.docs)).topics)


def run_tomotopy_on_text(path, worker_count):
    """Do what `lda-trace run PATH --topics 30 --drop-top 100 --sweeps 300` does, with tomotopy."""
    with open(path, encoding="utf-8") as file:  # noqa: PTH123
        documents = [re.findall(r"\w+(?:'\w+)*", line.lower()) for line in file]
    word_counts = Counter(word for words in documents for word in words)
    dropped_words = {word for word, _ in word_counts.most_common(100)}
    documents = [[word for word in words if word not in dropped_words] for words in documents]
    model = build_tomotopy_model(documents, topic_count=30)
    model.train(300, workers=int(worker_count))
    print([model.get_topic_words(k) for k in range(model.k)], model.ll_per_word)


def run_list_sweep(z, doc_ids, word_ids, doc_topic, word_topic, n_k):
    """Run one sweep in place, as a tight Python loop over lists."""
    alpha, beta = ALPHA, BETA  # Local variables are faster to read.
    v_beta = beta * len(word_topic)
    topics = range(len(n_k))
    cumulative_weights = [0.0] * len(n_k)
    for token, old_topic in enumerate(z):
        n_dk, n_kw = doc_topic[doc_ids[token]], word_topic[word_ids[token]]
        n_dk[old_topic] -= 1
        n_kw[old_topic] -= 1
        n_k[old_topic] -= 1
        total = 0.0
        for k in topics:
            total += (n_dk[k] + alpha) * (n_kw[k] + beta) / (n_k[k] + v_beta)
            cumulative_weights[k] = total
        threshold = random.random() * total
        new_topic = 0
        while cumulative_weights[new_topic] < threshold:
            new_topic += 1
        z[token] = new_topic
        n_dk[new_topic] += 1
        n_kw[new_topic] += 1
        n_k[new_topic] += 1


if __name__ == "__main__":
    function_name, *arguments = sys.argv[1:]
    globals()[function_name](*arguments)
