"""`derive audit` and `derive code --tests`, as a user meets them."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

MINE = """
import numpy as np

print("loading")

def fit(X, y):
    return np.linalg.lstsq(X, y, rcond=1e-15)[0]

def doubled(X, y):
    return 2 * fit(X, y)
"""


def test_the_status_and_the_json_give_the_verdict(command):
    Path("mine.py").write_text(MINE)
    status, text = command("audit", "mine.py:fit", "--against", "ols")
    assert (status, text.startswith("✓ fit passes")) == (0, True)
    status, text = command("audit", "mine.py:doubled", "--against", "ols", "--json")
    assert (status, json.loads(text)["findings"][0]["neighbour"]) == (1, "returns 2w for w")


@pytest.mark.parametrize(
    ("source", "arguments", "says"),
    [
        (MINE, "mine.py --against ols", "FILE.py:FUNCTION"),
        (MINE, "other.py:fit --against ols", "there is no file other.py"),
        (MINE, "mine.py:solve --against ols", "it defines fit, doubled"),
        (MINE, "mine.py:fit --against ridge", "lambda_"),
        (MINE, "mine.py:fit --against ols --role path", "no function called path"),
        ("def fit(:", "mine.py:fit --against ols", "mine.py:1: SyntaxError"),
        ("\nimport no_such_module", "mine.py:fit --against ols", "mine.py:2: importing it raises ModuleNotFoundError"),
    ],
    ids=lambda value: value[-20:],
)
def test_what_cannot_be_audited_gets_a_message(command, source, arguments, says):
    Path("mine.py").write_text(source)
    status, text = command("audit", *arguments.split())
    assert (status, says in text) == (2, True), text


@pytest.mark.slow
def test_the_written_tests_pass_and_fail_once_the_solver_is_wrong(command):
    def failures():
        run = [sys.executable, "-m", "pytest", "-q", "--tb=no", "-p", "no:cacheprovider", "test_solver.py"]
        result = subprocess.run(run, capture_output=True, text=True, check=False)
        assert " passed" in result.stdout, result.stdout
        return result.returncode, result.stdout.count("FAILED")

    assert command("code", "ols", "-o", "solver.py", "--tests", "test_solver.py")[0] == 0
    assert failures() == (0, 0)
    solver = Path("solver.py")
    solver.write_text(solver.read_text("utf-8").replace("[Block(X, y,", "[Block(X, 2 * y,", 1), "utf-8")
    status, count = failures()
    assert (status, count >= 3) == (1, True)


def test_the_tests_of_a_textbook_module_pass(command):
    assert command("code", "ridge", "--textbook", "-o", "solver.py", "--tests", "test_solver.py")[0] == 0
    run = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "test_solver.py"]
    result = subprocess.run(run, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout


def test_a_function_that_cannot_be_tested_is_undecided(command):
    Path("big.py").write_text("import derive\nd = derive.minimize('||Y - B||_F^2', 'B', ['Y: 8 x 8'])")
    status, text = command("run", "big.py")
    assert (status, "? solve was not tested" in text) == (3, True), text
