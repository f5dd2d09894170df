"""Markdown, LaTeX and notebooks, each read by the kind of program that will read it."""

import html
import re
import shutil
import subprocess
from urllib.parse import unquote

import nbformat
import pytest
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

pytestmark = pytest.mark.slow

LESSONS = ("ridge", "lars", "portfolio", "updates", "markup")
PARTS = ("The problem", "The proof", "A worked example", "A common slip", "What the tests found")
GITHUB = MarkdownIt("commonmark").enable(["table", "strikethrough"])
JUPYTER = MarkdownIt("commonmark").enable(["table", "strikethrough"]).use(dollarmath_plugin)


def read(path):
    return path.read_text(encoding="utf-8")


def cells(path, kind):
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    return [cell.source for cell in notebook.cells if cell.cell_type == kind]


@pytest.mark.parametrize("suffix", ["html", "md", "tex", "ipynb"])
def test_every_format_has_every_part(site, suffix):
    for name in LESSONS:
        assert [part for part in PARTS if part not in read(site / f"{name}.{suffix}")] == []
    ridge = read(site / f"ridge.{suffix}")
    for part in ("Textbook form", "Portable form", "Production form", "Why the forms differ", "In a picture", "Proved"):
        assert part in ridge
    assert "Cited, not proved" in read(site / f"updates.{suffix}")


@pytest.mark.parametrize("name", [*LESSONS, "index"])
def test_markdown_has_its_mathematics_in_githubs_forms_and_its_links_lead_somewhere(site, name):
    tokens = GITHUB.parse(read(site / f"{name}.md"))
    inline = [child for token in tokens for child in token.children or ()]
    addresses = [t.attrs.get("href") or t.attrs["src"] for t in inline if t.type in ("link_open", "image")]
    assert addresses and all((site / unquote(address)).is_file() for address in addresses)
    formulas = [token.content for token in tokens if token.info == "math"]
    assert formulas or name == "index"
    assert not any(r"\operatorname" in formula for formula in formulas)  # GitHub refuses it.
    prose = re.sub(
        r"\$<code>.*?</code>\$|<span>\$</span>|<pre>.*?</pre>",
        "",
        GITHUB.renderer.render(tokens, GITHUB.options, {}),
        flags=re.S,
    )
    assert "$" not in prose.replace("&#36;", "")


@pytest.mark.parametrize("suffix", ["md", "ipynb"])
def test_users_text_stays_text_in_markdown(site, markup, suffix):
    path = site / f"markup.{suffix}"
    page = GITHUB.render(read(path)) if suffix == "md" else JUPYTER.render("\n\n".join(cells(path, "markdown")))
    assert not re.search(r"<script|<i>|</title>|<strong>bold|href=\"page|<code>code|inline\">x<", page)
    assert html.unescape(re.sub("<[^>]*>", "", page)).count(markup) == 4  # title, introduction, a reason, the slip


@pytest.mark.parametrize("name", LESSONS)
def test_a_notebook_runs_from_top_to_bottom(site, name):
    namespace = {}
    for source in cells(site / f"{name}.ipynb", "code"):
        exec(source, namespace)
    assert ("result" in namespace) == (name != "updates")


def test_a_notebook_notices_when_its_code_is_broken(site):
    *definitions, example = cells(site / "ridge.ipynb", "code")
    namespace = {}
    for source in definitions:
        exec(source.replace("damping=lambda_", "damping=2 * lambda_"), namespace)
    with pytest.raises(AssertionError):
        exec(example, namespace)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="no pdflatex: install TeX Live to test the LaTeX lessons")
@pytest.mark.parametrize("name", ["ridge", "index"])
def test_latex_compiles_and_keeps_to_its_margins(site, tmp_path, name):
    options = ["-no-shell-escape", "-halt-on-error", "-interaction=nonstopmode", f"-output-directory={tmp_path}"]
    run = subprocess.run(["pdflatex", *options, f"{name}.tex"], cwd=site, capture_output=True, timeout=120)
    log = (tmp_path / f"{name}.log").read_text(encoding="latin-1")
    assert run.returncode == 0, log[-2000:]
    assert "Overfull" not in log and "Missing character" not in log
    assert (tmp_path / f"{name}.pdf").read_bytes().startswith(b"%PDF")


def test_users_text_stays_text_in_latex(site):
    source = read(site / "markup.tex")
    assert source.isascii()
    assert r"\undefinedcommand" not in source and r"\X" not in source
    assert source.count(r"\$x\$ \textbackslash{}undefinedcommand\{a\}") == 4
    assert source.count(r"50\% \#1 a\_b \&") == 4
