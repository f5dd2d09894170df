"""Whichever command meets a claim, its JSON says the same of it under the same keys."""

import json
from pathlib import Path

import pytest

SHAPES = ["A: n x n", "B: n x n"]
# Each command words its own `reason`, and `inferred` depends on where the shapes were declared.
SAME = [
    "verdict",
    "statement",
    "latex",
    "given",
    "conditions",
    "used",
    "rules",
    "counterexample",
    "sides",
    "repair",
    "repairs",
]


@pytest.mark.parametrize(
    ("claim", "verdict", "filled"),
    [
        ("(AB)^{-1} = B^{-1} A^{-1}", "proved", ["conditions", "argument", "working"]),
        ("(AB)^T = A^T B^T", "refuted", ["counterexample", "sides", "repair", "repairs"]),
    ],
)
def test_prove_check_and_run_agree(command, claim, verdict, filled):
    Path("a.md").write_text(f"Expanding, $${claim}$$", encoding="utf-8")
    lines = ["import derive", f"d = derive.Derivation('Mine', given={SHAPES})", f"d.step({claim!r}, 'Expand.')"]
    Path("a.py").write_text("\n".join(lines), encoding="utf-8")
    given = [f"--given={shape}" for shape in SHAPES]

    proved = json.loads(command("prove", claim, *given, "--json")[1])
    (checked,) = json.loads(command("check", "a.md", *given, "--json")[1])
    (run,) = json.loads(command("run", "a.py", "--json")[1])

    assert proved["verdict"] == verdict and all(proved[key] for key in filled)
    for other in (checked, run.get("failure") or run["steps"][0]):
        assert {key: other[key] for key in SAME} == {key: proved[key] for key in SAME}
        assert proved.keys() - other.keys() <= {"certificate", "working", "argument"}
    assert [step["working"] for step in run["steps"]] == [proved["working"]] * (verdict == "proved")


def test_solve_and_run_agree(command):
    Path("a.py").write_text("import derive\nd = derive.minimize('||x - v||^2 + ||x||^2', 'x')", encoding="utf-8")
    solved = json.loads(command("solve", "||x - v||^2 + ||x||^2", "--for", "x", "--json")[1])
    (run,) = json.loads(command("run", "a.py", "--json")[1])
    assert solved == {key: run[key] for key in solved}
    assert all(
        step.keys() >= {*SAME, "working", "number", "checked", "definitions", "rests_on"} for step in solved["steps"]
    )
