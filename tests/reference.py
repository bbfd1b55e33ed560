"""LDA from first principles, in exact fractions. It shares no code with the package."""

from collections import Counter
from fractions import Fraction
from itertools import accumulate

import numpy as np


class ReferenceModel:
    """The model of a problem, built from the problem's keys.

    A state `z` is a flat list with the topic of each token, counted from 0, or None for no topic.
    """

    def __init__(self, documents, topics, alpha, beta, assignments=(), seed=0):
        self.tokens = [(doc, word) for doc, words in enumerate(documents) for word in words]
        self.topics = topics
        self.seed = seed
        self.vocabulary_size = len({word for _, word in self.tokens})
        if not isinstance(alpha, list):
            alpha = [alpha] * topics
        self.alpha = [Fraction(alpha_k) for alpha_k in alpha]
        self.beta = Fraction(beta)
        self.initial_z = [
            None if topic == "?" else topic - 1 for row in assignments for topic in row
        ]

    def compute_joint(self, z):
        """Return p(w, z) as a product of Pólya urn draws: each token's topic, then its word."""
        n_dk, n_d, n_kw, n_k = Counter(), Counter(), Counter(), Counter()
        alpha_sum = sum(self.alpha)
        v_beta = self.vocabulary_size * self.beta
        probability = Fraction(1)
        for (doc, word), k in zip(self.tokens, z, strict=True):
            if k is None:
                continue
            probability *= (n_dk[doc, k] + self.alpha[k]) / (n_d[doc] + alpha_sum)
            probability *= (n_kw[k, word] + self.beta) / (n_k[k] + v_beta)
            n_dk[doc, k] += 1
            n_d[doc] += 1
            n_kw[k, word] += 1
            n_k[k] += 1
        return probability

    def compute_conditional(self, z, token):
        """Return the probability of each topic for `token`, given the other topics in `z`."""
        joints = [self.compute_joint([*z[:token], k, *z[token + 1 :]]) for k in range(self.topics)]
        return [joint / sum(joints) for joint in joints]

    def simulate_draws(self, steps, uniforms=None, argmax=False, visit=None):
        """Return the new topic, counted from 1, of each of the chain's first `steps` steps.

        By default `uniforms` come from the seed, and `visit` is every token in order.
        """
        if uniforms is None:
            uniforms = np.random.default_rng(self.seed).random(steps).tolist()
        z = list(self.initial_z)
        visit = visit or range(len(z))
        new_topics = []
        for step_index in range(steps):
            token = visit[step_index % len(visit)]
            probabilities = self.compute_conditional(z, token)
            if argmax:
                z[token] = probabilities.index(max(probabilities))
            else:
                u = Fraction(uniforms[step_index])
                z[token] = sum(bound <= u for bound in accumulate(probabilities))
            new_topics.append(z[token] + 1)
        return new_topics
