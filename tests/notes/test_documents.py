import json

import pytest

from derive.notes.documents.document import Directive, Formula, Unreadable
from derive.notes.documents.files import documents_in, load_macros, open_document
from derive.notes.documents.macros import Macros
from derive.notes.documents.source import MAX_TEXT_BYTES
from derive.notes.documents.tokens import spell
from derive.terms import InputError


def opened(folder, text, name="notes.md", macros=None):
    path = folder / name
    path.write_text(text, encoding="utf-8")
    return open_document(path, macros or Macros())


def formulas(document):
    spelled = (spell(item.tokens).strip() for item in document.items if isinstance(item, Formula))
    return [text for text in spelled if text]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", "so $a=b$."),
        ("a.md", "so $ a=b $."),
        ("a.md", "$$\na=b\n$$"),
        ("a.md", r"so \(a=b\)"),
        ("a.md", r"so \\(a=b\\)"),
        ("a.Rmd", "\\[\n\n      a=b\n\\]"),
        ("a.md", "> $$\n> a=b\n> $$"),
        ("a.md", "- item\n\n    $$a=b$$"),
        ("a.md", "```math\na=b\n```"),
        ("a.md", "```{math}\n:label: one\na=b\n```"),
        ("a.md", "so {math}`a=b`"),
        ("a.md", "so $`a=b`$"),
        ("a.md", "````{admonition} Title\n:class: tip\n$a=b$\n```{python}\n'$c=d$'\n```\n````"),
        ("a.qmd", "::: {.callout-note}\n$a=b$\n:::\n```{r}\nx$c=d$y\n```"),
        ("a.md", "```{code-cell} ipython3\n$c=d$\n```\n```{note}\n$a=b$\n```"),
        ("a.md", "`$c=d$` <!-- $c=d$ --> <code>$c=d$</code> $a=b$\n\n    $c=d$\n"),
        ("a.md", "---\ntitle: $c=d$\n---\n$a=b$"),
        ("a.md", "It costs $5, or $10 if $a=b$, or \\$3."),
        ("a.md", "It costs $5 when $a=b$."),
        ("a.md", "From 5$ to 10$ when $a=b$."),
        ("a.md", "One dollar is $1.\n\nAnd $a=b$."),
        ("a.txt", ":<math>a=b</math>"),
        ("a.txt", "    [math]a=b[/math]"),
        ("a.tex", "5\\% of $a=b$ % $c=d$\n\\verb|$c=d$| \\begin{verbatim}$c=d$\\end{verbatim}"),
        ("a.tex", "one\\\\[2pt] $a=b % $c=d\n$ \\iffalse $c=d$ \\fi \\end{document} $c=d$"),
    ],
)
def test_finds_the_mathematics_and_nothing_else(tmp_path, name, text):
    assert [formula.split(" ")[0] for formula in formulas(opened(tmp_path, text, name))] == ["a=b"]


@pytest.mark.parametrize(
    ("definition", "use", "expanded"),
    [
        (r"\newcommand{\X}{\mathbf{X}}", r"\X", r"\mathbf{X}"),
        (r"\newcommand*\pd[2]{\frac{d#1}{d#2}}", r"\pd{f}x", r"\frac{df}{dx}"),
        (r"\newcommand{\n}[2][2]{|#2|_#1}", r"\n{x}+\n[1]{y}", "|x|_2+|y|_1"),
        (r"\def\ip#1#2{#1^T#2}", r"\ip{a}{b}", "a^Tb"),
        (r"\def\T{^\top}", r"X\T{}y+X\T y", r"X^\top{}y+X^\top y"),
        (r"\DeclareMathOperator*{\tr}{tr}", r"\tr A", r"\operatorname{tr} A"),
        (r"\DeclarePairedDelimiter{\abs}{|}{|}", r"\abs*{x}", "|x|"),
        (r"\let\old\hat \renewcommand{\hat}[1]{\old{\bm #1}}", r"\hat w", r"\hat{\bm w}"),
        (r"\def\a{x}\providecommand{\a}{y}\def\b{\a\a}", r"\b", "xx"),
    ],
)
@pytest.mark.parametrize("wrapping", ["{}", "$${}$$"])
def test_expands_macros(tmp_path, definition, use, expanded, wrapping):
    assert formulas(opened(tmp_path, f"{wrapping.format(definition)}\n\nSo ${use}$.")) == [expanded]


def test_places_survive_expansion(tmp_path):
    text = "\\newcommand{\\same}[2]{#1 = #2}\n$$\n  \\same{a}\n{b}\n$$"
    (formula,) = opened(tmp_path, text).items
    written = {token.text: text[token.start : token.end] for token in formula.tokens}
    assert (written["a"], written["="], written["b"]) == ("a", r"\same", "b")


def test_macros_may_stand_for_delimiters(tmp_path):
    text = r"\def\be{\begin{equation}}\def\ee{\end{equation}} \be a=b \ee"
    assert formulas(opened(tmp_path, text, "a.tex")) == [r"\begin{equation} a=b \end{equation}"]


def test_macros_come_from_inputs_packages_and_the_option(tmp_path):
    (tmp_path / "one.tex").write_text(r"\def\a{1}")
    (tmp_path / "two.sty").write_text(r"\def\b{2} $hidden$")
    (tmp_path / "three.tex").write_text(r"\def\c{3}")
    macros = load_macros([tmp_path / "three.tex"])
    document = opened(tmp_path, r"\usepackage{amsmath,two}\input{one} $\a\b\c$", "a.tex", macros)
    assert formulas(document) == ["123"]
    assert list(macros.known) == [r"\c"]


def test_inputs_only_tex_files(tmp_path):
    (tmp_path / "secret.txt").write_text("$a=b$")
    (tmp_path / "link.tex").symlink_to(tmp_path / "secret.txt")
    document = opened(tmp_path, r"\input{secret.txt}\input{link}", "a.tex")
    assert [type(item) for item in document.items] == [Unreadable, Unreadable]


@pytest.mark.parametrize("definition", [r"\def\a{\a}", r"\def\a{\b\b}\def\b{\a}", r"\def\a#1{\a{#1#1}}"])
def test_a_recursive_macro_spoils_only_its_own_formula(tmp_path, definition):
    spoiled, rest = opened(tmp_path, definition + r" $\a{x}$ $a=b$").items
    assert "recursive" in spoiled.reason
    assert spell(rest.tokens) == "a=b"


def test_a_recursive_input_is_an_error(tmp_path):
    (tmp_path / "b.tex").write_text(r"\input{a}")
    with pytest.raises(InputError, match="recursive input"):
        opened(tmp_path, r"\input{b}", "a.tex")


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.md", "<!-- derive: assume $A = A^T$ -->"), ("a.tex", "% derive: assume A = A^T\n")],
)
def test_reads_directives(tmp_path, name, text):
    (directive,) = opened(tmp_path, text, name).items
    assert isinstance(directive, Directive)
    assert (directive.verb, spell(directive.tokens).strip()) == ("assume", "A = A^T")


def test_notebook_cells_are_counted_among_all_cells(tmp_path):
    cells = [
        {"cell_type": "code", "source": ["'$c=d$'"], "metadata": {}, "outputs": []},
        {"cell_type": "markdown", "source": ["one\r\n", "$a=b$"], "metadata": {}},
    ]
    text = json.dumps({"nbformat": 4, "nbformat_minor": 2, "metadata": {}, "cells": cells})
    (formula,) = opened(tmp_path, text, "a.ipynb").items
    assert (formula.place.source.cell, formula.place.line) == (2, 2)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.md", "é $a=b$".encode("latin-1"), "not UTF-8"),
        ("a.md", "$a=b$".encode("utf-16-le"), "not UTF-8"),
        ("a.md", b"x" * (MAX_TEXT_BYTES + 1), "limit of 2 MB"),
        ("a.ipynb", b'{"cells": [', "not a valid notebook"),
        ("a.ipynb", b"[]", "not a valid notebook"),
        ("a.ipynb", b'{"nbformat": 4, "metadata": {}, "cells": [{"cell_type": "markdown"}]}', "not a valid notebook"),
    ],
    ids=range(6),
)
def test_a_bad_file_gets_its_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        open_document(tmp_path / name, Macros())


def test_a_folder_yields_its_documents(tmp_path):
    for name in ("b.Rmd", "part/a.tex", "data.csv", ".ipynb_checkpoints/c.ipynb", "_build/d.md"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert documents_in(tmp_path) == [tmp_path / "b.Rmd", tmp_path / "part/a.tex"]
