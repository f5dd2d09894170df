"""What a student copies or downloads from a lesson runs."""

import re
import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow

WITH_CODE = ("ridge", "lars", "portfolio", "markup")


def printed_by(program, capsys):
    exec(program, {"__name__": "__main__"})
    return capsys.readouterr().out


def numbers(text):
    return [float(number) for number in re.findall(r"-?\d+\.\d*(?:e[-+]\d+)?", text)]


def answer(browser):
    (shown,) = browser.each("samp", "e.textContent")
    assert numbers(shown)
    return pytest.approx(numbers(shown), abs=1e-7)


@pytest.mark.parametrize("page", WITH_CODE)
def test_each_copy_button_gives_a_program_that_prints_the_worked_example(browser, site, page, capsys):
    browser.open(site / f"{page}.html")
    for place in [*browser.each(".listing", "'#' + e.id"), "#example"]:
        assert numbers(printed_by(browser.copied(f"{place} button"), capsys)) == answer(browser)
        assert browser.each(f"{place} button", "e.textContent") == ["Copied"]


@pytest.mark.parametrize("page", WITH_CODE)
def test_a_listing_that_is_selected_by_hand_runs(browser, site, page, capsys):
    browser.open(site / f"{page}.html")
    (call,) = browser.each(".call code", "e.textContent")
    for text in browser.each(".listing", "(getSelection().selectAllChildren(e), getSelection().toString())"):
        assert numbers(printed_by(f"{text}\nprint({call})", capsys)) == answer(browser)


def test_a_download_runs_without_this_package(browser, site, tmp_path):
    browser.open(site / "ridge.html")
    for package in ("derive", "numeric"):
        (tmp_path / f"{package}.py").write_text("raise ImportError")
    for form in ("textbook", "production"):
        path = browser.downloaded(f"#listing_{form} [download]", tmp_path)
        run = subprocess.run([sys.executable, path], capture_output=True, text=True, check=True)
        assert path.name == f"ridge_{form}.py" and numbers(run.stdout) == answer(browser)


@pytest.mark.parametrize("suffix", ["md", "tex"])
def test_markdown_and_latex_name_files_that_run(site, suffix, capsys):
    page = (site / f"ridge.{suffix}").read_text(encoding="utf-8").replace("\\_", "_")
    paths = set(re.findall(r"programs/\w+\.py", page))
    results = [numbers(printed_by((site / path).read_text(encoding="utf-8"), capsys)) for path in paths]
    assert len(results) == 3 and results[0] and all(results[0] == pytest.approx(other) for other in results[1:])


def test_the_page_says_what_block_and_least_squares_are(browser, site):
    browser.open(site / "ridge.html")
    browser.click("#listing_production a[href^='#']")
    (told,) = browser.each(":target", "e.innerText")
    assert "Block(F, b) stands for" in told and "least_squares(blocks) returns" in told and "damping=c" in told
