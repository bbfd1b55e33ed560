"""The palette of topic colors."""

from rich.color import Color

from lda_trace.render.graphics import PALETTE
from tests.support import compute_contrast_ratio

WHITE = (255, 255, 255)
BLACK = (0, 0, 0)
ANSI_TEXT_COLORS = {0, 7, 15}  # black, white and bright white


def test_palette_has_enough_contrast_on_white_and_black():
    for color in PALETTE:
        rgb = bytes.fromhex(color.rgb)
        assert compute_contrast_ratio(rgb, WHITE) >= 4.5
        assert compute_contrast_ratio(rgb, BLACK) >= 4.5
        ansi_rgb = Color.from_ansi(color.ansi_256).get_truecolor()
        assert compute_contrast_ratio(ansi_rgb, WHITE) >= 4.5
        assert compute_contrast_ratio(ansi_rgb, BLACK) >= 4.45


def test_palette_colors_differ_from_each_other_and_from_plain_text():
    for colors_at_one_depth in zip(*PALETTE, strict=True):
        assert len(set(colors_at_one_depth)) == len(PALETTE)
    assert not {color.ansi_16 for color in PALETTE} & ANSI_TEXT_COLORS
