"""`derive run`, `list`, `code` and `solve`, as a user meets them."""

import json
import runpy
from pathlib import Path

import pytest

RIDGE = ("solve", "||y - X w||^2 + lambda ||w||^2", "--for", "w", "--given", "lambda > 0")


def script(*lines):
    Path("mine.py").write_text("\n".join(["import derive", *lines]), encoding="utf-8")
    return "mine.py"


def test_list_names_the_core_entries_first(command):
    status, text = command("list")
    assert (status, [line.split()[0] for line in text.splitlines()[:4]]) == (0, ["ols", "ridge", "tikhonov", "mle"])


def test_run_shows_each_step_and_the_property_tests(command):
    status, text = command("run", "ols")
    assert status == 0
    assert "✓  3  XᵀXw = Xᵀy" in text
    assert "These are the normal equations." in " ".join(text.split())
    assert "✓ solve passes" in text


def test_a_one_line_script_runs_and_its_prints_stay_out_of_the_json(command):
    status, text = command("run", script('d = derive.minimize("||x - v||^2 + ||x||^2", "x")', "print(d)"), "--json")
    (result,) = json.loads(text)
    assert (status, result["passed"], result["solution"]) == (0, True, {"x": "½v"})
    assert len(result["tests"]) == 1


@pytest.mark.parametrize("verb", ["run", "code"])
def test_a_wrong_step_stops_at_its_line(command, verb):
    lines = ['fit = derive.Derivation("Mine").minimize("||y - X w||^2", "w")', 'fit.gradient("X^T (X w - y)")']
    status, text = command(verb, script(*lines))
    assert status == 1
    assert "mine.py:3: step 1 is false" in text
    assert "left side" in text
    assert "repair" in text


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("x = 1 / 0", "mine.py:2: ZeroDivisionError"),
        ("x = (", "mine.py:2: SyntaxError"),
        ("raise SystemExit(0)", "mine.py:2: the script called exit"),
        ("x = 1", "has no derivation"),
        ('d = derive.Derivation("Empty")', "has no steps"),
        ('d = derive.minimize("||x||", "x")', "mine.py:2: ‖x‖ is a norm that is not squared"),
    ],
)
def test_a_script_that_cannot_be_used_gets_a_message(command, line, says):
    status, text = command("run", script(line))
    assert (status, says in text) == (2, True), text


def test_an_unknown_name_lists_the_library(command):
    status, text = command("run", "ols", "rigde")
    assert (status, "ols, ridge" in text, "✓" in text) == (2, True, False)


def test_solve_writes_a_solver_and_reports_conditions(command):
    status, text = command(*RIDGE[:4], "-o", "solver.py", "--json")
    assert (status, json.loads(text)["conditions"]) == (0, ["λ ≥ 0", "XᵀX + λI is invertible"])
    assert runpy.run_path("solver.py")["solve"](X=[[2.0]], y=[5.0], lambda_=1.0) == pytest.approx([2])


def test_an_objective_may_start_with_a_minus_sign(command):
    status, text = command("solve", "-||x - v||^2", "--for", "x", "--maximize")
    assert (status, "x = v" in text) == (0, True)


def test_only_an_unedited_generated_file_is_replaced(command):
    solver = Path("solver.py")
    assert command("code", "ols", "--textbook", "-o", "solver.py")[0] == 0
    assert command(*RIDGE, "-o", "solver.py")[0] == 0
    generated = solver.read_text(encoding="utf-8")
    for text, says in [
        ("mine = 1\n", "did not write"),
        (generated + "x = 1\n", "edited"),
        ("#\n" + generated, "edited"),
    ]:
        solver.write_text(text, encoding="utf-8")
        status, message = command("code", "ols", "-o", "solver.py")
        assert (status, says in message, solver.read_text(encoding="utf-8")) == (2, True, text)


@pytest.mark.parametrize("tests", ["kept.py", "solver.py", "missing/test_solver.py", "."])
def test_nothing_is_written_unless_everything_can_be(command, tests):
    Path("kept.py").write_text("mine = 1\n")
    assert command("code", "ols", "-o", "solver.py", "--tests", tests)[0] == 2
    assert [path.name for path in Path().iterdir()] == ["kept.py"]


def test_the_example_fits_the_diabetes_data(capsys):
    pytest.importorskip("sklearn")
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "diabetes.py"))
    assert "explains 51.8% of the variance" in capsys.readouterr().out
