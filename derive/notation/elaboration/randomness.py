"""Distributions and moments: what they say, and what they may say that is not read."""

import re
from collections.abc import Sequence

from derive import operators as ops
from derive.notation.elaboration.dependence import random_symbols
from derive.notation.elaboration.reader import Reader
from derive.notation.names import Name
from derive.notation.printing.text import unicode
from derive.notation.syntax import Node
from derive.terms import InputError, Op, Relation, Statement, Term, build
from derive.terms.binding import free_symbols
from derive.terms.existence import symbols_in
from derive.terms.statement import equal

_OFTEN_RANDOM = {*"euvxyzUVXYZ", "epsilon", "eta", "f"}
_OFTEN_FIXED = {*"abck", "mu"}


def distributed(reader: Reader, left: Term, normal: Term, *, is_given: bool) -> list[Statement]:
    """Of one entry, it is a marginal. As a given it makes the entries independent, unless more is said of them."""
    if not is_given or not any(each.op is Op.UNIT for each in free_symbols(left)):
        return [Statement(left, Relation.DISTRIBUTED, normal)]
    if left.op is not Op.ENTRY or left.args[0].op is Op.ROW or not normal.is_scalar:
        raise InputError("give the distribution of the whole vector, as in y ~ N(Xw, σ²I)", left.span)
    (vector, unit), (mean, variance) = map(reader.now, left.args), normal.args
    if unit in free_symbols(variance):
        spread = ops.diag(_stacked(variance, unit))
    else:
        spread = build.mul(variance, build.identity(unit.shape.rows))
    joint = Statement(vector, Relation.DISTRIBUTED, build.normal(_stacked(mean, unit), spread))
    if any(fact != joint and _relates_entries(fact, vector) for fact in reader.facts or ()):
        return [equal(build.expectation(vector), _stacked(mean, unit)), equal(build.covariance(left), variance)]
    reader.note(f"the entries that are drawn from {unicode(normal)} are independent")
    return [joint]


def _stacked(entry: Term, unit: Term) -> Term:
    """The vector with this entry at each index."""
    if unit in free_symbols(entry):
        return build.summation(build.mul(entry, unit), unit)
    return build.zero(unit.shape) if entry == build.number(0) else build.mul(entry, build.ones(*unit.shape))


def _relates_entries(fact: Statement, vector: Term) -> bool:
    """Whether the fact gives a distribution, or a second moment, of more than one entry at a time."""
    spreads = [fact.left] if fact.relation is Relation.DISTRIBUTED else []
    spreads += [node for node in fact.walk() if node.op is Op.COVARIANCE]
    spreads += [node for node in fact.walk() if node.op is Op.EXPECTATION and node.args[0] != vector]
    for spread in (each for each in spreads if vector in free_symbols(each)):
        uses = {node for node in spread.walk() if vector in node.args}
        has_sum = any(node.op is Op.SUM for node in spread.walk())
        if has_sum or len(uses) != 1 or uses.pop().op is not Op.ENTRY:
            return True
    return False


def check_moment(reader: Reader, node: Node, moment: Term) -> None:
    """A moment is over all that is random. Its subscript may ask for less, and its argument may be meant as random."""
    if not (facts := reader.facts) or not (random := random_symbols(facts)):
        return
    names = [symbol.data for symbol in free_symbols(moment)]
    if node.over and not _is_over_all(node.over, moment, facts, random):
        question = f"{node.text} may be taken over only some of what is random; drop the subscript if it is over all."
        reader.gap(question, node.span, *names, spoils_proofs=True)
    driven = _driven(facts, random)
    for argument in moment.args:
        symbols = [each for each in free_symbols(argument) if each.op is Op.SYMBOL]
        fixed = [each for each in symbols if each not in driven]
        if len(fixed) < len(symbols):
            suspects = [each for each in fixed if _is_a_second_variable(each, argument)]
        else:
            suspects = [each for each in fixed if _may_be_meant_as_random(each, argument, moment)]
        for symbol in suspects:
            question = f"Is {unicode(symbol)} random? Give its distribution or its mean, or take it out of {node.text}."
            reader.gap(question, node.span, symbol.data, spoils_proofs=True)


def _is_a_second_variable(symbol: Term, argument: Term) -> bool:
    """The y of E[xy] and Var(x + y). A vector that multiplies noise, as x does in Var(xᵀw), is a fixed input."""
    summands = argument.args if argument.op is Op.ADD else ()
    is_summand = symbol in summands or build.neg(symbol) in summands
    is_scaled = all(each.is_scalar for each in free_symbols(argument) if each != symbol)
    return symbol.data in (*"uxyzXYZ",) and (symbol.is_scalar or is_summand or is_scaled)


def _may_be_meant_as_random(symbol: Term, argument: Term, moment: Term) -> bool:
    """Nobody writes Var(f) of a constant, but E[Xβ] is common."""
    letter = Name.of(symbol.data).letter
    if argument != symbol:
        return letter in _OFTEN_RANDOM and letter.islower()
    return letter not in _OFTEN_FIXED if moment.op is Op.COVARIANCE else letter in _OFTEN_RANDOM


def _driven(facts: Sequence[Statement], random: set[Term]) -> set[Term]:
    """Given y = Hx + v, the noise reaches y and not x. Where no symbol stands alone, it may reach any."""
    drawn = (free_symbols(fact.left) for fact in facts if fact.relation is Relation.DISTRIBUTED)
    reached, ties = random.union(*drawn), []
    for fact in (fact for fact in facts if fact.relation is Relation.EQUAL):
        sides = ({each for each in free_symbols(side) if each.op is Op.SYMBOL} for side in fact.sides)
        inside = set(symbols_in(fact))
        ties.append((inside, next((each for each in sides if len(each) == 1 and not each & random), inside)))
    while more := [subjects for inside, subjects in ties if inside & reached and subjects - reached]:
        reached.update(*more)
    return reached


def _is_over_all(subscript: str, moment: Term, facts: Sequence[Statement], random: set[Term]) -> bool:
    head, _, law = subscript.partition("~")
    if "|" in subscript or law.startswith("N"):
        return False
    words = re.findall("[A-Za-z]+", head)
    named = [symbol for symbol in {*symbols_in(*facts), *free_symbols(moment)} if Name.of(symbol.data).letter in words]
    is_the_only_noise = len(random) == 1 and (not named or bool(_sources(named, facts, random, only_subjects=True)))
    return is_the_only_noise or _sources(free_symbols(moment), facts, random) <= set(named)


def _sources(
    symbols: Sequence[Term], facts: Sequence[Statement], random: set[Term], *, only_subjects: bool = False
) -> set[Term]:
    """The random symbols that these may depend on."""
    reached = list(symbols)
    for symbol in reached:
        for fact in (fact for fact in facts if fact.relation in (Relation.EQUAL, Relation.DISTRIBUTED)):
            is_tied = fact.relation is Relation.EQUAL and symbol not in random and not only_subjects
            if symbol in (symbols_in(fact) if is_tied else [*free_symbols(fact.left)][:1]):
                reached += [each for each in symbols_in(fact) if each not in reached]
    return random.intersection(reached)
