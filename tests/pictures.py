"""Generates the images of the manual.

A PNG is stale when the TeX or HTML source that it was made from has changed. The hashes of those
sources are stored beside the images, so a test detects that without rendering anything.
"""

import hashlib
import io
import json
import subprocess
import tempfile
from pathlib import Path

from rich.color import ColorSystem
from rich.console import Console
from rich.terminal_theme import TerminalTheme
from rich.text import Text

from lda_trace import trace
from lda_trace.render.terminal.screen import Screen
from tests.support import FIXTURES, ROOT, SLIDES, launch_chromium, render_on_screen

IMAGE_DIRECTORY = ROOT / "docs" / "images"
STEP_SVG_PATH = IMAGE_DIRECTORY / "step.svg"
SOURCE_HASHES_PATH = IMAGE_DIRECTORY / "sources.json"

# rich's SVG template, without the window frame and the web fonts.
SVG_TEMPLATE = """<svg viewBox="0 0 {terminal_width} {terminal_height}" xmlns="http://www.w3.org/2000/svg">
<style>
.{unique_id}-matrix {{ font: {char_height}px "DejaVu Sans Mono", Menlo, Consolas, monospace; }}
{styles}
</style>
<defs>{lines}</defs>
<rect width="100%" height="100%" rx="8" fill="#14161a"/>
<g transform="translate(12 10) scale(0.975)">{backgrounds}
<g class="{unique_id}-matrix">{matrix}</g></g>
</svg>
"""


def render_step_svg():
    """Return the first step of the slides' problem, in a dark 80-column terminal, as SVG."""
    chunks = render_on_screen(trace(SLIDES), Screen(80, ColorSystem.TRUECOLOR))
    first_step = chunks[2]  # after the title and the header section
    console = Console(record=True, width=80, file=io.StringIO())
    console.print(Text.from_ansi(first_step.strip("\n")), soft_wrap=True)
    theme = TerminalTheme(
        background=(20, 22, 26), foreground=(235, 235, 235), normal=[(0, 0, 0)] * 8
    )
    return console.export_svg(theme=theme, code_format=SVG_TEMPLATE, unique_id="step")


def render_image_sources():
    """Return the TeX or HTML source of each PNG, by the stem of its file name."""
    river = FIXTURES / "river.yaml"
    return {
        "deck": trace(SLIDES, token="A").render("beamer"),
        "worksheet": trace(river, token="A-B", worksheet=True).render("latex"),
        "player": trace(SLIDES, draw="sample").render("html"),
        "notebook": trace(river)[0]._repr_mimebundle_()["text/html"],
    }


def compute_source_hashes():
    """Return the SHA-256 of the source of each PNG, by the stem of its file name."""
    return {
        stem: hashlib.sha256(source.encode()).hexdigest()
        for stem, source in render_image_sources().items()
    }


def regenerate_images():
    """Overwrite every image and the stored hashes. This needs pdflatex, pdftoppm and Chromium."""
    STEP_SVG_PATH.write_text(render_step_svg(), "utf-8")
    sources = render_image_sources()
    write_tex_png("deck", sources["deck"], page_number=7)
    write_tex_png(
        "worksheet", sources["worksheet"], page_number=3, crop="-x 50 -y 90 -W 900 -H 980"
    )
    with launch_chromium() as browser:
        page = browser.new_page(viewport={"width": 900, "height": 560})
        page.set_content(sources["player"])
        page.keyboard.press("n")
        page.hover(".shown button.wb3")  # n_k of topic 2, to show the tokens that it counts
        page.screenshot(path=IMAGE_DIRECTORY / "player.png")

        page = browser.new_page(viewport={"width": 760, "height": 300})
        page.set_content(f"<body style='font: 14px sans-serif'>{sources['notebook']}")
        page.screenshot(path=IMAGE_DIRECTORY / "notebook.png", full_page=True)
    SOURCE_HASHES_PATH.write_text(json.dumps(compute_source_hashes(), indent=2) + "\n")


def write_tex_png(stem, tex_source, page_number, crop=""):
    """Compile `tex_source`, and save one page as `stem`.png. `crop` has options for pdftoppm."""
    png_options = f"-png -r 120 -singlefile -f {page_number} {crop}".split()
    with tempfile.TemporaryDirectory() as build_directory:
        Path(build_directory, "source.tex").write_text(tex_source, "utf-8")
        for command in (
            ["pdflatex", "-interaction=batchmode", "source.tex"],
            ["pdftoppm", *png_options, "source.pdf", IMAGE_DIRECTORY / stem],
        ):
            subprocess.run(command, cwd=build_directory, check=True)
