"""Gaussians as they are written: distributions, densities, divergences and integrals."""

from collections.abc import Sequence
from dataclasses import replace

from derive import operators as ops
from derive.notation.elaboration import constants, dependence
from derive.notation.elaboration.reader import Reader
from derive.notation.elaboration.survey import space_shape
from derive.notation.printing.text import unicode
from derive.notation.syntax import Kind, Node, symbol_name, unbracketed
from derive.operators.densities import divergence
from derive.terms import ONE, InputError, Op, Relation, Shape, Term, build, chance
from derive.terms.binding import free_symbols, substitute, transform
from derive.terms.existence import indices_in, mentions, symbols_in
from derive.terms.statement import ORDERS


def gaussian(reader: Reader, arguments: Sequence[Node]) -> Term:
    mean, spread = constants.operand(reader, arguments[0]), reader.square(constants.operand(reader, arguments[1]))
    reader.fit_shapes(mean.shape, Shape(spread.shape.rows, ONE))
    return build.normal(reader.now(mean), reader.now(spread))


def law_of(reader: Reader, left: Term, right: Node) -> tuple[Term, Term]:
    """The two sides of a ~."""
    subject = chance.operand_of(left)
    is_repeated = len(right.args) == 3 and reader.survey.name_of(right.args[0]) == subject.data  # x ~ N(x | μ, Σ)
    right = replace(right, args=right.args[1:]) if is_repeated and subject.op is Op.SYMBOL else right
    if right.kind is not Kind.FUNCTION or right.data != "N" or len(right.args) != 2:
        raise InputError("the only distribution in the notation is N(mean, covariance)", right.span)
    left = build.block([[part] for part in left.args]) if left.op is Op.TUPLE else left
    left, normal = reader.alike(left, gaussian(reader, right.args))
    return left, normal.at(right.span)


def _density(reader: Reader, node: Node) -> Term:
    if len(node.args) != 3:
        raise InputError("a distribution may only follow ~; for its density write N(y; mean, covariance)")
    mean, spread = gaussian(reader, node.args[1:]).args
    point, mean = reader.alike(constants.operand(reader, node.args[0]), mean)
    return ops.density(point, mean, reader.now(spread))


def _divergence(reader: Reader, node: Node) -> Term:
    if len({repr(each.args[0]) for each in node.args if len(each.args) == 3}) > 1:
        raise InputError("write each Gaussian as N(mean, covariance)")
    normals = [_compared(reader, each) for each in node.args]
    reader.alike(*normals)
    return divergence(*(reader.now(part) for normal in normals for part in normal.args))


def _compared(reader: Reader, node: Node) -> Term:
    """N(μ, Σ), a density, or the name of one."""
    if node.kind is Kind.FUNCTION and node.data == "N" and len(node.args) in (2, 3):
        return gaussian(reader, node.args[-2:])
    name = reader.survey.name_of(node.args[0] if node.kind is Kind.CALL else node) or ""
    if reader.survey.is_defined(name):
        match reader.term(node):
            case Term(Op.NAMED, [Term(ops.density, [point, *moments]), x]) if x == point and x.op is Op.SYMBOL:
                if not any(x in free_symbols(each) for each in moments):
                    return build.normal(*map(reader.now, moments))
    raise InputError("a divergence is in the notation only between Gaussians; write KL(N(μ, Σ) ‖ N(m, S))", node.span)


def with_names_written_out(formulas: Sequence[Node], given: Sequence[Node]) -> tuple[list[Node], list[Node]]:
    """Given p = N(μ, Σ), the p of KL(p ‖ q) stands for that distribution."""
    naming = {
        clause: symbol_name(clause.args[0])
        for clause in given
        if clause.kind is Kind.CHAIN and [sign.text for sign in clause.data] in (["="], [":="])
        if clause.args[1].kind is Kind.FUNCTION and clause.args[1].data == "N" and len(clause.args[1].args) == 2
    }
    laws = {name: clause.args[1] for clause, name in naming.items() if name}

    def written_out(node: Node) -> Node:
        if node.kind is Kind.FUNCTION and node.data == "KL":
            return replace(node, args=tuple(laws.get(symbol_name(each) or "", each) for each in node.args))
        return replace(node, args=tuple(map(written_out, node.args)))

    if laws and len(laws) == len(naming):
        trees = [*map(written_out, formulas)], [written_out(clause) for clause in given if clause not in naming]
        if not any(name.text in laws for group in trees for tree in group for name in tree.names()):
            return trees
    return [*formulas], [*given]


def _integral(reader: Reader, node: Node) -> Term:
    body, x, over = reader.term(node.args[0]), reader.term(node.args[1]), list[Term]()
    space = node.args[2] if node.args[2:] else None
    if x.op is not Op.SYMBOL:
        raise InputError("the variable of an integral is one symbol; gather several into a vector", x.span)
    if space and space.kind is Kind.CHAIN:
        x, *over = law_of(reader, x, unbracketed(space.args[1]))
    elif space and space.kind is Kind.SET and (space.data != "R" or not reader.fit_shapes(x.shape, space_shape(space))):
        raise InputError(f"an integral is in the notation only over all values of its variable, which is {x.shape}")
    if not reader.fit(x.shape.cols, ONE):
        raise InputError("an integral is in the notation only over a number or a vector", x.span)
    x, body = reader.now(x), reader.now(body)
    if reader.is_draft:
        return body
    _find_gaps(reader, node, body, x)
    return chance.integral(dependence.following(reader, body, [x]), x, *over)


def _find_gaps(reader: Reader, node: Node, body: Term, x: Term) -> None:
    name, facts = unicode(x), reader.facts or ()
    inside = {*node.walk()}
    is_outside = any(reader.survey.name_of(each) == x.data and each not in inside for each in _claimed(reader))
    if not node.args[2:] and x.is_scalar and is_outside and all(each.op is not ops.density for each in body.walk()):
        reader.gap("Is an antiderivative meant? Those are outside the notation; write the limits −∞ and ∞.", node.span)
    if any(fact.relation in ORDERS and mentions(fact, x) for fact in facts):
        question = f"Does what is given of {name} bound the integral? It runs over all values, so rename {name} there."
        reader.gap(question, node.span, x.data, spoils_proofs=True)
    in_exponents = (y for each in body.walk() if each.op is ops.exp for y in free_symbols(each))
    for matrix in (y for y in in_exponents if y.shape.is_square and not y.is_scalar and y not in symbols_in(*facts)):
        reader.gap(f"Is {unicode(matrix)} positive definite? If so, give that.", node.span, matrix.data)
    drawn = {
        y for f in facts if f.relation is Relation.DISTRIBUTED and x in free_symbols(f.right) for y in symbols_in(f)
    }
    for y in (each for each in free_symbols(body) if each in drawn & dependence.random_symbols(facts) - {x}):
        if node.args[2:] and node.args[2].kind is Kind.CHAIN:
            question = f"Does {unicode(y)} change with {name}? If so, give the law of {name}, and drop the subscript."
            reader.gap(question, node.span, y.data, spoils_proofs=True)


def _claimed(reader: Reader) -> list[Node]:
    return [node for clause in reader.survey.claims for node in clause.walk() if node.kind is Kind.NAME]


def with_moving_laws(reader: Reader, function: Term, variables: Sequence[Term]) -> Term:
    """In ∇_μ E[f(x)] with x ~ N(μ, Σ), the distribution moves with μ. The mean is rewritten to show that.

    If f holds μ too, the μ of the law may be meant as the true value, and the mean is left as it is.
    """
    if not chance.has_moments(function) or not (facts := reader.facts):
        return function
    laws = {f.left: f.right for f in facts if f.relation is Relation.DISTRIBUTED and f.left.op is Op.SYMBOL}
    equations = (f for f in facts if f.relation is Relation.EQUAL and f.left.op is Op.SYMBOL and f.left not in laws)
    values = {f.left: f.right for f in equations if laws.keys() & {*free_symbols(f.right)} and not indices_in(f)}
    others = (f for f in facts if f.relation not in ORDERS and f.right not in (laws.get(f.left), values.get(f.left)))
    random_ones = {*laws, *values}
    about_chance = (
        f for f in others if random_ones & {*symbols_in(f)} or chance.has_moments(*f.sides) or f.right.op is Op.NORMAL
    )
    tied = {*symbols_in(*about_chance), *values}

    def rewritten(written: Term) -> Term:
        if written.op not in (Op.EXPECTATION, Op.COVARIANCE) or chance.conditions_of(written.args[0]):
            return written
        node = substitute(written, {y: build.named(y.data, value) for y, value in values.items()})
        random = [x for x in free_symbols(node) if x in laws]
        parameters = {each for x in random for each in free_symbols(laws[x])}
        is_plain = tied.isdisjoint([*free_symbols(node), *parameters]) and parameters.isdisjoint(random_ones)
        if not is_plain or parameters.isdisjoint(variables) or {*free_symbols(node)} & {*variables}:
            return written

        for spread in (laws[x].args[1] for x in random if laws[x].args[1] in variables and not x.is_scalar):
            question = f"A mean tells only the symmetric part of a gradient by {unicode(spread)}; claim that part."
            reader.gap(question, function.span, spread.data)

        def mean(term: Term) -> Term:
            for x in random:
                term = chance.integral(term, x, laws[x])
            return term

        if node.op is Op.EXPECTATION:
            return mean(*node.args)
        u, v = node.args[0], node.args[1] if node.args[1].is_scalar else build.transpose(node.args[1])
        return build.sub(mean(build.mul(u, v)), build.mul(mean(u), mean(v)))

    return transform(function, rewritten)


FUNCTIONS = {"N": _density, "KL": _divergence, "∫": _integral}
