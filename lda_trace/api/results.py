"""The base classes of the API's results, and the records that a trace or an explanation yields.

The attributes of a record are the keys of its JSON form. Every result displays its report in a
notebook.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Self

from lda_trace.model.problem import Problem
from lda_trace.model.state import ChainState
from lda_trace.model.step import StepDetails
from lda_trace.render.formats import OutputFormat, choose_format, render_report
from lda_trace.report.page import Report, Section
from lda_trace.text_utils import escape_control_characters
lazy from lda_trace.render.html.document import render_html_fragment
lazy from lda_trace.render.markdown import render_markdown
lazy from lda_trace.render.terminal.screen import Screen


class Displayable:
    """The base class of every object that a notebook displays as a report.

    The report is built on demand, by the function given to `attach_report`. That function is not a
    dataclass field, so it takes no part in equality, `repr` or `asdict`.
    """

    _build_report: Callable[[], Report]

    def attach_report(self, build_report: Callable[[], Report]) -> Self:
        """Set the function that builds this object's report, and return the object."""
        object.__setattr__(self, "_build_report", build_report)  # subclasses may be frozen
        return self

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        """Return the report by MIME type, for IPython. With no report, IPython uses `repr`."""
        if not hasattr(self, "_build_report"):
            return {}
        report = self._build_report().remove_hints()
        report = report._replace(sections=list(report.sections))  # it is rendered twice
        markdown = "".join(render_markdown(report))
        return {
            "text/html": render_html_fragment(report),  # for Jupyter
            "text/markdown": markdown,  # for converters that cannot use HTML
            "text/plain": markdown,  # the default is `repr`, which has a worksheet's answers
        }


class Result(Displayable):
    """The base class of what `trace`, `why`, `check` and `posterior` return."""

    def render(self, format: str = "terminal") -> str:
        """Return the result as text.

        Args:
            format: A value of the command's --format, such as "terminal" (80 columns, with no
                colour), "markdown", "html" or "json".

        Raises:
            InputError: `format` is unknown, or cannot hold this result.
        """
        return "".join(self.render_chunks(format))

    def render_chunks(self, format: str, screen: Screen | None = None) -> Iterable[str]:
        """Return the text of `render` in chunks. `screen` is the terminal to lay it out for."""
        output_format = choose_format(format)
        if output_format == OutputFormat.JSON:
            return self._encode_json_lines()
        return render_report(self._build_report(), output_format, screen)

    def _encode_json_lines(self) -> Iterable[str]:
        """Return the result as JSON Lines, in chunks."""
        raise NotImplementedError


def make_report_builder(problem: Problem, sections: Iterable[Section]) -> Callable[[], Report]:
    """Return a picklable argument for `attach_report`: `sections` under the problem's title."""
    return partial(Report, escape_control_characters(problem.title), list(sections))


@dataclass(frozen=True)
class Step(Displayable):
    """One step of the sampler, in which one token's topic is resampled.

    Topics are numbered from the problem's `count_from`. Each tuple has one entry for each topic.

    Attributes:
        step: The number of the step in the whole chain, from 1.
        sweep: The number of its sweep, from 1.
        token: The token's label, such as "A" or "3:17".
        doc: The index of the token's document, from 0.
        position: The index of the token in that document, from 0.
        word: The token's word.
        old_topic: The token's topic before the step, or None if it had none yet.
        doc_topic: n_dk, the document's tokens in each topic, without this token.
        word_topic: n_kw, the word's tokens in each topic, without this token.
        topic_total: n_k, all the tokens in each topic, without this token.
        weights: The unnormalized conditional distribution of the token's topic.
        probabilities: `weights` divided by their sum.
        u: The uniform random number that selected `new_topic`, or None if none was used.
        chosen: Whether the user or a `topics` list gave `new_topic`, so that it was not drawn.
        new_topic: The token's topic after the step.
    """

    # A slot keeps the report out of `vars(step)`, which is then exactly the JSON record.
    __slots__ = ("_build_report",)

    step: int
    sweep: int
    token: str
    doc: int
    position: int
    word: str
    old_topic: int | None
    doc_topic: tuple[int, ...]
    word_topic: tuple[int, ...]
    topic_total: tuple[int, ...]
    weights: tuple[float, ...]
    probabilities: tuple[float, ...]
    u: float | None
    chosen: bool
    new_topic: int

    @classmethod
    def from_details(cls, problem: Problem, details: StepDetails) -> Self:
        """Return the record of a step that a `Chain` of `problem` took."""
        return cls(**get_step_fields(problem, details))

    def __getstate__(self) -> dict[str, Any]:
        """Leave the report out of pickles and copies, because it refers to the whole corpus."""
        return vars(self)


@dataclass(frozen=True)
class Token:
    """One token that `why` explains. It has the attributes of `Step` that need no draw.

    `old_topic` is the topic that the token currently has.
    """

    token: str
    doc: int
    position: int
    word: str
    old_topic: int | None
    doc_topic: tuple[int, ...]
    word_topic: tuple[int, ...]
    topic_total: tuple[int, ...]
    weights: tuple[float, ...]
    probabilities: tuple[float, ...]

    @classmethod
    def from_details(cls, problem: Problem, details: StepDetails) -> Self:
        """Return the record of the token in `details`, a result of `preview_step`."""
        return cls(**_get_token_fields(problem, details))


def get_step_fields(problem: Problem, details: StepDetails) -> dict[str, Any]:
    """Return the fields of a `Step` by name.

    JSON output encodes these directly, which is faster than constructing a frozen `Step` first.
    """
    return {
        "step": details.step_index + 1,
        "sweep": problem.get_sweep_number(details.step_index),
        **_get_token_fields(problem, details),
        "u": None if details.u is None else float(details.u),
        "chosen": details.is_chosen,
        "new_topic": problem.labels.topic_numbers[details.new_topic],
    }


def _get_token_fields(problem: Problem, details: StepDetails) -> dict[str, Any]:
    """Return the fields that `Step` and `Token` share, by name."""
    labels = problem.labels
    doc, position = problem.corpus.locate_token(details.token)
    old_topic = details.old_topic
    return {
        "token": labels.format_token(details.token),
        "doc": doc,
        "position": position,
        "word": problem.corpus.get_word(details.token),
        "old_topic": None if old_topic is None else labels.topic_numbers[old_topic],
        "doc_topic": tuple(details.counts.n_dk),
        "word_topic": tuple(details.counts.n_kw),
        "topic_total": tuple(details.counts.n_k),
        "weights": tuple(details.weights),
        "probabilities": tuple(details.probabilities),
    }


class End:
    """The state at the end of a run, as in the JSON `end` record.

    The tables can be large, so each one is computed when it is first read.

    Attributes:
        log_joint: log p(w, z), or None unless every token is listed and has a topic.
    """

    def __init__(self, state: ChainState) -> None:
        self._state = state
        self.log_joint = state.compute_log_joint()

    @cached_property
    def assignments(self) -> list[list[int | None]]:
        """For each document, its tokens' topics, numbered from `count_from`. None is no topic."""
        return list(self._state.problem.labels.iter_assignment_rows(self._state.z))

    @cached_property
    def theta(self) -> list[list[float]]:
        """θ, the estimated topic proportions, with shape (documents, topics)."""
        return list(self._state.iter_theta_rows())

    @cached_property
    def phi(self) -> list[list[float]]:
        """φ, the estimated word probabilities, with shape (topics, vocabulary)."""
        return list(self._state.iter_phi_rows())

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, End)
            and self.log_joint == other.log_joint
            and self.assignments == other.assignments
            and self.theta == other.theta
            and self.phi == other.phi
        )

    def __repr__(self) -> str:
        return f"<End: log_joint = {self.log_joint}, with assignments, theta and phi>"
