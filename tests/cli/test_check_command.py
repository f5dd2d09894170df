import json
from pathlib import Path

import nbformat
import pytest

TRUE = "$$(AB)^T = B^T A^T$$\n"
FALSE = "$$(A + B)^T = A^T - B^T$$\n"
OPEN = "$$\\nabla_x x^TSx = 2Sx$$\n"


def write(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text, encoding="utf-8")
    return name


@pytest.mark.parametrize(
    ("text", "options", "status"),
    [
        (TRUE, ["--strict"], 0),
        (FALSE, [], 1),
        (OPEN, [], 0),
        (OPEN, ["--strict"], 3),
        (OPEN, ["--strict", "--given", "S symmetric"], 0),
        (OPEN + FALSE, ["--strict"], 1),
    ],
)
def test_exit_status(command, text, options, status):
    assert command("check", write("a.md", text), *options)[0] == status


def test_a_file_without_mathematics_is_not_approved(command):
    assert "0 statements in 1 file" in command("check", write("a.md", "It costs $5, or $6."))[1]


def test_other_files_are_checked_after_one_that_cannot_be(command):
    Path("latin.md").write_bytes("é".encode("latin-1"))
    status, printed = command("check", "missing.md", "latin.md", write("a.ipynb", "{"), write("b.md", FALSE))
    assert status == 2
    for cause in (
        "missing.md: no such file",
        "latin.md: not UTF-8",
        "a.ipynb: not a valid notebook",
        "b.md:1: refuted",
    ):
        assert cause in printed


def test_files_are_independent(command):
    write("book/a.md", "Let $S$ be symmetric.\n" + OPEN)
    write("book/b.md", OPEN)
    found = json.loads(command("check", "book", "--json")[1])
    assert {Path(each["file"]).name: each["verdict"] for each in found} == {"a.md": "proved", "b.md": "unknown"}


def test_lines_count_within_a_cell(command):
    cells = [nbformat.v4.new_code_cell("1"), nbformat.v4.new_markdown_cell("Words.\n\n" + FALSE)]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), "a.ipynb")
    (found,) = json.loads(command("check", "a.ipynb", "--json")[1])
    assert (found["cell"], found["line"], found["verdict"]) == (2, 3, "refuted")


def test_macros_come_from_a_file(command):
    write("a.md", "$$(AB)\\tp = B\\tp A\\tp$$")
    write("macros.sty", "\\newcommand{\\tp}{^\\top}")
    assert command("check", "a.md", "--strict")[0] == 3
    assert command("check", "a.md", "--strict", "--macros", "macros.sty")[0] == 0


def test_control_characters_do_not_reach_the_terminal(command):
    status, printed = command("check", write("a.md", "\x1b[2J Expanding, " + FALSE))
    assert (status, "\x1b" in printed) == (1, False)


@pytest.mark.parametrize(
    ("paths", "files"),
    [
        ("book/a.tex book/main.tex", 1),
        ("book/main.tex book/a.tex", 1),
        ("book/a.tex book/../book/a.tex", 1),
        ("book", 2),
    ],
)
def test_a_chapter_is_reported_once(command, paths, files):
    write("book/a.tex", FALSE)
    for name in ("main", "handout"):
        write(f"book/{name}.tex", "\\begin{document}\n\\input{a}\n\\end{document}\n")
    status, printed = command("check", *paths.split())
    assert (status, printed.count("a.tex:1: refuted"), f"1 statement in {files} file" in printed) == (1, 1, True)
