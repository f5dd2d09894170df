import json
import subprocess
import sys
from pathlib import Path

import pytest


def prove(*arguments, python=()):
    command = [sys.executable, *python, "-m", "derive", "prove", *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=False)


@pytest.mark.parametrize(
    ("arguments", "status", "shown"),
    [
        (["(AB)^T = B^T A^T"], 0, "✓ proved: (AB)ᵀ = BᵀAᵀ"),
        (["AB = BA"], 1, "left side = ⎡"),
        (["X y = y", "--given", "X: n x p", "--given", "y: n"], 1, "cannot multiply n×p by n×1"),
        (["E[x] = x"], 3, "? unknown"),
        (["-A = -A"], 0, "proved"),
    ],
)
def test_status_and_output(arguments, status, shown):
    run = prove(*arguments)
    assert (run.returncode, run.stderr) == (status, "")
    assert shown in run.stdout


def test_an_error_points_at_the_place():
    run = prove(r"A + \frac{B = A")
    assert run.returncode == 2
    assert "^" in run.stderr
    assert "Traceback" not in run.stderr


def test_json_holds_the_certificate_and_the_terminal_does_not():
    claim = "A^{-1} - B^{-1} = A^{-1} (B - A) B^{-1}"
    result = json.loads(prove(claim, "--json").stdout)
    assert result["conditions"] == ["A is invertible", "B is invertible"]
    assert result["certificate"][0]["steps"][-1]["rows"]
    assert "rows" not in prove(claim).stdout


def test_json_holds_the_counterexample_and_the_repair():
    result = json.loads(prove("(AB)' = A'B'", "--json").stdout)
    assert set(result["counterexample"]) == {"n", "A", "B"}
    assert result["repairs"][0]["statement"] == "(AB)ᵀ = BᵀAᵀ"


def test_neither_sympy_nor_numpy_is_imported():
    imported = {line.split("|")[-1].strip() for line in prove("A = A", python=["-X", "importtime"]).stderr.splitlines()}
    assert "derive.kernel.check" in imported
    assert not imported & {"sympy", "numpy"}


def test_the_working_is_shown_and_is_in_the_json(command):
    claim = ["tr(X(X'X)^{-1}X') = p", "--given", "X: n x p"]
    assert "= tr((XᵀX)⁻¹XᵀX)   the trace is cyclic" in command("prove", *claim)[1]
    last = json.loads(command("prove", *claim, "--json")[1])["working"][-1]
    assert (last["latex"], last["reason"]) == ("= p", "tr(I_p) = p")


def test_a_derivation_shows_its_working_only_with_v(command):
    objective = ["solve", "||y - Xw||^2", "--for", "w"]
    Path("a.py").write_text("import derive\nd = derive.Derivation('Mine')\nd.step(\"(AB)' = B'A'\", 'Turn.')", "utf-8")
    for arguments, reason in ((objective, "d is linear"), (["run", "a.py"], "  (AB)ᵀ = BᵀAᵀ\n\n")):
        assert reason in command(*arguments, "-v")[1] and reason not in command(*arguments)[1]
