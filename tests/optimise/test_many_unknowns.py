"""With five unknowns, an example of the equations has to solve them together, at sizes that leave room."""

import numpy as np
import pytest

import derive
from derive.codegen import compiled
from tests.sampling import sampled

FIT = "||y - A a - B b - C c - F f - G g||^2"


@pytest.mark.parametrize("penalised", sampled(["", "abc", "abcfg"], 3))
def test_five_blocks_of_columns_give_the_fit_of_all_of_them(penalised):
    objective = FIT + "".join(f" + 4||{name}||^2" for name in penalised)
    derivation = derive.minimize(objective, list("abcfg"), [f"{name}: n x p_{k}" for k, name in enumerate("ABCFG")])
    assert {step.verdict for step in derivation.steps} == {"proved"}
    assert "only solution" in " ".join(step.reason for step in derivation.steps)
    rng = np.random.default_rng(0)
    blocks, y = dict(zip("ABCFG", rng.standard_normal((5, 30, 2)), strict=True)), rng.standard_normal(30)
    rows = np.vstack([np.hstack([*blocks.values()]), 2 * np.eye(10)[: 2 * len(penalised)]])
    expected = np.linalg.lstsq(rows, np.pad(y, (0, len(rows) - 30)))[0]
    assert np.concatenate(compiled(derivation).solve(y=y, **blocks)) == pytest.approx(expected, rel=1e-10)


@pytest.mark.slow
@pytest.mark.parametrize("names", ["stuv", "stuvwz"])
def test_blocks_of_free_sizes_are_not_taken_for_dependent(names):
    objective = "||y" + "".join(f" - {name.upper()} {name}" for name in names) + "||^2"
    assert "only solution" in " ".join(step.reason for step in derive.minimize(objective, list(names)).steps)
