"""Fixtures that open HTML in a browser and compile TeX."""

import re
import subprocess

import pytest

from tests.support import launch_chromium


@pytest.fixture(scope="module")
def browser():
    with launch_chromium() as chromium:
        yield chromium


@pytest.fixture
def open_page(browser, tmp_path):
    """Yield a function that exports a result to trace.html and opens it in a new page.

    The test fails if a page makes a request, logs a message, raises an error or opens a dialog.
    """
    path = tmp_path / "trace.html"
    url = path.as_uri()
    unexpected_events = []

    def record_request(request):
        if not request.url.startswith(url):
            unexpected_events.append(request.url)

    def export_and_open(result, fragment="", **page_options):
        result.export(path, force=True)
        page = browser.new_page(**page_options)
        page.on("request", record_request)
        for event_name in "pageerror", "console", "dialog":
            page.on(event_name, lambda event: unexpected_events.append(event))
        page.goto(url + fragment)
        return page

    yield export_and_open
    assert unexpected_events == []


@pytest.fixture
def compile_tex(tmp_path):
    """Return a function that compiles TeX to document.pdf and returns the text of each page.

    The test fails on a TeX error, an overfull box or a missing character.
    """

    def compile_source(source, engine="pdflatex"):
        (tmp_path / "document.tex").write_text(source, "utf-8")
        command = [engine, "-interaction=nonstopmode", "-halt-on-error", "document"]
        process = subprocess.run(command, cwd=tmp_path, capture_output=True)
        log = (tmp_path / "document.log").read_text(errors="replace")
        assert process.returncode == 0, log[-2000:]
        assert not re.findall("Overfull.*|Missing character.*", log)
        command = ["pdftotext", "-layout", "document.pdf", "-"]
        return subprocess.check_output(command, cwd=tmp_path, encoding="utf-8").split("\f")[:-1]

    return compile_source
