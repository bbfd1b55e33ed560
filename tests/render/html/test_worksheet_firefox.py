"""The web worksheet in Firefox, driven through Marionette."""

import shutil
import socket

import pytest

from lda_trace import check, trace
from tests.support import FIXTURES, require_programs

pytestmark = require_programs("firefox-esr")
RIVER = FIXTURES / "river.yaml"
DOWNLOAD_TIMEOUT_SECONDS = 30


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture
def firefox(tmp_path):
    """Start a headless Firefox that saves downloads in `tmp_path / "answers"`."""
    from marionette_driver.marionette import Marionette

    (tmp_path / "answers").mkdir()
    driver = Marionette(
        bin=shutil.which("firefox-esr"),
        app="fxdesktop",
        port=find_free_port(),
        headless=True,
        gecko_log=str(tmp_path / "gecko.log"),
        prefs={"browser.download.folderList": 2, "browser.download.dir": str(tmp_path / "answers")},
    )
    try:
        driver.start_session()
        yield driver
        driver.quit()
    finally:
        driver.cleanup()


def test_answers_survive_a_reload_and_the_download_is_graded(firefox, tmp_path):
    from marionette_driver import By, Wait

    def find_all(selector):
        return firefox.find_elements(By.CSS_SELECTOR, selector)

    trace(RIVER, token="A-D", worksheet=True).export(tmp_path / "sheet.html")
    firefox.navigate((tmp_path / "sheet.html").as_uri())
    find_all("[name=name]")[0].send_keys("Zoë")
    for step in trace(RIVER, token="A-D"):
        first, second = find_all(f"#step-{step.step} [name=probabilities]")
        first.send_keys(f"{step.probabilities[0]:.1%}")
        second.send_keys(f"{step.probabilities[1]:.3f}".replace(".", ","))
        find_all(f"#step-{step.step} [name=new_topic]")[0].send_keys(str(step.new_topic))
    find_all("[name=doc_topic]")[0].send_keys("two")
    assert find_all("p.error")[0].text.startswith("“two” cannot be read.")
    find_all("[name=doc_topic]")[0].send_keys("\ue003" * 3)  # Backspace

    firefox.refresh()
    assert find_all("#progress")[0].text == "4 of 4 answered."
    find_all("#download")[0].click()
    path = tmp_path / "answers" / "answers-Zoë.jsonl"
    Wait(firefox, DOWNLOAD_TIMEOUT_SECONDS).until(lambda _: path.exists() and path.stat().st_size)
    result = check(RIVER, path)
    assert (result.score, result.out_of) == (4, 4)
