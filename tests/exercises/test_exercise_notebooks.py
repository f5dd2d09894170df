import shutil
from pathlib import Path

import nbformat
import pytest

import derive
from derive import library
from derive.exercises.notebook import notebooks
from derive.notation import latex
from tests.sampling import sampled

SCRIPT = """import derive
d = derive.minimize("||y - X w||^2 + {} lambda ||w||^2", "w", ["X: n x p", "y: n", "lambda > 0"])
"""


def run(notebook):
    """The value of each cell after the first."""
    first, *rest = (cell.source for cell in notebook.cells if cell.cell_type == "code")
    names = {}
    exec(first, names)
    return names["exercises"], [eval(source, names) for source in rest]


@pytest.mark.parametrize("name", sampled(library.names(), 4))
def test_every_entry_runs_unfilled_hides_its_answers_and_accepts_them(name, tmp_path):
    ((_, content),) = notebooks([name], tmp_path)
    notebook = nbformat.reads(content.decode(), 4)
    nbformat.validate(notebook)
    exercises, marks = run(notebook)
    assert len(marks) == len(exercises) >= 5
    assert {mark.verdict for mark in marks} == {"blank"}
    source = "\n".join(cell.source for cell in notebook.cells)
    for question in exercises.questions:
        stated = "; ".join(map(latex, question.claims))
        assert question.step.reason not in source
        if question.step.role:
            assert (latex(question.demand.result) if question.demand else stated) not in source
        if question.demand:
            assert exercises.check(question.number, latex(question.demand.subject)).verdict == "restated"
        if name != "lasso":  # whose proofs by cases take seconds
            assert exercises.check(question.number, stated), stated


def test_a_script_gets_a_notebook_that_is_never_overwritten_once_edited(command, monkeypatch):
    Path("mine.py").write_text(SCRIPT.format(3))
    arguments = ("lesson", "mine.py", "-o", "site", "--format", "md", "--exercises")
    status, printed = command(*arguments)
    assert (status, printed.split()[-1]) == (0, "site/mine-exercises.ipynb")
    path = Path("site/mine-exercises.ipynb")
    assert notebooks(["mine.py"], Path("site"))[0][0] == path  # unedited, so it may be replaced

    edited = path.read_text().replace('check(4, r\\"', "check(4, r\\\"(X'X + 3 lambda I)^-1 X'y")
    path.write_text(edited)
    status, printed = command(*arguments)
    assert (status, path.read_text()) == (2, edited)
    assert "has been edited" in printed
    assert "partial: has the best w" in command("check", str(path), "--against", "mine.py")[1]
    assert "not those of this derivation" in command("check", str(path), "--against", "ridge")[1]

    monkeypatch.chdir("site")
    assert run(nbformat.reads(edited, 4))[1][3].verdict == "right"
    Path("../mine.py").write_text(SCRIPT.format(5))
    assert "no longer asks this" in run(nbformat.reads(edited, 4))[1][3].reason


def test_a_script_with_two_derivations_gets_two_notebooks(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("two.py").write_text(SCRIPT.format(3) + SCRIPT.format(5).replace("d =", "e ="))
    files = dict(notebooks(["two.py"], Path()))
    assert list(map(str, files)) == ["two-d-exercises.ipynb", "two-e-exercises.ipynb"]
    exercises, _ = run(nbformat.reads(files[Path("two-e-exercises.ipynb")].decode(), 4))
    assert exercises.check(4, "(X'X + 5 lambda I)^-1 X'y")


def test_what_cannot_be_written_is_refused(tmp_path):
    script = tmp_path / "bound.py"
    script.write_text("import derive\nd = derive.Derivation('Bound')\nd.step('||x||^2 >= 0', 'A square.')")
    with pytest.raises(derive.InputError, match="no exercises"):
        notebooks([str(script)], tmp_path)
    twin = shutil.copy(library.path_of("ols"), tmp_path / "ols-exercises.py")
    with pytest.raises(derive.InputError, match="both be called"):
        notebooks(["ols", str(twin)], tmp_path)
