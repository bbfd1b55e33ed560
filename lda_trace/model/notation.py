"""The symbols with which pages write the sampling equation. They affect no calculation."""

from typing import NamedTuple


class Notation(NamedTuple):
    """The value of a problem's `notation` key.

    In a symbol, `^` starts a superscript and `_` a subscript, as in `C^WT_wk` or `n_{d,k}`.
    """

    # The letters of the model
    alpha: str = "α"  # the prior of a document's topics
    beta: str = "β"  # the prior of a topic's words
    theta: str = "θ"  # a document's distribution over topics
    phi: str = "φ"  # a topic's distribution over words
    K: str = "K"  # the number of topics
    V: str = "V"  # the size of the vocabulary
    k: str = "k"  # the index of a topic
    i: str = "i"  # the index of a token
    z: str = "z"  # the topic of a token
    w: str = "w"  # the word of a token

    # The terms of the equation. An empty one gets a default symbol, built from the letters above.
    z_others: str = ""  # the topics of all other tokens
    n_dk: str = ""
    alpha_k: str = ""
    n_d: str = ""
    alpha_sum: str = ""
    n_kw: str = ""
    beta_w: str = ""
    n_k: str = ""
    beta_sum: str = ""  # Vβ

    # The form of the equation
    document_denominator: bool = True  # whether it includes n_d + Σα, which all topics share
    word_factor_first: bool = False  # whether the word factor precedes the document factor


DEFAULT_NOTATION = Notation()
NOTATION_PRESETS = {
    "slides": DEFAULT_NOTATION,
    # "Finding scientific topics", 2004
    "griffiths-steyvers": Notation(
        K="T",
        V="W",
        k="j",
        z_others="z_{-i}",
        n_dk="n^{(d_i)}_{-i,j}",
        alpha_k="α",
        n_d="n^{(d_i)}_{-i,·}",
        n_kw="n^{(w_i)}_{-i,j}",
        n_k="n^{(·)}_{-i,j}",
        word_factor_first=True,
    ),
    # "Parameter estimation for text analysis"
    "heinrich": Notation(
        z_others="z_{¬i}",
        n_dk="n^{(k)}_{m,¬i}",
        n_d="Σ_k n^{(k)}_{m,¬i}",
        alpha_sum="Σ_k α_k",
        n_kw="n^{(t)}_{k,¬i}",
        beta_w="β_t",
        n_k="Σ_t n^{(t)}_{k,¬i}",
        beta_sum="Σ_t β_t",
        word_factor_first=True,
    ),
    # The derivation in the lecture "Topic Models"
    "boyd-graber": Notation(
        beta="λ",
        phi="β",
        i="d,n",
        z_others="z_{-d,n}",
        n_dk="n_{d,k}",
        n_d="Σ_i n_{d,i}",
        alpha_sum="Σ_i α_i",
        n_kw="v_{k,w}",
        beta_w="λ_w",
        n_k="Σ_i v_{k,i}",
        beta_sum="Σ_i λ_i",
    ),
    # Only the letters of the model. The counts keep their usual symbols.
    "blei": Notation(beta="η", phi="β", i="d,n"),
}
