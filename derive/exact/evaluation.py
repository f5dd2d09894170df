"""The value of a term, and the truth of a statement, at values that the caller gives."""

from collections.abc import Mapping, Sequence

from flint import ctx

from derive.arithmetic.limits import PRECISION, Budget, Declined, NoValue, OutOfWork
from derive.arithmetic.order import Truth
from derive.exact.evaluating.inspection import parts_like, plain
from derive.exact.evaluating.judge import examine
from derive.exact.sampling.constraints import Constraints
from derive.exact.values import Value, chosen_indices, shown, to_example
from derive.terms import InputError, LimitError, Statement, Term
from derive.terms.existence import conditions

WORK = 1_000_000


def evaluate(term: Term, values: Mapping[str, Value], facts: Sequence[Statement] = ()) -> Value:
    """The exact value, or a list of them for several unknowns. Irrational entries come as text.

    The facts say which symbols are random and bound the variables of optima; they are not checked.
    Raises InputError where the term has no value.
    """
    problem = Constraints(facts, [term], draws=values.__contains__)
    [term] = problem.terms
    problem.symbols = [
        s for s in problem.symbols if s.data in values or (s in problem.needs([term]) and s not in problem.model.laws)
    ]
    try:
        with ctx.workprec(PRECISION):
            point = problem.point(to_example(problem, values), Budget(WORK))
            found = point.inside(chosen_indices(point, [term], values)).parts(term)
            parts = list(map(shown, found, parts_like(term)))
    except NoValue as cause:
        raise (LimitError if isinstance(cause, Declined) else InputError)(f"there is no exact value: {cause}") from None
    except OutOfWork:
        raise LimitError("there is no exact value: it takes too much work") from None
    return parts if len(parts) > 1 else parts[0]


def holds(statement: Statement, values: Mapping[str, Value], facts: Sequence[Statement] = ()) -> bool | None:
    """Whether the statement holds at the values, for every value of its free indices.

    None where that cannot be shown either way: something written does not exist there, a value is missing or not
    exact, irrational sides agree to many digits, or no point beats a claimed optimum that is not quadratic.
    The facts say which symbols are random and bound the variables of optima; they are not checked.
    """
    problem = Constraints(facts, statement.sides, draws=values.__contains__)
    problem.symbols = problem.needs(problem.terms + problem.model.parameters)
    try:
        with ctx.workprec(PRECISION):
            point = problem.point(to_example(problem, values), Budget(WORK))
            if not problem.is_met(point, [condition.map(plain) for condition in conditions(*problem.terms)]):
                return None
            truth = examine(point, statement.map(problem.plain)).truth
    except (NoValue, OutOfWork, InputError):
        return None
    return None if truth is Truth.CLOSE else truth is Truth.TRUE
