"""Distributions, moments and independence: what they say, and what they may say that is not read."""

from collections.abc import Sequence
from itertools import combinations

from derive import operators as ops
from derive.notation.elaboration import conditions
from derive.notation.elaboration.reader import Reader, is_column, is_matrix
from derive.notation.elaboration.survey import MOMENTS
from derive.notation.names import Name
from derive.notation.printing.text import unicode
from derive.notation.syntax import Kind, Node, unbracketed
from derive.terms import ONE, InputError, Op, Relation, Statement, Term, build, chance
from derive.terms.binding import free_symbols, unfold
from derive.terms.statement import equal

_OFTEN_RANDOM = {*"euvxyzUVXYZ", "epsilon", "eta", "f"}
_NOISES = {*"euvUV", "epsilon", "eta"}
_OFTEN_FIXED = {*"abck", "mu"}


def distributed(reader: Reader, left: Term, normal: Term, *, is_given: bool) -> list[Statement]:
    """Of one entry or row, it is a marginal. As a given it makes them independent, unless more is said of them."""
    left = conditions.without_conditions(reader, left, normal) if is_given else left
    if not is_given or not any(each.op is Op.UNIT for each in free_symbols(left)) or _is_a_marginal(left):
        return [Statement(left, Relation.DISTRIBUTED, normal)]
    if left.op not in (Op.ENTRY, Op.ROW):
        raise InputError("give the distribution of one symbol, as in y ~ N(Xw, σ²I) or yᵢ ~ N(xᵢᵀw, σ²)", left.span)
    if reader.is_draft:
        return [Statement(left, Relation.DISTRIBUTED, normal)]
    (whole, unit), (mean, variance) = left.args, normal.args
    if left.op is Op.ROW:
        joint = Statement(left, Relation.DISTRIBUTED, normal)
    else:
        spread = build.mul(variance, build.identity(unit.shape.rows))
        spread = ops.diag(chance.gathered(left, variance)) if unit in free_symbols(variance) else spread
        joint = Statement(whole, Relation.DISTRIBUTED, build.normal(chance.gathered(left, mean), spread))
    symbol = (chance.line_of(joint.left) or [joint.left])[0]
    if any(fact != joint and _relates_entries(fact, symbol) for fact in reader.facts or ()):
        if whole.op is Op.ROW:
            raise InputError("give the distribution of the whole row, as in xᵢ ~ N(μ, Σ)", left.span)
        marginal = Statement(build.mul(build.transpose(whole), unit), Relation.DISTRIBUTED, normal)
        moments = (build.expectation(symbol), chance.gathered(left, mean)), (build.covariance(left), variance)
        return [*(equal(*pair) for pair in moments), marginal]
    reader.note(
        f"the {'entries' if left.is_scalar else 'vectors'} that are drawn from {unicode(normal)} are independent"
    )
    return [joint]


def _is_a_marginal(left: Term) -> bool:
    """yᵀeᵢ ~ N(m, s) speaks of each entry alone, and says nothing of independence."""
    return left.op is Op.MUL and [each.op for each in left.args] == [Op.TRANSPOSE, Op.UNIT]


def _relates_entries(fact: Statement, vector: Term) -> bool:
    """Whether the fact gives a distribution, or a second moment, of more than one entry at a time."""
    spreads = [fact.left] if fact.relation is Relation.DISTRIBUTED else []
    spreads += [node for node in fact.walk() if node.op is Op.COVARIANCE]
    spreads += [node for node in fact.walk() if node.op is Op.EXPECTATION and node.args[0] != vector]
    for spread in (each for each in spreads if vector in free_symbols(each)):
        uses = {node for node in spread.walk() if vector in node.args}
        has_sum = any(node.op is Op.SUM for node in spread.walk())
        if has_sum or len(uses) != 1 or uses.pop().op not in (Op.ENTRY, Op.ROW):
            return True
    return False


def moment(reader: Reader, node: Node, terms: Sequence[Term]) -> Term:
    """E, Cov or Var. It is over all that is random, unless a condition or its subscript holds some of that fixed."""
    operands, seen = [*map(chance.operand_of, terms)], [*chance.conditions_of(terms[-1])]
    if node.data != "E" and any(term.shape.cols != ONE for term in terms):
        raise InputError("a covariance is in the notation only for scalars and column vectors")
    if [*chance.conditions_of(terms[0])] not in ([], seen):
        raise InputError("the two arguments of a covariance have the same conditions")
    if node.data == "Var" and reader.excuse(node, f"{node.text} is the variance of its entries", "write that sum out"):
        return build.number(1)  # only its shape matters
    make = build.expectation if node.data == "E" else build.covariance
    plain = make(*operands)
    if (facts := reader.facts) and conditions.with_laws(facts):
        fixed = conditions.held_fixed(node, plain, facts) if node.over else []
        if fixed is None or (fixed and seen):
            question = f"{node.text} may be taken over only some of what is random; write what is fixed after a bar."
            reader.gap(question, node.span, *(symbol.data for symbol in free_symbols(plain)), spoils_proofs=True)
        seen = seen or fixed or []
        _ask_what_is_random(reader, node, plain, conditions.driven(facts))
        if reader.scope.is_from_prose:
            _note_what_is_fixed(reader, plain, conditions.driven(facts))
    return make(*(chance.given(operand, seen) for operand in operands))


def _note_what_is_fixed(reader: Reader, moment: Term, driven: set[Term]) -> None:
    """The text around a line may not say so. A name whose value is read beside the line is no constant."""
    valued = {reader.survey.name_of(claim.args[0]) for claim in reader.survey.claims[:-1]}
    for symbol in (each for each in free_symbols(moment) if each.op is Op.SYMBOL and each not in driven):
        reader.note("" if symbol.data in valued else f"{unicode(symbol)} is taken as fixed")


def _ask_what_is_random(reader: Reader, node: Node, moment: Term, driven: set[Term]) -> None:
    for argument in moment.args:
        symbols = [each for each in free_symbols(argument) if each.op is Op.SYMBOL]
        fixed = [each for each in symbols if each not in driven]
        if len(fixed) < len(symbols):
            suspects = [each for each in fixed if _is_a_second_variable(each, argument)]
        else:
            suspects = [each for each in fixed if _may_be_meant_as_random(each, argument, moment)]
        models = (fact.right for fact in reader.facts or () if fact.relation is Relation.EQUAL and fact.left in symbols)
        sums = (*map(unfold, models), *[unfold(argument)] * (len(fixed) < len(symbols)))
        suspects += [each for total in sums for each in _noise_in(total, moment) if each not in driven]
        for symbol in suspects:
            question = f"Is {unicode(symbol)} random? Give its distribution or its mean, or take it out of {node.text}."
            reader.gap(question, node.span, symbol.data, spoils_proofs=True)


def _noise_in(total: Term, moment: Term) -> list[Term]:
    """The summands that are named as noise is, such as the u of βx + u. The w of E[ŵ + w] is none."""
    letters = _NOISES | ({*"wN"} if moment.op is Op.COVARIANCE else set())
    summands = total.args[1:] if total.op is Op.ADD else ()
    return [each for each in summands if each.op is Op.SYMBOL and Name.of(each.data).letter in letters]


def _is_a_second_variable(symbol: Term, argument: Term) -> bool:
    """The y of E[xy] and Var(x + y). A vector that multiplies noise, as x does in Var(xᵀw), is a fixed input."""
    summands = argument.args if argument.op is Op.ADD else ()
    is_summand = symbol in summands or build.neg(symbol) in summands
    is_scaled = all(each.is_scalar for each in free_symbols(argument) if each != symbol)
    return symbol.data in (*"uxyzUVXYZ", "epsilon") and (symbol.is_scalar or is_summand or is_scaled)


def _may_be_meant_as_random(symbol: Term, argument: Term, moment: Term) -> bool:
    """Nobody writes Var(f) of a constant, but E[Xβ] is common."""
    letter = Name.of(symbol.data).letter
    if argument != symbol:
        return letter in _OFTEN_RANDOM and letter.islower()
    return letter not in _OFTEN_FIXED if moment.op is Op.COVARIANCE else letter in _OFTEN_RANDOM


def by_use(reader: Reader, facts: Sequence[Statement]) -> list[Statement]:
    """Where no distribution is given, what stands alone in a moment is random: x, in E[Ax + b] = A E[x] + b."""
    survey, facts = reader.survey, [*reader.scope.facts, *facts]
    if reader.is_draft or not survey.is_random or any(fact.relation is Relation.DISTRIBUTED for fact in facts):
        return []
    random, found = conditions.with_laws(facts), dict[Term, None]()
    is_all_open = not any(chance.has_moments(fact.left) for fact in facts)
    for node in (node for node in survey.nodes if node.kind is Kind.FUNCTION and node.data in MOMENTS):
        parts = [*map(unbracketed, node.args)]
        parts[-1:] = parts[-1].args[: None if is_all_open else 1] if parts[-1].kind is Kind.GIVEN else parts[-1:]
        for name in (part.data for part in map(unbracketed, parts) if part.kind is Kind.NAME):
            family = reader.families.get(name._replace(labels=name.labels[:-1]).text) if name.labels else None
            symbol = reader.symbols.get(survey.key(name)) or (reader.symbols.get(family.parent) if family else None)
            is_likely = name.letter in _OFTEN_RANDOM or (is_all_open or node.data != "E") > (
                name.letter in _OFTEN_FIXED
            )
            if symbol and is_likely and symbol not in random and symbol.data not in survey.valued:
                found[symbol] = None
    # E[ε] = 0 is what a model would say of ε, and nobody means it of every distribution.
    states_a_moment = not all(_has_a_moment(side) for claim in survey.claims for side in claim.args)
    for symbol in found:
        reader.note(f"{unicode(symbol)} is random, with any distribution")
        is_unusual = Name.of(symbol.data).letter not in _OFTEN_RANDOM or Name.of(symbol.data).marks
        if is_unusual or reader.scope.is_from_prose or (states_a_moment and is_all_open):
            reader.gap(f"What is known of {unicode(symbol)}? If nothing, say that it is random.", None, symbol.data)
    return list(map(chance.is_random, found))


def _has_a_moment(tree: Node) -> bool:
    return any(node.kind is Kind.FUNCTION and node.data in MOMENTS for node in tree.walk())


PROPERTIES = ("random", "independent", "uncorrelated", "independent entries", "identically distributed", "⊥")


def described(reader: Reader, term: Term, words: Node, name: str) -> list[Statement]:
    """What one of `PROPERTIES` says. It is said once, of all the names that share the words."""
    survey = reader.survey
    if name == "⊥" and not (survey.is_random and _looks_random(reader, term, *map(reader.term, words.args))):
        raise InputError("⊥ may mean orthogonal or independent; write u^T v = 0, or x is independent of y", words.span)
    is_plain = name in ("independent", "uncorrelated") and words.span  # these words have other meanings too
    is_about_chance = any(chance.has_moments(fact.left) for fact in reader.scope.facts) or any(
        node.kind is Kind.PROPERTY and "random" in node.data for node in survey.nodes
    )
    if is_plain and not (survey.is_random or is_about_chance):
        raise InputError("nothing is random; say that x is random, or for linear independence give a rank")
    if name == "random":
        reader.note("" if words.span else f"{unicode(term)} is random, with any distribution")
        return [chance.is_random((chance.line_of(term) or [term])[0])]
    if name == "independent entries":
        if is_matrix(term):
            raise InputError("independent entries are in the notation for a vector; give a law of X_{ij} instead")
        return [chance.independent(term)] if is_column(term) else []
    sharing = [
        c
        for c in (*survey.given, *survey.claims)
        if c.args[-1].kind is Kind.PROPERTY and words.span and c.args[-1].span == words.span
    ]
    if sharing and words is not sharing[-1].args[-1]:
        return []
    parts = [*(reader.term(clause.args[0]) for clause in sharing[:-1]), reader.now(term), *map(reader.term, words.args)]
    for part in (each for each in parts if name == "independent" and parts[1:] and is_column(each) and not each.args):
        if Name.of(part.data).letter not in _OFTEN_RANDOM and not _looks_random(reader, part):
            question = f"Is {unicode(part)} random? If so, say it; for linear independence, give a rank."
            reader.gap(question, words.span, part.data, spoils_proofs=True)
    if name == "identically distributed":
        _check_is_alike(reader, parts, words)
    if name == "uncorrelated" and parts[1:]:
        pairs = (build.covariance(*map(reader.now, pair)) for pair in combinations(parts, 2))
        return [equal(pair, build.zero(pair.shape)) for pair in pairs]
    if parts[1:]:
        return [chance.independent(*parts)]
    if chance.line_of(term) and name != "uncorrelated":
        return [chance.independent(term.args[0])]
    if term.op is Op.ENTRY:
        return [ops.is_diagonal(build.covariance(term.args[0]))]
    if term.op is Op.SYMBOL and Name.of(term.data).labels[-1:] in (("i",), ("j",)):
        return []  # it has no siblings in sight
    raise InputError("say of what, as in: x is independent of y, or x has independent entries", words.span)


def _looks_random(reader: Reader, *terms: Term) -> bool:
    """Numbers are not orthogonal, and neither is what has a distribution."""
    facts = reader.facts
    return facts is None or all(
        term.is_scalar or term in conditions.with_laws([f for f in facts if f.left.op is not Op.DEPENDENCE])
        for term in terms
    )


def _check_is_alike(reader: Reader, parts: Sequence[Term], words: Node) -> None:
    """That the laws are the same is not stated, so a counterexample needs it to follow from what is."""
    facts = [fact for fact in reader.facts or () if not any(x.op is Op.UNIT for x in free_symbols(fact.right))]
    is_drawn = any(fact.relation is Relation.DISTRIBUTED and fact.left in (*parts, *parts[0].args) for fact in facts)
    stated = {fact.left for fact in facts}
    if not is_drawn and (parts[1:] or not {build.expectation(parts[0]), build.covariance(parts[0])} <= stated):
        reader.gap("What do the laws share? Give the mean and the variance of each.", words.span)
