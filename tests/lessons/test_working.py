"""How a working is set in each format. The lines are made up, so as to hold all that can be hard to set."""

import re
import shutil
import subprocess
from dataclasses import replace

import pytest

import derive
from derive.lessons.model import Lesson, Section
from derive.lessons.proof import proof
from derive.lessons.render import html, markdown, notebook, tex
from derive.report import breaks
from derive.report.markdown import GITHUB
from derive.report.text import Math, Reference
from derive.report.working import WorkingLine

LONG = " + ".join([r"S X^{\top} (X S X^{\top} + \sigma^{2} I)^{-1} X S"] * 5)
MARKUP = r"<i> $x$ \undefinedcommand{a} 50% #1 a_b & c^d ≠"


def line(left, right, *because, **more):
    return WorkingLine(Math(left, left), Math(right, right), because, **more)


WORKING = (
    line(
        "f(w + h) - f(w)", r"= 2 h^{\top} g + \lVert X h \rVert^{2}", "expand", heading=("If ", Math("t > 0", "t > 0"))
    ),
    line("", r"= \lVert X h \rVert^{2}", "by ", Reference(1)),
    line("", r"\geq 0", "it is a square", label="(a)"),
    line(LONG, f"= {LONG}", "a reason that goes on " * 9, heading=("Otherwise",)),
    line("", rf"= \exp\left( \frac{{1}}{{2}} \left( {LONG} \right) \right)", MARKUP),
    line("", r"X^{\top} X \succeq 0", "a fact", is_move=False),
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    derivation = derive.Derivation("Sums", given=["A: n x n"])
    derivation.step("A + A = 2 A", "Add.")
    block = proof(derivation, ())
    block = replace(block, steps=(replace(block.steps[0], working=WORKING),))
    lesson, folder = Lesson("sums", "Sums", "", (Section("proof", "Proof", [block]),), ()), tmp_path_factory.mktemp("w")
    for renderer in (html, markdown, notebook, tex):
        for name, content in renderer.lesson_files(lesson, None):
            (folder / name).write_bytes(content)
    return folder


def test_chains_cases_and_facts_are_aligned_apart():
    assert breaks.runs(WORKING) == [WORKING[:3], WORKING[3:5], WORKING[5:]]
    equations = (line("A x", "= b"), line("x", "= A^{-1} b"))
    assert breaks.runs(equations) == [equations] and breaks.runs(()) == []


@pytest.mark.parametrize("suffix", ["html", "md", "tex", "ipynb"])
def test_every_format_has_the_headings_the_reasons_and_the_labels_in_order(folder, suffix):
    page = (folder / f"sums.{suffix}").read_text(encoding="utf-8").partition("Add.")[2]
    assert re.search(r"(?i)working.*If .*expand.*\(1\).*\(a\).*it is a square.*Otherwise.*a fact", page, re.S)


def test_on_a_wide_page_relations_stand_in_a_column_with_reasons_at_their_right(browser, folder):
    browser.open(folder / "sums.html")
    rights, reasons = (
        browser.each(f".run:first-of-type {part}", "e.getBoundingClientRect().toJSON()")
        for part in (".right", ".because")
    )
    assert len(rights) == 3 and len({round(box["left"]) for box in rights}) == 1
    assert all(b["left"] > a["right"] and b["top"] < a["bottom"] for a, b in zip(rights, reasons, strict=True))


def test_on_a_phone_the_working_is_open_and_fits(browser, folder):
    browser.open(folder / "sums.html", 340, 640)
    assert browser.each(".move", "e.checkVisibility()") == [True] * len(WORKING)
    assert max(browser.each("html, .run", "e.scrollWidth - e.clientWidth")) <= 1
    assert MARKUP in browser.each(".because", "e.textContent")


def test_in_markdown_no_row_is_wider_than_a_page_and_a_reason_stays_text():
    shown = GITHUB.working([replace(each, heading=()) for each in WORKING])
    rows = [re.sub(r"\\text\{[^}]*\}", "", row) for row in re.split(r"\\\\", shown)]
    assert max(breaks.width(row.rpartition("{aligned}")[2]) for row in rows) < 56
    assert all(len(text) < 60 for text in re.findall(r"\\text\{([^}]*)\}", shown))
    assert not re.search(r"[$<]|\\undefined|(?<!\\)[%#]|\\text\{[^}]*≠", shown)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="no pdflatex: install TeX Live to test the LaTeX lessons")
def test_in_latex_the_working_keeps_to_the_margins(folder):
    command = ["pdflatex", "-no-shell-escape", "-halt-on-error", "-interaction=nonstopmode", "sums.tex"]
    run = subprocess.run(command, cwd=folder, capture_output=True, timeout=120)
    assert run.returncode == 0 and b"Overfull" not in run.stdout, run.stdout[-2000:]
