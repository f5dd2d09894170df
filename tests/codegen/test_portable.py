"""The portable form on NumPy, and on a library that has nothing but the array API standard."""

import re

import array_api_strict as strict
import numpy as np
import pytest
from scipy import sparse

import derive
from derive import library
from derive.audit import check_forms
from derive.codegen import compiled, listing
from tests.codegen.portable_cases import BROKEN, DATA, SMOOTH, SOLVERS, derived, listed, parts, prepared
from tests.codegen.test_exports import SUMS, exported
from tests.sampling import sampled

LOCAL = ("objective", "gradient", "hessian", "newton_step")
FUNCTIONS = [*((name, "solve") for name in SOLVERS), *((name, role) for name in SMOOTH for role in LOCAL)]


@pytest.mark.parametrize("name", sampled([*SOLVERS, "Poisson", "within constraints"], 4))
def test_each_kind_of_problem_passes_its_audit(name):
    reports = check_forms(derived(name), portable=compiled(derived(name), portable=True))["portable"]
    assert len(reports) == (1 if name in SOLVERS else 4)
    for report in reports:
        report.require()


def test_the_audit_of_the_form_fails_the_normal_equations():
    def solve(X, y):
        return np.linalg.solve(X.T @ X, X.T @ y)

    assert not derive.audit_solver(solve, "ols", portable=True).passed


@pytest.mark.parametrize("name", SOLVERS)
def test_a_solver_is_short_has_no_inverse_and_names_its_steps(name):
    source = derive.generate(derived(name), portable=True)
    assert len(source.splitlines()) < 80
    assert not re.search(r"inv\(|lstsq|\bnp\.", source)
    lines = listing(derived(name), portable=True)
    first = next(k for k, line in enumerate(lines) if line.text.lstrip().startswith("# Step"))
    assert all(line.steps for line in lines[first:])


@pytest.mark.parametrize(("name", "role"), FUNCTIONS)
def test_the_standard_is_enough_and_the_type_and_device_are_kept(name, role):
    function, arguments = prepared(name, role)
    device = strict.Device("device1")
    found = parts(function(*(strict.asarray(each, dtype=strict.float32, device=device) for each in arguments)))
    assert {(part.dtype, part.device) for part in found} == {(strict.float32, device)}
    found = tuple(part.to_device(strict.Device("CPU_DEVICE")) for part in found)
    assert listed(found) == pytest.approx(listed(function(*arguments)), rel=1e-3, abs=1e-4)


@pytest.mark.parametrize(("name", "changes", "message"), BROKEN)
def test_a_broken_condition_raises(name, changes, message):
    function, arguments = prepared(name, **changes)
    with pytest.raises(ValueError, match=message):
        function(*arguments)


@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_dummies_beside_an_intercept_are_dependent_at_any_length(kind):
    solve = derived("intercept").solver(portable=True)
    for length in (10, 1_000, 200_000):
        dummies = (np.arange(length)[:, None] % 3 == np.arange(3)).astype(kind)
        with pytest.raises(ValueError, match="no unique optimum"):
            solve(dummies, dummies[:, 0])
        assert solve(dummies[:, :2], dummies[:, 0])[0] == pytest.approx([1, 0], abs=1e-3)


def test_a_constant_column_has_no_covariance_however_it_is_centred():
    fit = derive.minimize(r"n \log\det T + tr(T^{-1} X' (I - 1 1'/n) X)", "T", ["X: n x p"])
    solve = fit.solver(portable=True)
    assert solve(np.array([[1.7e9], [1.7e9 + 480]])) == pytest.approx(240**2, rel=1e-12)
    with pytest.raises(ValueError, match="constant"):
        solve(np.column_stack([np.full(7, 0.1), DATA["y"]]))
    assert "outer(xp.ones(n, **like), xp.ones" not in solve.source


@pytest.mark.parametrize(
    "y",
    [
        DATA["y"][:, None],
        DATA["y"][:6],
        DATA["y"] + 0j,
        np.ma.masked_less(DATA["y"], 0),
        sparse.csr_array([[1.0]]),
        "y",
    ],
    ids=["column", "short", "complex", "masked", "sparse", "text"],
)
def test_an_argument_that_would_be_misread_is_refused_by_name(y):
    with pytest.raises(ValueError, match=r"y must be a plain, real array of shape \('n',\)"):
        derived("ridge").solver(portable=True)(DATA["X"], y, 1.0)


def test_lists_and_integers_are_numbers_and_a_python_number_changes_no_type():
    solve = derived("ridge").solver(portable=True)
    assert solve([[1], [1]], np.array([1, 2]), 1) == pytest.approx([1])
    assert solve(np.ones((2, 1), np.float32), [1, 2], np.float64(1)).dtype == np.float32


def test_a_literal_size_is_held_to():
    solve = derive.minimize("||y - Xw||^2", "w", ["X: 4 x 2", "y: 4"]).solver(portable=True)
    with pytest.raises(ValueError, match="X must have 4 rows"):
        solve(DATA["X"][:, :2], DATA["y"])


@pytest.mark.parametrize("name", SMOOTH)
def test_newtons_steps_reach_the_optimum_of_the_production_solver(name):
    step, arguments = prepared(name, "newton_step")
    count = len(derived(name).problem.unknowns)
    point, data = [0.1 * each for each in arguments[:count]], arguments[count:]
    for _ in range(60):
        point = [each + move for each, move in zip(point, parts(step(*point, *data)), strict=True)]
    assert listed(tuple(point)) == pytest.approx(listed(derived(name).solver()(*data)), rel=1e-10)


def test_the_step_of_a_maximum_goes_up():
    fit = derive.maximize(r"a t - \exp(t)", "t", ["a > 0", r"t \in \R"])
    module = compiled(fit, portable=True)
    assert [getattr(module, role)(0.0, 3.0) for role in LOCAL] == pytest.approx([-1, 2, -1, 2])


def test_a_softmax_forms_nothing_with_a_row_and_a_column_for_each_sample():
    assert "eye(n" not in derive.generate(derived("softmax"), portable=True)


@pytest.mark.parametrize("formula", SUMS)
def test_an_exported_sum_has_its_value_under_the_standard(formula):
    data = DATA | {"z": DATA["v"], "S": DATA["Q"]}
    (export,) = exported(formula).exports
    found = exported(formula).solver("value", portable=True)(*(strict.asarray(data[n]) for n, _ in export.parameters))
    assert np.asarray(found) == pytest.approx(SUMS[formula](**data), rel=1e-12)


@pytest.mark.parametrize(("name", "role"), [("mle", "covariance"), ("map", "covariance"), ("projection", "solve")])
@pytest.mark.slow
def test_the_exported_solves_of_the_library_are_backward_stable(name, role):
    derive.assert_solves(library.load(name).solver(role, portable=True), name, role=role)


@pytest.mark.parametrize(
    ("objective", "constraints", "why"),
    [("||y - Xw||^2 + ||w||_1", [], "‖w‖₁ is in pieces"), ("||y - Xw||^2", ["w >= 0"], "is an inequality")],
)
def test_what_is_not_covered_is_refused_by_name(objective, constraints, why):
    with pytest.raises(derive.InputError, match=f"solve has no portable form: .*{why}"):
        derive.generate(derive.minimize(objective, "w", ["X: n x p"], constraints), portable=True)


def test_no_name_of_the_users_takes_the_place_of_a_helper():
    d = derive.Derivation("Signs", given=[r"t \in \R"])
    d.export("sign", d.step("sign(t) t = sign(t) t", "It is what it is."), "The size")
    with pytest.raises(derive.InputError, match="is called sign"):
        derive.generate(d, portable=True)
    fit = derive.minimize("||b - R A||^2 + valid ||A||^2", "A", ["R: n x p", "b: n", "A: p", "valid > 0"])
    assert fit.solver(portable=True)([[1.0]], [2.0], 1.0) == pytest.approx([1])


def test_the_commands_write_it_test_it_and_say_what_they_leave_out(command, tmp_path):
    status, printed = command("code", "ridge", "--portable", "-o", "s.py", "--tests", "test_s.py")
    assert status == 0
    assert "path has no portable form: it is an iteration" in printed
    assert "portable=True" in (tmp_path / "test_s.py").read_text(encoding="utf-8")
    status, printed = command("solve", r"\sum_i \exp(x_i^T w) + ||w||^2", "--for", "w", "--portable", "-o", "t.py")
    assert (status, "newton_step(w, X)" in printed) == (0, True)
    assert command("code", "ols", "--portable", "--textbook")[0] == command("code", "svm", "--portable")[0] == 2
    assert "in portable form, solve" in command("run", "ols")[1]
