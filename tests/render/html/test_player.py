"""The HTML player, in Chromium."""

import os
import re
import shutil
import subprocess

import pytest

from lda_trace import Problem, trace, why
from tests.support import (
    FIXTURES,
    SLIDES,
    compute_contrast_ratio,
    make_large_problem,
    require_programs,
)

pytestmark = require_programs("chromium")

RIVER = FIXTURES / "river.yaml"
COUNTS = FIXTURES / "counts.yaml"
FORTY_TOKENS = Problem(["international café sugar bank Zinsrisiko loan rate boat"] * 5, 3)


def make_page_options(width, height, **options):
    return {"viewport": {"width": width, "height": height}, **options}


PORTRAIT_PHONE = make_page_options(360, 640, is_mobile=True, has_touch=True)
LANDSCAPE_PHONE = make_page_options(640, 360, is_mobile=True, has_touch=True)


def get_visible_text(page):
    return page.inner_text("main")


def press_keys(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def get_font_size(page):
    return page.evaluate("parseFloat(getComputedStyle(document.querySelector('.shown')).fontSize)")


def locate_highlighted_tokens(page):
    return page.locator(".state .lit:visible")


def is_unobscured(element):
    """Return whether the center of `element` is in the viewport, with nothing covering it."""
    return element.evaluate(
        """element => {
            const { x, y, width, height } = element.getBoundingClientRect();
            return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
        }"""
    )


# Navigation


def test_keys_buttons_and_slider_change_the_frame(open_page):
    page = open_page(trace(SLIDES))
    assert "not Gibbs sampling" in get_visible_text(page)
    text_by_frame = "Token A", "Take A", "0.042", "0.037", "0.083", "0.257", "New assignment"
    keys = ["ArrowRight", "PageDown", " ", "Enter", "ArrowDown", "PageDown", "PageDown"]
    for frame_index, key in enumerate(keys):
        press_keys(page, key)
        visible_text = get_visible_text(page)
        for first_frame, text in enumerate(text_by_frame):
            assert (text in visible_text) == (first_frame <= frame_index)
        assert re.search(r"zA=\s*(.)", visible_text)[1] == "1?????3"[frame_index]
    page.click("#forward")
    assert "Token B" in get_visible_text(page)
    press_keys(page, "PageUp")
    assert "New assignment for (0, 0): 3" in get_visible_text(page)
    page.click("#next")
    assert "New assignment for (0, 1): 3" in get_visible_text(page)
    page.wait_for_url("**#step-2")
    page.fill("#slider", "71")
    assert "Token K" in get_visible_text(page)


def test_space_advances_after_a_click_on_back(open_page):
    page = open_page(trace(SLIDES), "#step-1.2")
    page.click("#back")
    press_keys(page, " ")
    assert "0.037" in get_visible_text(page)


def test_single_section_has_no_navigation_buttons(open_page):
    for tokens, buttons in ("A", ["◐"]), ("A-B", ["«", "Back", "Next", "»", "◐"]):
        page = open_page(why(SLIDES, token=tokens))
        assert page.locator("nav button:visible").all_inner_texts() == buttons


def test_url_suffix_selects_the_revealed_rows(open_page):
    page = open_page(trace(SLIDES), "#step-5.1")
    assert (
        "Token E" in get_visible_text(page)
        and "0.114" in get_visible_text(page)
        and "0.029" not in get_visible_text(page)
    )


@pytest.mark.parametrize(
    ("fragment", "expected_fragment"),
    [
        ("step-16.4", "step-16"),
        ("step-16.2.", "step-16.2"),
        ("step-14", "step-16"),
        ("step-2.0", "step-2.0"),
        ("page-99", "page-5"),
    ],
)
def test_invalid_url_fragment_opens_the_nearest_frame(open_page, fragment, expected_fragment):
    open_page(trace(RIVER, sweeps=2, token="B"), f"#{fragment}").wait_for_url(
        f"**#{expected_fragment}"
    )


def test_page_down_scrolls_a_tall_section_before_advancing(open_page):
    page = open_page(
        trace(make_large_problem(60), show="none"), "#page-3", **make_page_options(1280, 720)
    )
    press_keys(page, "PageUp")
    assert "Final state" in get_visible_text(page)
    press_keys(page, *["PageDown"] * 5)
    assert is_unobscured(page.get_by_text("Topic 60").last)
    press_keys(page, "PageUp")
    assert "Top words" in get_visible_text(page)


# Fitting the window


@pytest.mark.parametrize("size", [(1280, 720), (1920, 1080)])
@pytest.mark.parametrize(
    "steps",
    [
        trace(RIVER),
        trace(SLIDES, view="tables"),
        trace(COUNTS),
        trace(FORTY_TOKENS),
        trace(make_large_problem()),
    ],
    ids=["river", "tables", "counts", "forty", "wide"],
)
def test_step_neither_scrolls_nor_shifts(open_page, steps, size):
    page = open_page(steps, "#step-2.0", **make_page_options(*size))
    get_rectangles = """[...document.querySelectorAll(".shown *")]
        .map(element => element.getBoundingClientRect().toJSON())"""
    initial_rectangles = page.evaluate(get_rectangles)
    while "New assignment" not in get_visible_text(page):
        press_keys(page, "PageDown")
        assert page.evaluate(get_rectangles) == initial_rectangles
        assert page.evaluate("document.documentElement.scrollHeight") <= size[1]


FONT_SIZE_CASES = pytest.mark.parametrize(
    ("steps", "options", "min_font_size"),
    [
        (trace(SLIDES), make_page_options(1920, 1080), 36),
        (trace(FORTY_TOKENS), make_page_options(1366, 650), 16),
        (trace(SLIDES), LANDSCAPE_PHONE, 14),
    ],
    ids=["projector", "laptop", "phone"],
)


@pytest.fixture(scope="module")
def dejavu_browser(browser, tmp_path_factory):
    """Yield a Chromium whose only font is DejaVu Sans, a wide font that minimal systems have."""
    font_list = subprocess.check_output(["fc-list", "DejaVu Sans:width=100", "-f", "%{file}\n"])
    if not font_list:
        pytest.skip("needs the font DejaVu Sans")
    directory = tmp_path_factory.mktemp("fonts")
    for index, font_path in enumerate(font_list.decode().splitlines()):
        (directory / f"{index}.ttf").symlink_to(font_path)
    config_path = directory / "fonts.conf"
    config_path.write_text(
        f"<fontconfig><dir>{directory}</dir><cachedir>{directory}/cache</cachedir></fontconfig>"
    )
    environment = os.environ | {"FONTCONFIG_FILE": str(config_path)}
    executable_path = shutil.which("chromium")
    with browser.browser_type.launch(executable_path=executable_path, env=environment) as launched:
        yield launched


@FONT_SIZE_CASES
def test_font_size_meets_the_minimum(open_page, steps, options, min_font_size):
    assert get_font_size(open_page(steps, "#step-1", **options)) >= min_font_size


@require_programs("fc-list")
@FONT_SIZE_CASES
def test_font_size_meets_the_minimum_with_only_dejavu(
    dejavu_browser, tmp_path, steps, options, min_font_size
):
    steps.export(tmp_path / "trace.html")
    page = dejavu_browser.new_page(**options)
    page.goto(f"{(tmp_path / 'trace.html').as_uri()}#step-1")
    assert get_font_size(page) >= min_font_size


def test_zoom_enlarges_the_text(open_page):
    page = open_page(trace(SLIDES), "#step-1", **make_page_options(1920, 1080))
    initial_font_size = get_font_size(page)
    zoomed = {"width": 960, "height": 540, "deviceScaleFactor": 2}
    session = page.context.new_cdp_session(page)
    session.send("Emulation.setDeviceMetricsOverride", zoomed | {"mobile": False})
    page.wait_for_selector(".scrolls")
    assert 2 * get_font_size(page) > 1.8 * initial_font_size


def test_phone_needs_no_horizontal_scrolling(open_page):
    problem = Problem(["Donaudampfschifffahrtsgesellschaftskapitän tea rain"] * 2, 3)
    page = open_page(trace(problem, token="A"), "#step-1", **PORTRAIT_PHONE)
    for _ in range(3):
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        for table in page.locator(".shown table").all():
            assert table.evaluate("table => table.scrollWidth <= table.clientWidth")
        page.tap("#next")


def test_bar_label_is_hidden_if_it_does_not_fit(open_page):
    page = open_page(trace(make_large_problem(), doc=1), "#step-1", **PORTRAIT_PHONE)
    segment = page.locator(".shown .strip b[title]:not([title=''])").first
    segment.evaluate("segment => { segment.title = '13'; segment.style.width = '0.8em' }")
    assert segment.evaluate(
        "segment => segment.scrollHeight > segment.clientHeight"
    )  # the label wrapped


# Highlights


def test_revealed_row_highlights_its_tokens(open_page):
    page = open_page(trace(SLIDES), "#step-1.3")
    assert locate_highlighted_tokens(page).all_inner_texts() == ["cat", "dog"]
    underlined = page.locator(".state .under").all_inner_texts()
    assert underlined == ["cat", "cat", "pig", "dog", "iron", "cat"]


def test_focused_count_highlights_its_tokens(open_page):
    page = open_page(trace(SLIDES, draw="sample"))
    for _ in range(11):
        press_keys(page, "n")
        for count in page.locator(".shown button").all():
            count.focus()
            assert locate_highlighted_tokens(page).count() == int(count.inner_text())


def test_clicked_count_stays_highlighted_after_the_pointer_leaves(open_page):
    page = open_page(trace(SLIDES), "#step-1")
    page.get_by_label("This 4 counts the other tokens in topic 2.").click()
    page.hover(".shown h2")
    assert locate_highlighted_tokens(page).all_inner_texts() == ["pig", "hamburger", "iron", "cat"]
    page.get_by_label("This 1 counts the other tokens of Doc 1 in topic 3.").hover()
    assert (
        locate_highlighted_tokens(page).all_inner_texts() == ["cat"]
        and page.locator(".work .lit").count() == 1
    )


def test_count_is_reachable_by_keyboard(open_page):
    page = open_page(trace(COUNTS), "#step-1")
    press_keys(page, "Tab", "Tab", "Tab", "Enter")
    assert locate_highlighted_tokens(page).all_inner_texts() == [
        "29"
    ] and "Token A" in get_visible_text(page)


def test_description_explains_missing_highlights(open_page):
    def get_description(page):
        return re.sub("[\u2068\u2069]", "", page.inner_text("#meaning"))

    page = open_page(trace(SLIDES), "#step-1")
    page.hover(".shown .t0 .wa2")
    assert (
        get_description(page)
        == "This 0 counts the other tokens of “dog” in topic 1. So there is nothing to light up."
    )
    page = open_page(trace(make_large_problem(), token="1:1"), "#step-1")
    page.hover(".shown button.db2")
    assert (
        get_description(page)
        == "This 29 counts the other tokens of Doc 1. This excerpt shows 6 of them."
    )


@pytest.mark.parametrize("phone", [PORTRAIT_PHONE, LANDSCAPE_PHONE], ids=["portrait", "landscape"])
def test_highlights_are_visible_and_survive_touch_scrolling(open_page, phone):
    page = open_page(trace(RIVER), "#step-1.0", **phone)
    for _ in range(5):
        page.tap("#forward")
    for count_selector, token_count in (".db3", 3), (".wb3", 8):
        page.tap(f".shown button{count_selector}")
        touch_point = {"x": phone["viewport"]["width"] - 30, "y": phone["viewport"]["height"] - 110}
        swipe = touch_point | {"yDistance": -60, "gestureSourceType": "touch"}
        page.context.new_cdp_session(page).send("Input.synthesizeScrollGesture", swipe)
        assert locate_highlighted_tokens(page).count() == token_count
        assert all(map(is_unobscured, locate_highlighted_tokens(page).all()))
    assert page.evaluate("scrollY") > 0
    page.tap("#next")
    assert page.evaluate("scrollY") == 0


def test_phone_shows_every_highlight_of_a_tall_state(open_page):
    page = open_page(trace(FORTY_TOKENS, view="tables"), "#step-1.out", **PORTRAIT_PHONE)
    for _ in range(3):
        page.tap("#forward")
        highlighted_elements = page.locator(".state :is(.lit, .under, mark):visible").all()
        assert len(highlighted_elements) > 10 and all(map(is_unobscured, highlighted_elements))


# Screen readers and themes


def test_live_region_announces_each_frame(open_page):
    page = open_page(trace(SLIDES))
    announcements = []
    for _ in range(7):
        press_keys(page, "ArrowRight")
        announcements.append(page.locator("[aria-live]").text_content())
    expected_patterns = [
        "Sampling Token A .*dog z A =1 ",
        "^Take A out of topic 1",
        r"\(1 \+ 1.000\) over \(3 \+ 3.000\) × \(0 \+ 1.000\) over \(3 \+ 5.000\) .* 0.042 *$",
        "0.037 *$",
        "0.083 *$",
        r"^The weights sum to 0.162\..* = 1\) is 0.257.* = 3\) is 0.514",
        r"^Topic 3 is the heaviest. New assignment for \(0, 0\): 3",
    ]
    for text, pattern in zip(announcements, expected_patterns, strict=True):
        assert re.search(pattern, text)
    assert 'img "over"' in page.locator(".shown .f").first.aria_snapshot()


def test_theme_survives_a_reload(open_page):
    page = open_page(trace(SLIDES), color_scheme="dark")
    get_text_color = "getComputedStyle(document.body).color"
    assert page.evaluate(get_text_color) == "rgb(255, 255, 255)"
    page.click("#theme")
    page.reload()
    assert page.evaluate(get_text_color) == "rgb(0, 0, 0)"


@pytest.mark.parametrize(
    ("theme", "panel_background"), [("light", (247,) * 3), ("dark", (26,) * 3)]
)
def test_topic_colors_have_enough_contrast(open_page, theme, panel_background):
    page = open_page(trace(Problem(["a b c"], 8)), "#step-1", color_scheme=theme)
    css_colors = page.locator(".shown .topics dt").evaluate_all(
        "elements => elements.map(element => getComputedStyle(element).color)"
    )
    colors = [
        [255 * float(channel) for channel in re.findall(r"[\d.]+", css_color)]
        for css_color in css_colors
    ]
    assert len(set(css_colors)) == 8
    assert min(compute_contrast_ratio(color, panel_background) for color in colors) >= 4.5


def test_bars_are_visible_with_forced_colors(open_page):
    page = open_page(trace(SLIDES, draw="sample"), "#step-1", forced_colors="active")
    for bar in ".work td > [style]", ".strip b":
        background = page.locator(f".shown {bar}").first.evaluate(
            "element => getComputedStyle(element).backgroundColor"
        )
        assert background == "rgb(41, 120, 200)"
