"""Products: factors side by side, dots, slashes, and signs such as ⊙."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from itertools import pairwise, takewhile

from derive import operators as ops
from derive.notation import syntax
from derive.notation.choices import Amendment
from derive.notation.elaboration import constants, differentials, entrywise, neighbours, operands
from derive.notation.elaboration.evidence import is_matmul
from derive.notation.elaboration.reader import Reader, is_column, is_matrix, is_row
from derive.notation.parsing.spellings import INFIXES
from derive.notation.printing.text import unicode
from derive.notation.syntax import Kind, Node, cover, unbracketed
from derive.terms import InputError, Misfit, Op, ShapeError, Term, build

_SIDE_BY_SIDE = ("", " ")
_DIVISORS = {*"nmN", "sigma", "tau", "pi"}  # 1/2n is 1/(2n); of other letters it cannot be told


def product(reader: Reader, node: Node) -> Term:
    for widened in (_logarithm_of_quotient, differentials.of_the_whole, _derivative_of_the_whole):
        if wider := widened(reader, node):
            return reader.term(wider)
    if signs := [join for join in node.data if join in INFIXES]:
        return _joined(reader, node, signs)
    runs = _runs(reader, node)
    factors: list[Term] = []
    for join, nodes, joins in runs:
        is_juxtaposed = len(nodes) > 1
        # In 1[a; b] + 2[c; d] the 1 is a coefficient.
        may_fill = is_juxtaposed and join != "/" and not (len(nodes) == 2 and _is_a_column(nodes[1]))
        terms = [constants.factor(reader, each, likely_filled=may_fill) for each in nodes]
        if join == "*":
            _check_numpy(reader, node, nodes[0], factors, terms)
        if join == "/":
            count = _denominator_length(reader, nodes, joins, terms)
            factors = [
                entrywise.divided(reader, multiply(reader, factors), multiply(reader, terms[:count])),
                *terms[count:],
            ]
        elif join and _are_vectors(reader, factors, terms):
            factors = [_dot(reader, join, multiply(reader, factors), multiply(reader, terms))]
        elif join == "·" and _is_inner_product(reader, node, factors, terms):
            factors = [build.number(1)]  # only its shape matters
        elif join == "·" and _is_contraction(reader, node, factors, terms):
            factors = [build.transpose(multiply(reader, factors)), *terms]
        else:
            factors += terms
    arrays = [factor for factor in factors if not factor.is_scalar]
    if any(all(is_matrix(each) and entrywise.holds_a_map(each) for each in pair) for pair in pairwise(arrays)):
        reader.gap(f"Is {node.text} a product of matrices? For each entry write ⊙.", node.span)
    is_relied_on = reader.is_in_given or (reader.survey.identity is not None and reader.survey.is_objective)
    is_squared = any(factor.op is ops.power and factor.args[0].op is Op.IDENTITY for factor in arrays)  # I²R
    if len(arrays) > 1 and (is_squared or (is_relied_on and any(factor.op is Op.IDENTITY for factor in arrays))):
        reader.gap(
            f"Is the I of {node.text} the identity? If not, give it another letter.", node.span, spoils_proofs=True
        )
    return multiply(reader, factors)


def _joined(reader: Reader, node: Node, signs: list[str]) -> Term:
    """AB ⊗ CD is (AB) ⊗ (CD). To some the sign joins only its neighbours, so nothing that holds so is refuted."""
    if len(set(signs)) > 1:
        raise InputError(f"it is unclear whether {' or '.join(dict.fromkeys(signs))} comes first; add brackets")
    cuts = [0, *(place for place, join in enumerate(node.data) if join in INFIXES), len(node.args)]
    sides = [syntax.product([*node.args[start:end]], [*node.data[start:end]]) for start, end in pairwise(cuts)]
    if len(node.args) > len(sides):
        loose = Amendment(f"{signs[0]} joins the whole products in {node.text}", "add brackets", "stated")
        tight = Amendment(f"{signs[0]} joins only its neighbours in {node.text}", "add brackets", cost=2)
        if reader.doubt(("reach", node.text), node.span, (False, loose), (True, tight)):
            return reader.term(_with_brackets(node))
    terms = [constants.factor(reader, side, likely_filled=True) for side in sides]
    if len(terms) > 2 and all(map(is_column, terms)) and not re.search("⊙|odot", node.text):
        reader.gap(f"Is {node.text} a tensor with three indices or more? That is outside the notation.", node.span)
    return reduce(lambda left, right: operands.joined(reader, signs[0], left, right, node.span), terms)


def _with_brackets(node: Node) -> Node:
    """A (B ⊗ C) D"""
    factors, joins = list[Node](), list[str]()
    for factor, join in zip(node.args, node.data, strict=True):
        if join in INFIXES:
            both = syntax.product([factors.pop(), factor], ["", join])
            factors.append(Node(Kind.GROUP, (both,), "{", both.span))
        else:
            factors, joins = [*factors, factor], [*joins, join]
    return syntax.product(factors, joins)


def _check_numpy(reader: Reader, node: Node, right: Node, before: list[Term], after: list[Term]) -> None:
    """NumPy takes a vector before @ as a row, and whoever writes @ means * entry by entry."""
    left, arrays = node.args[node.args.index(right) - 1], [each for each in before if not each.is_scalar]
    if not is_matmul(left, right):
        fits_only_so = bool(arrays) and is_matrix(after[0]) and arrays[-1].shape == after[0].shape != after[0].shape.T
        is_meant = reader.survey.has_matmul or reader.survey.has_entrywise or (fits_only_so and not reader.is_draft)
        if is_meant and arrays and not after[0].is_scalar:
            reader.gap("Is * taken entry by entry? Write ⊙ for that, or else @.", right.span, spoils_proofs=True)
    elif len(arrays) == 1 and is_column(arrays[0]) and not (is_row(after[0]) or after[0].is_scalar):
        raise InputError(f"a vector is a column here; write {left.text}.T before @", left.span)


def _logarithm_of_quotient(reader: Reader, node: Node) -> Node | None:
    """log a/b is log(a/b) to some, and (log a)/b to others. The product in the first way, if that is taken."""
    for place in (place for place, join in enumerate(node.data) if join == "/"):
        function, below = node.args[place - 1], node.args[place]
        if function.kind is not Kind.FUNCTION or function.data not in ("log", "exp") or below.data == function.data:
            continue
        above = function.args[0]
        if above.kind is Kind.GROUP or not (function.span and below.span):
            continue
        end = next((k for k in range(place + 1, len(node.args)) if node.data[k] or node.args[k].data == "log"), None)
        quotient = syntax.product([above, *node.args[place:end]], ["", *node.data[place:end]])
        wider = replace(
            function, args=(Node(Kind.GROUP, (quotient,), "(", quotient.span),), span=cover(function, quotient)
        )
        end = end or len(node.args)
        joins = [*node.data[:place], *node.data[end:]]
        rest = syntax.product([*node.args[: place - 1], wider, *node.args[end:]], joins)
        is_tight = below.span.start == function.span.end + 1 and above.kind not in (Kind.BARS, Kind.FUNCTION)
        options: list[tuple[Node | None, Amendment]] = [
            (None, Amendment(f"{function.text} is divided by {below.text}", f"write ({function.text})/{below.text}")),
            (
                rest,
                Amendment(
                    f"{function.data} applies to all of {quotient.text}", f"write {function.data}({quotient.text})"
                ),
            ),
        ]
        (first, answer), second = options[::-1] if above.is_number(1) else options
        answer = answer._replace(licence="guess" if is_tight and not above.is_number(1) else "convention")
        if chosen := reader.doubt(("slash", wider.text), wider.span, (first, answer), second):
            return chosen
    return None


def _derivative_of_the_whole(reader: Reader, node: Node) -> Node | None:
    """∇f(x)ᵀh transposes the gradient of a number. Of a vector, ∇ₓ r(x)ᵀr(x) is more likely that of the product."""
    for place, factor in enumerate(node.args[:-1]):
        slope = factor.args[0] if factor.kind is Kind.TRANSPOSE else factor
        if slope is factor or slope.kind is not Kind.DERIVATIVE or not slope.args[1:]:
            continue
        call = slope.args[0]
        if call.kind is not Kind.CALL or not slope.text.endswith(call.text) or reader.term(call).is_scalar:
            continue
        operand = syntax.product([replace(factor, args=(call,)), *node.args[place + 1 :]], [*node.data[place:]])
        whole = replace(slope, args=(operand, *slope.args[1:]), span=cover(slope, node))
        wide = Amendment(f"the derivative applies to all that follows it in {node.text}", "bracket it", "convention")
        narrow = Amendment(f"the derivative applies only to {call.text}", "bracket it with its operand")
        rewritten = syntax.product([*node.args[:place], whole], [*node.data[: place + 1]])
        return reader.doubt(("reach", call), node.span, (rewritten, wide), (None, narrow), reshapes=True)
    return None


def _runs(reader: Reader, node: Node) -> list[tuple[str, list[Node], list[str]]]:
    """The factors that stand side by side, each run with the sign before it."""
    runs: list[tuple[str, list[Node], list[str]]] = []
    for factor, join in zip(node.args, node.data, strict=True):
        if not runs or join not in _SIDE_BY_SIDE:
            runs.append((join, [factor], [join]))
        elif not neighbours.is_reminder(reader, runs[-1][1][-1], factor):
            neighbours.check_is_product(reader, runs[-1][1][-1], factor)
            runs[-1][1].append(factor)
            runs[-1][2].append(join)
    return runs


def _denominator_length(reader: Reader, nodes: list[Node], joins: list[str], terms: list[Term]) -> int:
    """How many of the factors after a slash are below the line."""
    if is_row(terms[0]):
        return next((place + 1 for place, term in enumerate(terms) if is_column(term)), len(terms))
    count = 1
    while count < len(terms) and not joins[count] and terms[count].is_scalar and (letter := _letter(nodes[count])):
        if nodes[0].kind is Kind.NUMBER and letter not in {*_DIVISORS, *reader.sizes, "√"}:
            reader.suspects = []  # other shapes would only hide the doubt
            raise InputError("it is unclear whether this is above or below the line; add brackets", nodes[count].span)
        count += 1
    letters = 1 + len(list(takewhile(lambda k: terms[k].is_scalar and _letter(nodes[k]), range(1, len(terms)))))
    if count < len(terms) and not joins[count]:
        if nodes[count].kind is Kind.GROUP and terms[count].is_scalar:
            letters = count + 1  # 1/n(n + 1)
        elif _letter(nodes[count]) and _letter(nodes[0]) and nodes[count].text not in reader.survey.shapes:
            reader.gap(f"Is {nodes[count].text} a number below the line? Declare it.", nodes[count].span)
    if letters == 1:
        return count
    is_open = count == 1 and nodes[0].kind is Kind.NUMBER and _letter(nodes[1]) in _DIVISORS
    is_open |= 1 < count < letters and nodes[count - 1].text[1:].isalpha()  # the space after \pi only ends the command
    options = [
        (length, Amendment(f"the denominator after the slash is {syntax.product(nodes[:length]).text}", "add brackets"))
        for length in dict.fromkeys([count, letters, *range(1, min(letters, 3))])
    ]
    usual = options[0][1]._replace(licence="guess" if is_open else "convention")
    return reader.doubt(("denominator", nodes[0]), nodes[0].span, (count, usual), *options[1:])


def _letter(node: Node) -> str:
    node = node.args[0] if node.kind is Kind.POWER else node
    return node.data.letter if node.kind is Kind.NAME else "√" if node.data == "sqrt" else ""


def _are_vectors(reader: Reader, left: list[Term], right: list[Term]) -> bool:
    last = next((term for term in reversed(left[-20:]) if not term.is_scalar), None)
    if last is None or not is_column(last) or all(term.is_scalar for term in right):
        return False
    return is_column(multiply(reader, right)) and is_column(multiply(reader, left))


def _is_inner_product(reader: Reader, node: Node, left: list[Term], right: list[Term]) -> bool:
    are_matrices = any(map(is_matrix, left)) and any(map(is_matrix, right))
    return are_matrices and reader.excuse(node, f"{node.text} is an inner product", "write ⟨A, B⟩")


def _is_contraction(reader: Reader, node: Node, left: list[Term], right: list[Term]) -> bool:
    """In mechanics x·A·x is xᵀAx."""
    may_be = bool(left) and is_column(left[-1]) and is_matrix(right[0])
    return may_be and reader.excuse(node, f"the dot in {node.text} transposes the vector", "write x^T A")


def _dot(reader: Reader, join: str, left: Term, right: Term) -> Term:
    if join != "·":
        raise InputError(f"{join} between two vectors is ambiguous; write a^T b, a b^T or a \\odot b", right.span)
    return multiply(reader, [build.transpose(left), right])


def multiply(reader: Reader, factors: Sequence[Term]) -> Term:
    """A run from a row to a column is a scalar, and the other factors meet across it."""
    chain: list[Term] = []
    row: int | None = None
    for factor in (factor for factor in factors if not factor.is_scalar):
        chain.append(factor)
        if is_row(factor):
            row = len(chain) - 1
        elif is_column(factor) and row is not None:
            _meet(reader, chain[row:])
            chain, row = chain[:row], None
    _meet(reader, chain)
    return build.mul(*map(reader.now, factors))


def _meet(reader: Reader, chain: list[Term]) -> None:
    for left, right in pairwise(chain):
        if not reader.fit(left.shape.cols, right.shape.rows):
            raise ShapeError("the factors do not fit", right.span) if reader.is_draft else _clash(left, right)


def _clash(left: Term, right: Term) -> ShapeError:
    message, misfit = f"cannot multiply {left.shape} by {right.shape}", Misfit("product", (left.shape, right.shape))
    for term, fits in ((left, left.shape.rows == right.shape.rows), (right, left.shape.cols == right.shape.cols)):
        meant = unicode(term.args[0] if term.op is Op.TRANSPOSE else build.transpose(term)) if fits else ""
        if 0 < len(meant) < 40:
            return ShapeError(
                f"{message}; did you mean {meant}?", right.span, misfit._replace(mend="transpose a factor")
            )
    if right.shape.cols == left.shape.rows:
        return ShapeError(f"{message}; are they in the wrong order?", right.span, misfit._replace(mend="swap"))
    return ShapeError(message, right.span, misfit)


def _is_a_column(node: Node) -> bool:
    node = unbracketed(node)
    return node.kind is Kind.BLOCK and len(node.args) > 1 and node.data == 1
