import io
import json
from pathlib import Path

import nbformat
import pytest

import derive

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


def test_a_named_file_without_statements_is_not_approved(command):
    status, printed = command("check", write("a.md", "It costs $5, or $6."))
    assert (status, "a.md: no statement was found" in printed) == (0, True)
    assert command("check", "a.md", write("b.md", TRUE), "--strict")[0] == 3
    assert command("check", "a.md", "--strict", "--json") == (3, "[]\n")


def test_a_folder_may_hold_files_without_statements(command):
    write("book/a.py", f'r"""{TRUE}"""')
    write("book/README.md", "Words.")
    write("book/broken.py", 'print("""')
    status, printed = command("check", "book", "--strict")
    assert (status, "1 statement in 2 files" in printed, "no statement" in printed) == (0, True, False)


def test_docstrings_are_independent(command):
    write("a.py", f'def f():\n    r"""Let $S$ be symmetric.\n{OPEN}"""\n\n\ndef g():\n    r"""{OPEN}"""\n')
    found = json.loads(command("check", "a.py", "--json")[1])
    assert [(each["line"], each["verdict"]) for each in found] == [(2, "assumed"), (3, "proved"), (8, "unknown")]


def test_standard_input_is_markdown(command, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(f"`$a=b$`\r\n\r\n{FALSE}".encode())))
    status, printed = command("check", "-", "--json")
    assert (status, [(each["file"], each["line"]) for each in json.loads(printed)]) == (1, [("-", 3)])


def test_the_function_gives_the_fields_of_the_command(command):
    (printed,) = json.loads(command("check", write("a.md", FALSE), "--json")[1])
    (found,) = derive.check(FALSE)
    assert printed.keys() <= vars(found).keys()
    assert (found.verdict, found.line, found.cell, found.repair) == ("refuted", 1, None, printed["repair"])


def test_the_function_takes_a_format_and_facts():
    text = f".. math:: {OPEN.replace('$', '')}"
    assert [each.verdict for each in derive.check(text, format="rst", given=["S symmetric"])] == ["proved"]
    assert derive.check(text) == []
    with pytest.raises(derive.InputError, match="not a format"):
        derive.check(text, format="docx")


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
    assert "no statement" not in printed
