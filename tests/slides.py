"""The expected trace of fixtures/slides.yaml: the numbers in Jordan Boyd-Graber's lecture slides.

The lecture is "Topic Models". Its tokens are labeled A to K.
"""

# By token, one row for each topic: n_dk, n_d, n_kw, n_k, the two factors and the weight.
CALCULATION_ROWS = {
    "A": ["1 3 0 3 0.333 0.125 0.042", "1 3 0 4 0.333 0.111 0.037", "1 3 1 3 0.333 0.250 0.083"],
    "B": ["1 3 0 3 0.333 0.125 0.042", "0 3 0 3 0.167 0.125 0.021", "2 3 1 4 0.500 0.222 0.111"],
    "C": ["1 3 0 3 0.333 0.125 0.042", "0 3 0 3 0.167 0.125 0.021", "2 3 1 4 0.500 0.222 0.111"],
    "D": ["0 3 0 2 0.167 0.143 0.024", "0 3 1 3 0.167 0.250 0.042", "3 3 0 5 0.667 0.100 0.067"],
    "E": ["1 2 1 2 0.400 0.286 0.114", "0 2 0 2 0.200 0.143 0.029", "1 2 0 6 0.400 0.091 0.036"],
    "F": ["2 2 0 3 0.600 0.125 0.075", "0 2 0 2 0.200 0.143 0.029", "0 2 1 5 0.200 0.200 0.040"],
    "G": ["2 2 1 3 0.600 0.250 0.150", "0 2 0 2 0.200 0.143 0.029", "0 2 0 5 0.200 0.100 0.020"],
    "H": ["0 3 0 3 0.167 0.125 0.021", "2 3 1 2 0.500 0.286 0.143", "1 3 1 5 0.333 0.200 0.067"],
    "I": ["0 3 0 3 0.167 0.125 0.021", "3 3 2 3 0.667 0.375 0.250", "0 3 0 4 0.167 0.111 0.019"],
    "J": ["0 3 0 3 0.167 0.125 0.021", "3 3 0 3 0.667 0.125 0.083", "0 3 1 4 0.167 0.222 0.037"],
    "K": ["0 3 0 3 0.167 0.125 0.021", "3 3 2 3 0.667 0.375 0.250", "0 3 0 4 0.167 0.111 0.019"],
}
# The result of each step: "(document, position): new topic".
NEW_ASSIGNMENTS = [
    "(0, 0): 3",
    "(0, 1): 3",
    "(0, 2): 3",
    "(0, 3): 3",
    "(1, 0): 1",
    "(1, 1): 1",
    "(1, 2): 1",
    "(2, 0): 2",
    "(2, 1): 2",
    "(2, 2): 2",
    "(2, 3): 2",
]
# By token, the words of each topic immediately before the token is sampled.
TOPIC_WORDS = {
    "A": ["pig hamburger dog iron", "pig hamburger iron cat", "dog iron cat"],
    "B": ["pig hamburger iron", "pig hamburger iron cat", "dog dog iron cat"],
    "C": ["pig hamburger iron", "pig hamburger iron", "dog dog iron cat cat"],
    "D": ["pig hamburger iron", "pig hamburger iron", "dog dog iron cat cat"],
    "E": ["hamburger iron", "pig hamburger iron", "pig dog dog iron cat cat"],
    "F": ["hamburger hamburger iron", "pig iron", "pig dog dog iron cat cat"],
    "G": ["hamburger hamburger dog iron", "pig iron", "pig dog iron cat cat"],
    "H": ["hamburger hamburger dog iron", "pig iron", "pig dog iron cat cat"],
    "I": ["hamburger hamburger dog", "pig iron iron", "pig dog iron cat cat"],
    "J": ["hamburger hamburger dog", "pig iron iron iron", "pig dog cat cat"],
    "K": ["hamburger hamburger dog", "pig iron iron iron", "pig dog cat cat"],
}
