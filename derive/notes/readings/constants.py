"""Lines that hold only up to a constant: log-likelihoods that drop terms, and ∝."""

from collections.abc import Sequence
from dataclasses import replace

from derive import operators as ops
from derive.notation import unicode
from derive.notes.prose.trees import family
from derive.notes.readings.attempts import Result
from derive.notes.readings.deciding import decide, seems_true
from derive.notes.readings.posing import PosedLine, symbols_of
from derive.prover.verdict import Verdict
from derive.terms import Op, Statement, Term, build
from derive.terms.binding import fresh, substitute, unfold
from derive.terms.statement import equal

_TRIALS = 12
_USUAL_VARIABLES = ("w", "beta", "theta", "mu", "B", "W", "x")
_LIKELIHOOD_OPS = (ops.log, ops.density, ops.exp)


def main_variable(problem: PosedLine, parameters: Sequence[str]) -> Term | None:
    """What a constant must not depend on: the first parameter that is not data, or else the usual letter."""
    if not problem.claim.left.is_scalar:
        return None
    symbols = symbols_of(*problem.claim.sides)
    wanted = [*(family(name) for name in parameters if name not in ("X", "y", "Y", "x", "t")), *_USUAL_VARIABLES]
    return next((symbols[name] for letter in wanted for name in symbols if family(name) == letter), None)


def is_likelihood(problem: PosedLine) -> bool:
    return any(node.op in _LIKELIHOOD_OPS for node in problem.claim.left.walk())


def _seems_true(claim: Statement, problem: PosedLine) -> bool:
    return seems_true(claim, problem.facts, _TRIALS)


def _same_slope(left: Term, right: Term, variable: Term) -> Statement:
    return equal(build.derivative(left, variable), build.derivative(right, variable))


def _concluded(result: Result, verdict: Verdict, how: str) -> Result:
    reason = {"proved": how, "refuted": f"it is false even {how}", "unknown": f"no proof was found that it holds {how}"}
    return replace(result, status=verdict.verdict, reason=reason[verdict.verdict], verdict=verdict)


def up_to_a_term(result: Result, problem: PosedLine, variable: Term) -> Result:
    verdict = decide(_same_slope(*problem.claim.sides, variable), problem.facts)
    return _concluded(result, verdict, f"up to a term that does not depend on {unicode(variable)}")


def up_to_a_factor(result: Result, problem: PosedLine, variable: Term) -> Result:
    """Between densities ∝ allows a factor. Between their logarithms, authors let it drop terms as well."""
    left, right = map(unfold, problem.claim.sides)
    if _is_density(left) and _is_density(right):
        verdict = decide(_same_slope(ops.log(left), ops.log(right), variable), problem.facts)
        return _concluded(result, verdict, f"up to a factor that does not depend on {unicode(variable)}")
    how = f"up to a factor and a term that do not depend on {unicode(variable)}"
    verdict = decide(_same_chords(left, right, variable), problem.facts)
    return _concluded(result, verdict, how)


def _is_density(term: Term) -> bool:
    if term.op in (Op.MUL, Op.DIV, Op.PRODUCT):
        return any(map(_is_density, term.args))
    return term.op in (ops.exp, ops.density)


def _same_chords(left: Term, right: Term, variable: Term) -> Statement:
    """f = cg + d exactly if (f(u) − f(v))(g(w) − g(v)) = (f(w) − f(v))(g(u) − g(v)) for all u, v and w."""
    first = fresh(variable, [left, right, variable])
    second = fresh(variable, [left, right, variable, first])

    def rise(function: Term, point: Term) -> Term:
        return build.sub(substitute(function, {variable: point}), function)

    return equal(build.mul(rise(left, first), rise(right, second)), build.mul(rise(left, second), rise(right, first)))


def seems_rescaled(problem: PosedLine, variable: Term) -> bool:
    """Whether one side is a multiple of the other, with or without a constant term, and the multiple is not 1."""
    left, right = map(unfold, problem.claim.sides)
    is_affine = _seems_true(_same_chords(left, right, variable), problem)
    return is_affine and not _seems_true(_same_slope(left, right, variable), problem)


def seems_to_drop_terms(problem: PosedLine, variable: Term) -> bool:
    """The sides differ by a constant, and the constant terms that the right side keeps are as they were."""
    left, right = map(unfold, problem.claim.sides)
    if not _seems_true(_same_slope(left, right, variable), problem):
        return False
    kept = [term for term in _summands(right) if variable.data not in symbols_of(term)]
    steady = {name for name, each in symbols_of(left).items() if _seems_true(_same_slope(left, right, each), problem)}
    if not steady.issuperset(symbols_of(*kept)):
        return False
    keeps_a_number = any(not symbols_of(term) for term in kept)
    return not (keeps_a_number and steady.issuperset(symbols_of(left)))


def _summands(term: Term) -> list[Term]:
    return [each for part in term.args for each in _summands(part)] if term.op in (Op.ADD, Op.NEG) else [term]
