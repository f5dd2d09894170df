"""What the givens say of an optimum. Beside an argmin, a given such as 1ᵀw = 1 may be meant as its constraint."""

from collections.abc import Iterable, Sequence

from derive.notation.choices import Amendment
from derive.notation.elaboration.dependence import is_model
from derive.notation.elaboration.reader import Reader
from derive.notation.printing.text import unicode
from derive.terms import Op, Relation, Statement, Term, build
from derive.terms.binding import free_symbols
from derive.terms.existence import symbols_in
from derive.terms.optimum import Optimum, is_optimiser
from derive.terms.places import is_place

_NO_CONSTRAINT = (Op.NORMAL, Op.DERIVATIVE, Op.EXPECTATION, Op.COVARIANCE)


def find_gaps(reader: Reader, optimum: Term) -> None:
    """In a claim, the prover and the refuter allow for such a given themselves, unless it looks like a definition."""
    facts, problem = reader.facts or (), Optimum.of(optimum)
    results = [part for fact in facts if optimum in fact.sides for side in fact.sides for part in build.parts(side)]
    unknowns = {*problem.variables, *results}
    settled = {*problem.bounds(facts), *problem.constraints, *(() if reader.is_in_given else reader.scope.facts)}
    for fact in (fact for fact in facts if fact not in settled and not unknowns.isdisjoint(symbols_in(fact))):
        if fact.relation is Relation.UNEQUAL or any(n.op in _NO_CONSTRAINT or is_optimiser(n) for n in fact.walk()):
            continue
        if _is_put_to_use(reader, fact, problem, unknowns) or is_model(reader, fact, problem.variables):
            continue
        if reader.is_in_given or (fact.relation is Relation.EQUAL and fact.left.op in (Op.SYMBOL, Op.ENTRY)):
            question = f'Is {unicode(fact)} a constraint of the {optimum.data}? If so, write it there after "s.t."'
            reader.gap(question, fact.left.span, *(each.data for each in symbols_in(fact)), spoils_proofs=True)


def check_subjects(reader: Reader, objective: Term, unknowns: Sequence[Term], stated: Iterable[Statement]) -> None:
    """To minimise ‖r‖² over w subject to r = y − Xw is to vary r too, and not to hold it fixed."""
    for constraint in (each for each in stated if each.relation is Relation.EQUAL and each.left.op is Op.SYMBOL):
        subject = constraint.left
        if subject not in unknowns and subject in free_symbols(objective) and {*unknowns} & {*symbols_in(constraint)}:
            move = f"If so, name it among the unknowns; if not, write {unicode(subject)} on the right."
            reader.gap(f"Does {unicode(subject)} vary too? {move}", subject.span, subject.data, spoils_proofs=True)


def claimed(reader: Reader, side: Term) -> Term:
    """Given v = argmin f, the claim v = a says that a is the only minimiser, or perhaps just that it is one."""
    facts = reader.facts or () if side.op is Op.SYMBOL else ()
    for optimum in (each for fact in facts if side in fact.sides for each in fact.sides if is_optimiser(each)):
        name = unicode(side)
        every = Amendment(f"{name} may be any point of the {optimum.data}", "leave it so", "stated")
        some = Amendment(f"{name} need only be one point of it", f"define {name} with :=")
        return reader.doubt(("optimiser", side.data), side.span, (side, every), (build.named(side.data, optimum), some))
    return side


def _is_put_to_use(reader: Reader, fact: Statement, problem: Optimum, unknowns: set[Term]) -> bool:
    """The fact gives the value of a symbol, and the objective or the claim uses that symbol or its formula."""
    moving = {node.data for node in problem.objective.walk() if node.op is Op.NAMED}
    names = {symbol.data for symbol in symbols_in(fact)}
    if fact.relation is not Relation.EQUAL or names & moving or any(map(is_place, fact.left.args)):
        return bool(names & moving)
    if not any({*problem.variables}.isdisjoint(free_symbols(side)) for side in fact.sides):
        return False  # it ties the variables to each other
    subject = fact.left.args[0] if fact.left.op is Op.ENTRY else fact.left
    is_claimed = subject.op is Op.SYMBOL and subject not in unknowns and subject.data in reader.survey.in_formulas
    written = reader.survey.in_formulas | {symbol.data for symbol in (subject, *free_symbols(problem.objective))}
    return is_claimed or (not reader.is_in_given and names <= written)
