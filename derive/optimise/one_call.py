"""From an objective that nobody foresaw to its checked derivation."""

from derive.derivation.derivation import Derivation, Formulas
from derive.notation import Formula


def minimize(objective: Formula, over: Formulas, given: Formulas = (), subject_to: Formulas = ()) -> Derivation:
    """Derive the minimiser of a quadratic, or of a negative Gaussian log-likelihood, and check each step."""
    return Derivation("Minimisation", given=given).minimize(objective, over, subject_to).solve()


def maximize(objective: Formula, over: Formulas, given: Formulas = (), subject_to: Formulas = ()) -> Derivation:
    """Derive the maximiser of a concave quadratic, or of a Gaussian likelihood, and check each step."""
    return Derivation("Maximisation", given=given).maximize(objective, over, subject_to).solve()
