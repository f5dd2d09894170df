"""Check matrix derivations for all sizes, and generate solvers from them."""

from importlib import import_module
from typing import Any

# Loaded on first use, so that a command which needs neither SymPy nor NumPy starts quickly.
_HOMES = {
    "Derivation": "derive.script",
    "Exercises": "derive.exercises.sheet",
    "InputError": "derive.terms",
    "Optimisation": "derive.optimise.optimisation",
    "StepError": "derive.derivation.ledger",
    "assert_solves": "derive.testing",
    "audit_solver": "derive.testing",
    "check": "derive.notes.check",
    "generate": "derive.codegen",
    "generated_function": "derive.codegen",
    "maximize": "derive.script",
    "minimize": "derive.script",
    "written": "derive.script",
    "prove": "derive.prover.prove",
}
# What SymPy lacks, or gets wrong, for use in scripts.
_SYMBOLIC = (
    "Applied Argmax Argmin AtLeast Covariance Density Distributed Equal Expectation Gradient Greater Hessian Norm"
    " Normal Pinv Rank Scalar SquaredNorm SumOver"
)
_HOMES |= dict.fromkeys(_SYMBOLIC.split(), "derive.notation.symbolic")
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'derive' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
