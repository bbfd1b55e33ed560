"""The mathematics around the sampler: the problem, its Markov chain, and estimates from it.

Nothing here reads files or prints. Tokens, documents, words, topics and steps count from 0, and
only `labels.py` converts them to what users see. Array shapes use N for the number of tokens, D for
documents, V for words and K for topics.
"""
