"""The frames in which a step is revealed, and the colors of its topics.

Step mode, the Beamer deck and the web page animate a step with the same frames. With R displayed
topics:

    frame        attribute            what appears
    0                                 the state, with the current token marked
    1            removal_frame        the token is removed from the counts
    2 to R + 1   get_row_frame(k)     one topic's weight; the tokens it counts are highlighted
    R + 2        other_topics_frame   the total weight of the other topics, if there are any
    next         sum_frame            the sum of the weights, and all probabilities
    last         draw_frame           the draw, and the token in its new topic

For example, a step with 3 topics has its rows in frames 2 to 4, the sum in frame 5 and the draw
in frame 6. The other formats show a step all at once, and then every frame index is 0.
"""

from collections.abc import Sequence
from functools import lru_cache

from lda_trace.model.excerpt import MAX_DISPLAYED_TOPICS
from lda_trace.model.step import StepDetails
from lda_trace.report.inline import (
    CountedTokens,
    Factor,
    FormulaCount,
    FrameVariants,
    Highlight,
    Inline,
    Reveal,
    TopicText,
)

_REMOVAL_FRAME = 1
_FIRST_ROW_FRAME = 2
_NO_FRAMES = range(0)
_COLOR_COUNT = MAX_DISPLAYED_TOPICS  # so that all displayed topics can have different colors


class StepAnimation:
    """Assigns frames and colors to the parts of one section, and builds its animated elements.

    If the section is not animated, the methods return static elements, so that most callers need
    not distinguish the two cases.

    Attributes:
        topics: The displayed topics, as indexes from 0. Each has its own row and color.
        step: The step, or None if no token moves, as in a worksheet or the final state.
        is_animated: Whether the step is revealed frame by frame.
        color_by_topic: The color index of each displayed topic.
        removal_frame, other_topics_frame, sum_frame, draw_frame: See the module's frame table.
    """

    def __init__(
        self,
        topics: Sequence[int],
        step: StepDetails | None = None,
        *,
        is_animated: bool = False,
        has_document_denominator: bool = True,
    ) -> None:
        """Compute the frames. Without a document denominator, n_d is never highlighted."""
        self.topics = topics
        self.step = step
        self.is_animated = is_animated
        self.color_by_topic = _assign_colors(tuple(topics))
        self.removal_frame = self.other_topics_frame = self.sum_frame = self.draw_frame = 0
        # The frame of each topic's row, as a range of length 1, which `Highlight` takes.
        self._row_frames: dict[int | None, range] = {}
        self._n_d_frames = _NO_FRAMES
        if step is None or not is_animated:
            return

        self.removal_frame = _REMOVAL_FRAME
        for frame_index, k in enumerate(topics, _FIRST_ROW_FRAME):
            self._row_frames[k] = range(frame_index, frame_index + 1)
        frame_after_rows = _FIRST_ROW_FRAME + len(topics)
        if has_document_denominator:
            self._n_d_frames = range(_FIRST_ROW_FRAME, frame_after_rows)
        has_other_topics = len(topics) < len(step.weights)
        self.other_topics_frame = frame_after_rows
        self.sum_frame = frame_after_rows + 1 if has_other_topics else frame_after_rows
        self.draw_frame = self.sum_frame + 1

    def get_row_frame(self, k: int) -> int:
        """Return the frame in which the row of topic `k` appears."""
        return self._row_frames[k].start if k in self._row_frames else 0

    def apply_topic_color(self, text: Inline, k: int) -> TopicText:
        """Return `text` in the color of topic `k`, or with no color if `k` is not displayed."""
        return TopicText(text, self.color_by_topic.get(k))

    # Content that appears or changes

    def reveal_at_frame(self, frame_index: int, content: Inline) -> Inline:
        """Return `content`, hidden until frame `frame_index`."""
        return Reveal(frame_index, content) if frame_index > 0 else content

    def reveal_if_drawn(self, content: Inline, k: int) -> Inline:
        """Return `content`, which appears at the draw if `k` is the new topic, or else never.

        Every topic reserves the space. A gap in only one topic would disclose the draw early.
        """
        is_new_topic = self.step is not None and k == self.step.new_topic
        return Reveal(self.draw_frame if is_new_topic else None, content)

    def make_variants(self, before: Inline, during: Inline, after: Inline) -> Inline:
        """Return content that changes at the removal of the token, and again at the draw."""
        return FrameVariants(before, during, after, self.draw_frame)

    def format_changing_count(self, count: int, k: int, highlight: Highlight) -> Inline:
        """Return a count of topic `k` that includes the current token while it is in that topic.

        In the old topic, "30" becomes "30→29" at the removal. In the new topic of an animated
        step, "4" becomes "4→5" at the draw.

        Args:
            count: The value before the step.
            k: The topic.
            highlight: The frames in which a formula uses the count.
        """
        step = self.step
        if step is None:
            return str(count)

        if k != step.old_topic:
            if not self.is_animated:
                return str(count)
            increment = self.apply_topic_color(f"→{count + 1}", k)
            return CountedTokens(str(count), highlight, count), self.reveal_if_drawn(increment, k)

        decremented: Inline = self.apply_topic_color(str(count - 1), k)
        if not self.is_animated:
            return f"{count}→", decremented
        decremented = CountedTokens(decremented, highlight, count - 1)
        after_removal = f"{count}→", decremented
        after_draw: Inline = after_removal
        if k == step.new_topic:
            after_draw = decremented, self.apply_topic_color(f"→{count}", k)
        return self.make_variants(str(count), after_removal, after_draw)

    # Highlights

    def make_document_highlight(self, k: int | None) -> Highlight:
        """Return the highlight for tokens of the current document that are in topic `k`.

        They are part of n_dk in the row of `k`, and of n_d in every row. `k` is None for the
        topics that are not displayed.
        """
        return Highlight(Factor.DOCUMENT, self._row_frames.get(k, _NO_FRAMES), self._n_d_frames)

    def make_word_highlight(self, k: int | None, *, in_n_kw: bool, in_n_k: bool) -> Highlight:
        """Return the highlight for an element that is part of n_kw, n_k or both, of topic `k`.

        `k` is None for the topics that are not displayed.
        """
        row_frames = self._row_frames.get(k, _NO_FRAMES)
        numerator_frames = row_frames if in_n_kw else _NO_FRAMES
        denominator_frames = row_frames if in_n_k else _NO_FRAMES
        return Highlight(Factor.WORD, numerator_frames, denominator_frames)

    def format_formula_counts(
        self, k: int, n_dk: int, n_d: int, n_kw: int, n_k: int
    ) -> Sequence[Inline]:
        """Return the four counts of the formula of topic `k`, each highlighted in its frame."""
        texts = str(n_dk), str(n_d), str(n_kw), str(n_k)
        if not self.is_animated:
            return texts
        highlights = _make_formula_highlights(self._row_frames[k])
        return list(map(FormulaCount, texts, highlights, strict=True))


def apply_default_topic_color(text: Inline, k: int) -> TopicText:
    """Return `text` in the default color of topic `k`, which other topics may share."""
    return TopicText(text, k % _COLOR_COUNT)


@lru_cache(maxsize=64)
def _assign_colors(topics: tuple[int, ...]) -> dict[int, int]:
    """Return a different color index for each of `topics`, as far as the palette allows.

    A topic has its default color unless an earlier topic has it; then it has the first unused
    color. With 8 colors, the topics (0, 1, 8) have the colors 0, 1 and 2.
    """
    color_by_topic: dict[int, int] = {}
    conflicting_topics = []
    for k in topics:
        default_color = k % _COLOR_COUNT
        if default_color in color_by_topic.values():
            conflicting_topics.append(k)
        else:
            color_by_topic[k] = default_color
    unused_colors = sorted(set(range(_COLOR_COUNT)) - set(color_by_topic.values()))
    color_by_topic.update(zip(conflicting_topics, unused_colors, strict=False))
    return color_by_topic


@lru_cache(maxsize=64)
def _make_formula_highlights(row_frames: range) -> list[Highlight]:
    """Return the highlights of n_dk, n_d, n_kw and n_k, for the row shown in `row_frames`."""
    return [
        Highlight(Factor.DOCUMENT, numerator_frames=row_frames, denominator_frames=_NO_FRAMES),
        Highlight(Factor.DOCUMENT, numerator_frames=_NO_FRAMES, denominator_frames=row_frames),
        Highlight(Factor.WORD, numerator_frames=row_frames, denominator_frames=_NO_FRAMES),
        Highlight(Factor.WORD, numerator_frames=_NO_FRAMES, denominator_frames=row_frames),
    ]
