"""Runs the manual's code blocks, and regenerates its output and images: `python -m tests.manual`.

The blocks of one page run in order, in one temporary directory:

- `sh` and `python` blocks must succeed.
- A `console` block is rewritten with the current output of its `$` commands.
- A block after `<!-- file: NAME -->` is not run, but saved as the file NAME.
- A `console` block after `<!-- lines: FIRST … LAST -->` shows only the output from the line that
  contains FIRST to the line that contains LAST.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from lda_trace import trace
from tests.pictures import regenerate_images
from tests.support import FIXTURES, ROOT, SLIDES

PAGE_PATHS = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXPORTED_PAGE_PATH = ROOT / "docs" / "slides-trace.md"  # The whole page is a Markdown export.
CODE_BLOCK_PATTERN = re.compile(
    r"(?P<directive><!-- (?:file: (?P<file_name>\S+)|lines: (?P<line_range>[^\n]+)) -->\n)?"
    r"```(?P<language>\w+)\n(?P<code>.*?)```",
    re.DOTALL,
)


def regenerate_page(page_path, working_directory):
    """Run the code blocks of a page, and return the page's text with their current output."""
    if page_path == EXPORTED_PAGE_PATH:
        return trace(SLIDES).render("markdown")
    shutil.copytree(FIXTURES, working_directory / "fixtures")
    return CODE_BLOCK_PATTERN.sub(
        lambda block: run_code_block(block, working_directory), page_path.read_text("utf-8")
    )


def run_code_block(block, working_directory):
    """Run `block`, a match of `CODE_BLOCK_PATTERN`, and return the text that replaces it."""
    language, code = block["language"], block["code"]
    if block["file_name"]:
        (working_directory / block["file_name"]).write_text(code, "utf-8")
    elif language == "python":
        run_command([sys.executable, "-c", code], working_directory)
    elif language == "sh" and "venv" not in code:  # .ci/run runs the installation commands.
        run_command(["bash", "-euo", "pipefail", "-c", code], working_directory)
    elif language == "console":
        transcript = record_transcript(code, block["line_range"], working_directory)
        return f"{block['directive'] or ''}```console\n{transcript}```"
    return block[0]


def record_transcript(old_transcript, line_range, working_directory):
    """Run the `$` commands of `old_transcript`, and return each with its current output."""
    transcript = ""
    for command in re.findall(r"^\$ (.*)", old_transcript, re.MULTILINE):
        # `check` exits with status 1 when it finds a mistake.
        output = run_command(["bash", "-c", command], working_directory, allowed_statuses=(0, 1))
        if line_range:
            output = extract_line_range(output, line_range)
        transcript += f"$ {command}\n{output}"
    return transcript


def extract_line_range(output, line_range):
    """Return the lines of `output` that `line_range`, "FIRST … LAST", selects, between two "⋮"."""
    first_text, last_text = map(re.escape, line_range.split(" … "))
    match = re.search(rf"^.*{first_text}(?s:.*?){last_text}.*\n", output, re.MULTILINE)
    return f"⋮\n{match[0]}⋮\n"


def run_command(command, working_directory, allowed_statuses=(0,)):
    """Run `command` in a minimal environment, assert that it succeeds, and return its stdout."""
    environment = {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "HOME": str(Path.home()),
        "LANG": "C.UTF-8",
        "PYTHONPATH": str(ROOT),  # Use this checkout, even if another one is installed.
    }
    process = subprocess.run(
        command,
        cwd=working_directory,
        env=environment,
        input="",
        capture_output=True,
        encoding="utf-8",
    )
    assert process.returncode in allowed_statuses, (command, process.stderr)
    assert "Error" not in process.stderr, (command, process.stderr)
    return process.stdout


def regenerate_manual():
    """Overwrite every page and image of the manual with its current version."""
    for page_path in {*PAGE_PATHS, EXPORTED_PAGE_PATH}:
        with tempfile.TemporaryDirectory() as working_directory:
            page_path.write_text(regenerate_page(page_path, Path(working_directory)), "utf-8")
    regenerate_images()


if __name__ == "__main__":
    regenerate_manual()
