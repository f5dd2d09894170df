"""The command, and its care for what is in the folder already."""

from pathlib import Path

import pytest

from derive.lessons import programs

SCRIPT = """import derive
d = derive.Derivation("Transposes", given=["A: n x n", "B: n x n"])
d.step("(A B)' = {}", "Reverse the order.")
"""


@pytest.fixture
def lesson(command):
    Path("mine.py").write_text(SCRIPT.format("B'A'"))
    return lambda *options: command("lesson", "mine.py", "-o", "site", *options)


def files():
    return {path.as_posix(): path.read_bytes() for path in Path("site").rglob("*") if path.is_file()}


def test_html_is_the_default_and_a_rebuild_changes_nothing(lesson):
    assert lesson() == (0, "wrote site/mine.html\n")
    first = files()
    assert list(first) == ["site/mine.html"]
    assert lesson()[0] == 0 and files() == first


def test_a_rebuild_follows_the_script_and_leaves_other_files(lesson):
    lesson()
    Path("site/notes.txt").write_text("mine")
    Path("mine.py").write_text(SCRIPT.format("B'A'").replace("Transposes", "Turning"))
    assert lesson()[0] == 0
    assert b"<h1>Turning</h1>" in files()["site/mine.html"] and files()["site/notes.txt"] == b"mine"


@pytest.mark.parametrize("suffix", ["html", "md", "tex", "ipynb"])
@pytest.mark.parametrize("is_edit", [False, True])
def test_someones_own_work_is_never_replaced(lesson, suffix, is_edit):
    Path("site").mkdir()
    if is_edit:
        lesson("--format", suffix)
    with Path(f"site/mine.{suffix}").open("a") as file:
        file.write("my own words")
    before = files()
    status, output = lesson("--format", "html", "--format", suffix)
    assert status == 2 and ("has been edited" if is_edit else "derive did not write it") in output
    assert files() == before


@pytest.mark.parametrize("own", ["site/index.md", "site/figures/ols-digits.svg", "site/figures"])
def test_one_file_in_the_way_stops_the_whole_book(lesson, own):
    Path(own).parent.mkdir(parents=True)
    Path(own).write_text("mine")
    status, output = lesson("ols", "--format", "md")
    assert status == 2 and own in output
    assert files() == {own: b"mine"}


def test_a_link_does_not_lead_the_build_to_someones_file(lesson):
    Path("site").mkdir()
    Path("thesis.html").write_text("mine")
    Path("site/mine.html").symlink_to("../thesis.html")
    assert lesson()[0] == 2 and Path("thesis.html").read_text() == "mine"


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["rigde", "-o", "site"], "neither a script"),
        (["absent.py", "-o", "site"], "there is no script"),
        (["mine.py", "-o", "mine.py"], "is not a folder"),
        (["mine.py", "other/mine.py", "-o", "site"], "two pages would both be called mine.html"),
        (["mine.py", "-o", "site", "--format", "docx"], "docx"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(command, lesson, arguments, says):
    Path("other").mkdir()
    Path("other/mine.py").write_text(SCRIPT.format("B'A'"))
    status, output = command("lesson", *arguments)
    assert status == 2 and says in output
    assert not Path("site").exists()


def test_a_false_step_gives_no_lesson(lesson):
    Path("mine.py").write_text(SCRIPT.format("A'B'"))
    status, output = lesson()
    assert status == 1 and "mine.py:3: step 1 is false" in output
    assert not Path("site").exists()


def test_each_derivation_of_a_script_gets_a_page(lesson):
    Path("mine.py").write_text(SCRIPT.format("B'A'") + SCRIPT.format("B'A'").replace("\nd", "\nother"))
    assert lesson("--format", "md")[0] == 0
    assert sorted(files()) == ["site/index.md", "site/mine-d.md", "site/mine-other.md"]


@pytest.mark.slow
def test_lessons_built_by_several_processes_keep_their_order(command):
    names = ["tikhonov", "ols", "levenberg_marquardt", "projection"]
    status, output = command("lesson", *names, "-o", "site", "--format", "md")
    assert status == 0 and output.split()[1::2] == [f"site/{name}.md" for name in [*names, "index"]]
    page = Path("site/ols.md").read_text(encoding="utf-8")
    assert page.startswith("# Least squares\n") and "Previous: [Tikhonov regularisation](tikhonov.md)" in page


def test_code_that_fails_its_tests_is_reported_on_the_page_and_in_the_status(command, monkeypatch):
    monkeypatch.setattr(programs, "shipped", lambda *_: "def solve(X, y):\n    return X.T @ y\n")
    status, output = command("lesson", "ols", "-o", "site", "--format", "md")
    assert status == 1 and "ols: solve fails" in output and "does not reproduce the worked example" in output
    page = Path("site/ols.md").read_text(encoding="utf-8")
    assert "FAILED" in page and "That is not the exact answer" in page
