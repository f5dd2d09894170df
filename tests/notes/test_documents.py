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
        ("a.md", '!!! tip "Title"\n    ```sh\n    $c=d$\n    ```\n\n\n    $a=b$\n\nText\n\n    $c=d$'),
        ("a.md", '=== "Tab"\n\n    ???+ note\n\n        $a=b$\n\n            is $c=d$ code'),
        ("a.qmd", "(ii) One\nand two.\n\n     $a=b$"),
        ("a.qmd", "b)  One\n\n    Then $a=b$"),
        ("a.md", "Term\n:   One\n\n    Then $a=b$"),
        ("a.md", "[^n]: One\n\n    Then $a=b$"),
        ("a.md", "1. One\n\n\t\t$$a=b$$\n\n\t\tText\n\nThen\n\n    $$c=d$$"),
        ("a.mdx", "<Tab>\n\n    $a=b$ {/* $c=d$ */}"),
        ("a.md", "Both fit$u and fit$v have $a=b$."),
        ("a.md", "With fit$u = 3 we get $a=b$."),
        ("a.md", "Set $PATH so that $a=b$."),
        ("a.md", "Pay $5 for `fit$u` if $a=b$."),
        ("a.md", "so$a=b$and"),
        ("a.md", "- a stray `\n- $a=b$ and `code`"),
        ("a.md", "Lost $$ here.\n\nThese are some words.\n\n$$a=b$$"),
        ("a.md", "```{math}\n---\nlabel: c=d\n---\na=b\n```"),
        ("a.md", "```{eval-rst}\n.. math:: a=b\n```\n    :math:`c=d`"),
        ("a.md", r"so $a=b \text{ if $c$}$"),
        ("a.tex", r"\url{x%20y} \verb|%| \href{x%20}{z} $a=b$"),
        ("a.tex", "one\\\\% $c=d$\n\\[a=b \\\\% \\]\n\\]"),
        ("a.tex", "\\iffalse \\ifnum1=1 \\else \\fi $c=d$ % \\fi\n $c \\iff d$ \\else $a=b$ \\fi"),
        ("a.tex", r"\iftrue \ifx\u\v $a=b$ \fi \else $c=d$ \fi"),
        ("a.tex", r"\newif\ifkey \ifkey $c=d$ \fi \keytrue \ifkey $a=b$ \else $c=d$ \fi"),
        ("a.tex", r"\newif\ifkey \newcommand{\key}[1]{\ifkey #1\fi} \key{$c=d$} \keytrue \key{so $a=b$}"),
        ("a.tex", r"\iffalse \iftoggle{t}{$c=d$}{} \fi $a=b\iffalse+c\fi$"),
        ("a.tex", "\\if0\n$c=d$\\fi \\endinput $a=b$\n$c=d$"),
        ("a.tex", "\\ifdefined\\loaded\\endinput\\fi\n$a=b$"),
        ("a.tex", r"\newcommand{\omit}[1]{} \omit{ {$c=d$} } $a=b$"),
        ("a.tex", r"\newcommand{\m}[2]{#1 $#2$} \m{so}{a=b}"),
        ("a.tex", r"\newenvironment{big}[1][x]{\begin{center}\[}{\]\end{center}} \begin{big}[y]a=b\end{big}"),
        ("a.tex", r"\NewEnviron{big}{\[\BODY\]} \begin{big}a=b\end{big}"),
        ("a.tex", r"\def\stop{\]} \[a=b\stop and \texttt{\{$\}}"),
        ("a.Rnw", "<<fit>>=\nx$c=d$y\n@\n$a=b$"),
        ("a.rst", "So :math:`a=b`, ``$c=d$`` and `c=d`::\n\n  :math:`c=d`\n\n.. :math:`c=d`\n   :math:`c=d`"),
        ("a.rst", ".. note::\n\n   .. math::\n      :label: c=d\n\n      a=b\n\n   c=d"),
        ("a.rst", "* .. math:: a=b\n\n  c=d\n\n.. code-block:: tex\n\n   $c=d$\n\n>>> '$c=d$'\n$c=d$"),
        ("a.rst", ".. default-role:: math\n\nSee `it <x>`_, :ref:`c=d` and `a=b`."),
        ("a.py", 'def f(é="$c=d$"):\n    """:math:`a=b`"""\n    return "$c=d$"  # $c=d$\n'),
        ("a.py", 'def f():\n    """.. math:: a=b"""\n    def g():\n        "c=d"\n'),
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
        (r"\NewDocumentCommand{\n}{O{2} m}{|#2|_#1}", r"\n{x}", "|x|_2"),
        (
            r"\newenvironment{col}{\begin{bmatrix}}{\end{bmatrix}}",
            r"\begin{col}x\end{col}",
            r"\begin{bmatrix}x\end{bmatrix}",
        ),
        (r"\def\a{x}\providecommand{\a}{y}\def\b{\a\a}", r"\b", "xx"),
    ],
)
@pytest.mark.parametrize("wrapping", ["{}", "$${}$$"])
def test_expands_macros(tmp_path, definition, use, expanded, wrapping):
    assert formulas(opened(tmp_path, f"{wrapping.format(definition)}\n\nSo ${use}$.")) == [expanded]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"{\def\v{y} $\v$} $\v$", ["y", "x"]),
        (r"\begin{frame}\renewcommand{\v}{y} $\v$ \end{frame} $\v$", ["y", "x"]),
        (r"\begingroup\let\v\w\endgroup $\def\v{y}\v$ $\v$", ["y", "x"]),
        (r"{{\gdef\v{y}}} $\v$ {\global\def\v{z}} $\v$", ["y", "z"]),
        (r"\AtBeginDocument{\def\v{y}} $\v$ \ifthenelse{t} {} {\def\v{z}} $\v$", ["y", "z"]),
        (r"\def\set#1{\def\v{#1}} \set{y} $\v$", ["y"]),
        (r"\def\twice#1{$#1#1$} \twice{\v} \twice y", ["xx", "yy"]),
        ("$\\v^2% + 1\n$", ["x^2"]),
    ],
)
def test_a_macro_lasts_as_long_as_its_group(tmp_path, text, expected):
    assert formulas(opened(tmp_path, r"\def\v{x}" + text, "a.tex")) == expected


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.md", "```{math}\na=b\n\nc=d\n```"), ("a.rst", ".. math::\n  a=b\n\n  c=d")],
)
def test_a_blank_line_parts_the_equations_of_a_directive(tmp_path, name, text):
    assert [(spell(each.tokens).strip(), each.display) for each in opened(tmp_path, text, name).items] == [
        ("a=b", True),
        ("c=d", True),
    ]


def test_a_docstring_keeps_its_places(tmp_path):
    text = 'x = "é"\n\n\nclass A:\n    """Text.\n\n    .. math::\n        \\\\mu \\\\\\\\ = b\n    """\n'
    (formula,) = (item for item in opened(tmp_path, text, "a.py").items if isinstance(item, Formula))
    sign = next(token for token in formula.tokens if token.text == "=")
    assert spell(formula.tokens).strip() == r"\mu \\ = b"
    assert (formula.place.source.line_of(sign.start), text[sign.start]) == (8, "=")


@pytest.mark.parametrize(
    ("name", "text", "part"),
    [
        ("a.tex", r"\subfile{parts/b}", "b.tex"),
        ("a.tex", r"\import{parts/}{b}", "b.tex"),
        ("a.tex", r"\def\dir{parts}\newcommand{\load}[1]{\input{\dir/#1}}\load{b}", "b.tex"),
        ("a.qmd", "{{< include parts/b.qmd >}}", "b.qmd"),
        ("a.md", "```{include} /parts/b.md\n:relative-images:\n```", "b.md"),
        ("a.md", '--8<-- "parts/b.md"', "b.md"),
        ("a.Rmd", "```{r one, child = c('parts/b.Rmd')}\n```", "b.Rmd"),
        ("a.rst", ".. include:: parts/b.rst", "b.rst"),
    ],
)
def test_an_input_is_followed_or_reported(tmp_path, name, text, part):
    (missing,) = opened(tmp_path, text, name).items
    assert isinstance(missing, Unreadable)
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts" / part).write_text("$a=b$")
    assert formulas(opened(tmp_path, text, name)) == ["a=b"]


def test_an_imported_file_inputs_from_its_own_folder(tmp_path):
    (tmp_path / "parts").mkdir()
    for name, text in {"c.tex": "$c=d$", "parts/c.tex": "$a=b$", "parts/b.tex": r"\input{c}"}.items():
        (tmp_path / name).write_text(text)
    assert formulas(opened(tmp_path, r"\import{parts}{b} \input{parts/b}", "a.tex")) == ["a=b", "c=d"]


def test_a_subfile_has_the_macros_of_its_main_file(tmp_path):
    main = r"\def\v{x}\begin{document}\subfile{b} $c=d$\end{document}"
    (tmp_path / "a.tex").write_text(main)
    part = r"\documentclass[a]{subfiles}\begin{document}$\v=b$\end{document}"
    assert formulas(opened(tmp_path, part, "b.tex")) == ["x=b"]
    assert formulas(opened(tmp_path, main, "a.tex")) == ["x=b", "c=d"]


@pytest.mark.parametrize("text", [r"\iffalse $a=b$", r"\def\v{ $a=b$", "$a=b\n\nText", r"\def\go{\[} \go a=b"])
def test_what_is_never_closed_is_reported(tmp_path, text):
    (item,) = opened(tmp_path, text, "a.tex").items
    assert "never closed" in item.reason


def test_cells_may_be_latex_and_have_no_front_matter(tmp_path):
    cells = [
        {"cell_type": "code", "source": "%%latex\n\\[a=b\\]", "metadata": {}, "outputs": []},
        {"cell_type": "markdown", "source": "---\n$c=d$\n\n---", "metadata": {}},
        {"cell_type": "raw", "source": ":math:`e=f`", "metadata": {"raw_mimetype": "text/restructuredtext"}},
        {"cell_type": "raw", "source": "$g=h$", "metadata": {}},
    ]
    text = json.dumps({"nbformat": 4, "nbformat_minor": 2, "metadata": {}, "cells": cells})
    assert formulas(opened(tmp_path, text, "a.ipynb")) == ["a=b", "c=d", "e=f"]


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
        ("a.py", b'"""$a=b$', "not valid Python"),
        ("a.ipynb", b"[]", "not a valid notebook"),
        ("a.ipynb", b'{"nbformat": 4, "metadata": {}, "cells": [{"cell_type": "markdown"}]}', "not a valid notebook"),
    ],
    ids=range(7),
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
