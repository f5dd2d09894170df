"""What the head of a generated function says, in any form of the code."""

from collections.abc import Iterable, Sequence

from derive.codegen.lines import Line, code
from derive.codegen.names import Names
from derive.derivation.exports import Export, Parameter
from derive.notation import describe, unicode
from derive.operators import written_out
from derive.optimise.covariance.steps import CovarianceSteps
from derive.optimise.optimisation import Optimisation
from derive.optimise.variance import VarianceSteps
from derive.script import Derivation
from derive.terms import InputError, Op, Relation, Statement, Term
from derive.terms.binding import unfold
from derive.terms.existence import conditions
from derive.terms.statement import equal, nonnegative, positive


def no_code(derivation: Derivation) -> str:
    return f"{derivation.title} has no code: it solves no problem and exports no formula"


def require_optimal(problem: Optimisation) -> None:
    if not all("optimal" in part.done for part in problem.parts):
        raise InputError("no step shows that the solution is optimal: call solve() on the problem, or optimal()")


def returned_by(problem: Optimisation, types: Sequence[str]) -> str:
    """Among several results, a variance is marked, so that an estimator can tell it from an intercept."""
    spreads = [part.symbol for part in problem.parts if isinstance(part, VarianceSteps | CovarianceSteps)]
    pairs = zip(problem.unknowns, types, strict=True)
    marked = (f'Annotated[{kind}, "spread"]' if unknown in spreads else kind for unknown, kind in pairs)
    return f"tuple[{', '.join(marked)}]" if types[1:] else types[0]


def task_of(problem: Optimisation) -> str:
    task = f"{problem.verb} {unicode(problem.objective)} over {_and(map(unicode, problem.unknowns))}"
    return task + (f", subject to {_and(map(unicode, problem.constraints))}." if problem.constraints else ".")


def about_export(export: Export) -> list[str]:
    trust = "" if export.step.verdict == "proved" else "This rests on a cited theorem, which is tested but not proved."
    return [f"{export.about.rstrip('.')}: {unicode(unfold(export.formula))}.", trust]


def assumed_by(derivation: Derivation, export: Export) -> list[Statement]:
    return [*_relaxed_facts(derivation), *export.step.given, *conditions(export.formula, written_out(export.formula))]


def answer_of(problem: Optimisation) -> str:
    assignments = [assignment for part in problem.parts for assignment in part.assignments]
    if not assignments:
        return ""
    nodes = dict.fromkeys(node for _, formula in assignments for node in formula.walk())
    where = _and(unicode(equal(node, node.args[0])) for node in nodes if node.op is Op.NAMED)
    article = "a" if any(part.may_have_others for part in problem.parts) else "the"
    start = f"If {_and(map(describe, problem.conditions))}, {article}" if problem.conditions else article.title()
    formulas = _and(unicode(equal(*assignment)) for assignment in assignments)
    return f"{start} solution is {formulas}{f', where {where}' if where else ''}."


def _and(items: Iterable[str]) -> str:
    return " and ".join(items)


def source_of(export: Export) -> str:
    """The formula that the function computes, which may be only a part of what its step says."""
    formula, number = export.formula, export.step.number
    if formula.op is Op.NAMED:
        return f"From step {number}: {unicode(equal(formula, formula.args[0]))}"
    if equation := next((c for c in export.step.claims if c.relation is Relation.EQUAL and c.right == formula), None):
        return f"Step {number}: {unicode(equation)}"
    return f"From step {number}: {unicode(formula)}"


def _relaxed_facts(derivation: Derivation) -> list[Statement]:
    """A fitted variance is 0 on an exact fit, and a formula that exists there should accept it."""
    unknowns = [unknown for problem in derivation.problems for unknown in problem.unknowns if unknown.is_scalar]
    relaxed = {positive(unknown): nonnegative(unknown) for unknown in unknowns}
    return [relaxed.get(fact, fact) for fact in derivation.facts]


def signature_of(name: str, parameters: Sequence[str], returns: str) -> list[Line]:
    return code(f"def {name}({', '.join(parameters)}) -> {returns}:", indent="")


def shapes_of(parameters: Sequence[Parameter], names: Names) -> str:
    shapes = [f"{names.of(symbol)} is {symbol.shape}" for symbol in symbols_of(parameters) if not symbol.is_scalar]
    return ", ".join(shapes) + "." if shapes else ""


def symbols_of(parameters: Sequence[Parameter]) -> list[Term]:
    return [parameter.symbol for parameter in parameters]
