"""What a moment is taken over: its conditions, and its subscript."""

import re
from collections.abc import Callable, Sequence, Set
from itertools import filterfalse

from derive.notation.elaboration.dependence import random_symbols
from derive.notation.elaboration.reader import Reader
from derive.notation.elaboration.survey import MOMENTS
from derive.notation.names import Name
from derive.notation.printing.text import show_name
from derive.notation.syntax import Kind, Node, unbracketed
from derive.terms import InputError, Op, Relation, Statement, Term, chance
from derive.terms.binding import free_symbols
from derive.terms.existence import symbols_in


def with_laws(facts: Sequence[Statement]) -> set[Term]:
    """The symbols that are random in their own right."""
    blocks = (fact.left for fact in facts if fact.relation is Relation.DISTRIBUTED and fact.left.op is Op.BLOCK)
    parts = [part for block in blocks for part in block.args]
    parts += [chance.operand_of(fact.left.args[0]) for fact in facts if fact.left.op in chance.MOMENTS]
    return random_symbols(facts) | {part for part in parts if part.op is Op.SYMBOL}


def driven(facts: Sequence[Statement]) -> set[Term]:
    """Given y = Hx + v, the noise reaches y and not x. Where no symbol stands alone, it may reach any."""
    random = with_laws(facts)
    drawn = (symbols_in(Statement(fact.left, fact.relation, fact.left)) for fact in facts if fact.right.op is Op.NORMAL)
    reached, ties = random.union(*drawn), []
    for fact in (fact for fact in facts if fact.relation is Relation.EQUAL and not _is_a_moment_of(fact, random)):
        sides = ({each for each in free_symbols(side) if each.op is Op.SYMBOL} for side in fact.sides)
        inside = set(symbols_in(fact))
        ties.append((inside, next((each for each in sides if len(each) == 1 and not each & random), inside)))
    while more := [subjects for inside, subjects in ties if inside & reached and subjects - reached]:
        reached.update(*more)
    return reached


def _is_a_moment_of(fact: Statement, random: set[Term]) -> bool:
    return fact.left.op in chance.MOMENTS and all(chance.operand_of(part) in random for part in fact.left.args)


def conditioned(reader: Reader, node: Node) -> Term:
    """E[β̂ | X] is E[β̂] where X is not random."""
    if node.data:
        raise InputError("this | is never closed; add the |", node.data)
    operand, *conditions = map(reader.term, node.args)
    if (facts := reader.facts) is None:
        return operand
    random, kept = driven(facts), []
    for written, condition in zip(node.args[1:], conditions, strict=True):
        if not random.isdisjoint(free_symbols(condition)):
            kept.append(condition)
        elif condition.op is not Op.SYMBOL or condition.data in reader.survey.tied:
            raise InputError(
                "it is unclear whether this is random; give its distribution, or leave it out", written.span
            )
        else:
            reader.note(f"{written.text} is fixed, so conditioning on it changes nothing")
    has_no_law = not any(fact.relation is Relation.DISTRIBUTED for fact in facts)
    passed_over = [each for each in conditions if each not in kept and each.data in (*"xyz",) and has_no_law]
    prior = [each for each in free_symbols(operand) if each.op is Op.SYMBOL and not has_no_law and operand == each]
    for symbol in (each for each in (*passed_over, *prior) if kept and each not in random):
        question = f"Is {show_name(symbol.data)} random in {node.text}? If so, give its distribution."
        reader.gap(question, node.span, spoils_proofs=True)
    return chance.given(operand, kept)


def held_fixed(node: Node, moment: Term, facts: Sequence[Statement]) -> list[Term] | None:
    """The random symbols that a subscript leaves out, as E_ε[y] does w. None where it is unclear what that means."""
    random, (head, _, law) = with_laws(facts), node.over.partition("~")
    if "|" in node.over or law.startswith("N"):
        return None
    words = re.findall("[A-Za-z]+", head)
    symbols = {*symbols_in(*facts), *free_symbols(moment)}
    named = {each for each in symbols if Name.of(each.data).letter in words}
    sources = _sources([x for part in moment.args for x in chance.varying(part)], facts, random)
    head = re.sub("[_{}]", "", head)
    spelt = {each for each in named if each.data.replace("_", "") in head.split(",")}
    if not spelt and named & random and "_" in node.over:  # an entry of what is random
        return None
    if len(random) == 1 and (not named or _sources([*named], facts, random, only_subjects=True)):
        return []
    if sources <= (spelt or named):
        return []
    others = sorted(sources - spelt, key=repr)
    is_plain = len(spelt) == len(head.split(",")) and spelt <= random and not law
    # Averaging x out of f(x, y) is conditioning on y, as long as y says nothing of the noise in x.
    if (
        is_plain
        and spelt.isdisjoint(_sources(others, facts, random))
        and _have_independent_noise(spelt | sources, facts)
    ):
        return others
    return None


def _have_independent_noise(symbols: set[Term], facts: Sequence[Statement]) -> bool:
    if any(fact == chance.independent(*fact.left.args) and symbols <= {*fact.left.args} for fact in facts):
        return True
    drawn = {(chance.line_of(fact.left) or [fact.left])[0] for fact in facts if fact.relation is Relation.DISTRIBUTED}
    related = (
        fact for fact in facts if chance.has_moments(*fact.sides) or fact.left.op is Op.BLOCK or fact.left in drawn
    )
    others = (fact for fact in related if fact.relation is not Relation.DISTRIBUTED or fact.left.op is Op.BLOCK)
    return symbols <= drawn and symbols.isdisjoint(symbols_in(*others))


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


def without_conditions(reader: Reader, left: Term, normal: Term) -> Term:
    """A law whose mean is random is conditional anyway, so y | w ~ N(Xw, Σ) is y ~ N(Xw, Σ)."""
    subject, facts = chance.operand_of(left), reader.facts or ()
    seen = [each for condition in chance.conditions_of(left) for each in free_symbols(condition)]
    others = [fact for fact in facts if fact != Statement(subject, Relation.DISTRIBUTED, normal)]
    is_second = any(fact.relation is Relation.DISTRIBUTED and fact.left == subject for fact in others)
    random = with_laws(facts)
    is_posterior = not _sources(seen, others, random).isdisjoint(free_symbols(subject))
    if seen and (is_second or is_posterior or not driven(facts) & {*free_symbols(normal)} <= {*seen}):
        raise InputError("give each law once, conditional on what comes before it; a posterior is a claim", left.span)
    return subject


def find_gaps(reader: Reader, designs: Set[str]) -> None:
    """What is not random is passed over as fixed. That is sound only if every moment and law has the same."""
    moments = [node for node in reader.survey.nodes if node.kind is Kind.FUNCTION and node.data in MOMENTS]
    subjects = [unbracketed(node.args[-1]) for node in moments]
    laws = [node.args[0] for node in (*reader.survey.given, *reader.survey.claims) if node.data[0].text == "~"]
    if not any(node.over for node in moments) and all(each.kind is not Kind.GIVEN for each in (*subjects, *laws)):
        return
    facts = reader.facts or ()
    random = {each.data for each in driven(facts)}
    random |= {key for key, term in reader.definitions.items() if random & {x.data for x in free_symbols(term)}}

    def is_random(name: Name) -> bool:
        family = reader.families.get(name._replace(labels=name.labels[:-1]).text)
        return name.text in random or (
            name.text not in reader.symbols and family is not None and family.parent in random
        )

    def passed_over(subject: Node) -> set[str]:
        conditions = subject.args[1:] if subject.kind is Kind.GIVEN else ()
        return {repr(each) for each in conditions if each.kind is Kind.NAME and not is_random(each.data)}

    def is_design(name: str) -> bool:
        family = reader.families.get(Name.of(name).letter)
        return name in designs or (family is not None and family.parent in designs)

    _check_givens_are_conditional(reader, passed_over)
    conditions = {frozenset(filterfalse(is_design, passed_over(each))) for each in (*subjects, *laws)}
    is_dropped = any(passed_over(each) and repr(each.args[0]) in map(repr, subjects) for each in subjects)
    names = {each.data.replace("_", "") for each in with_laws(facts)}
    subscripts = {node.over for node in moments} | ({""} if laws else set())
    subscripts = {"" if {*over.split(",")} <= names else over for over in subscripts}
    is_timed = any(re.fullmatch("[tkn]([-+][0-9])?", over) for over in subscripts)
    survey = reader.survey
    for node in (node for node in moments if (word := re.match("[A-Za-z]+", node.over)) and word[0] not in random):
        letter = re.split("[^A-Za-z]", node.over)[0]
        is_a_law = letter in ("q", "Q", "t") or survey.is_defined(letter) or letter in survey.valued
        if is_a_law or (letter in survey.variables and not laws):
            question = f"Under which distribution is {node.text}? Give it with ~, and drop the subscript."
            reader.gap(question, node.span, spoils_proofs=True)
    if is_dropped or len(conditions) > 1 or len(subscripts if is_timed else subscripts - {""}) > 1:
        question = "The moments have different conditions or subscripts. Give the distribution of what those name."
        reader.gap(question, None, spoils_proofs=True)


def _check_givens_are_conditional(reader: Reader, passed_over: Callable[[Node], set[str]]) -> None:
    """A bar says that X may be random, and then E[u] = 0 does not give E[u | X] = 0. Gaussian noise is independent."""
    survey = reader.survey
    asked = (*survey.claims, *(each.body for each in survey.definitions.values()))
    held = {name for tree in asked for node in tree.walk() for name in passed_over(node)}
    sides = (side for clause in survey.given if clause.data[0].text == "=" for side in clause.args)
    for moment in (side for side in sides if side.kind is Kind.FUNCTION and side.data in MOMENTS):
        if held and not passed_over(unbracketed(moment.args[-1])):
            shown = show_name(min(held))
            question = f"Does what is given of {moment.text} hold given {shown}? Write the bar there too, or drop it."
            reader.gap(question, moment.span, spoils_proofs=True)
