"""A derivative, worked through its differential: take d inwards by the rules, and read the result off."""

from collections.abc import Mapping
from contextlib import suppress

from derive import operators as ops
from derive.notation.names import DIFFERENTIAL, PLACE
from derive.operators.densities import log_density
from derive.prover.products import Product, Scale
from derive.prover.working.bookkeeping.expanding import transpose
from derive.prover.working.bookkeeping.forms import (
    everywhere,
    is_run,
    look,
    product_of,
    shown_in,
    summands,
    term_of,
    tidied,
    times,
    whole_power,
)
from derive.prover.working.bookkeeping.opening import flat
from derive.prover.working.desk import Desk
from derive.prover.working.lines import Known, Link, Row, Rows, Why, Words, because, headed, joined, rows_of
from derive.prover.working.methods.chain_rule import as_fractions, chain_rule, has_functions
from derive.prover.working.methods.fractions import denominators
from derive.prover.working.methods.reading_off import paired_with
from derive.prover.working.moves.chains import EFFORTS, Search, as_one, chain_between
from derive.prover.working.moves.offer import is_built_in, meaning_of, name_of
from derive.rules import differentials as rules
from derive.rules.differentials import NotDifferentiable, differential, one_level
from derive.terms import ONE, Op, Statement, Term, build
from derive.terms.binding import free_symbols, fresh, substitute, transform, unfold
from derive.terms.entrywise import as_applied
from derive.terms.linearity import ADDITIVE, linear_in
from derive.terms.statement import equal


def derivative(desk: Desk, goal: Statement) -> Rows | None:
    asked, slope = goal.sides if goal.left.op is Op.DERIVATIVE else goal.sides[::-1]
    function, variable, point = asked.args
    if point.op is Op.SYMBOL and point not in free_symbols(function):
        function, variable = substitute(function, {variable: point}), point
    if point != variable or asked.data:
        return None
    try:
        beside = [*goal.sides, *(side for each in desk.hypotheses for side in each.sides)]
        taking = _Taking(desk, {variable: fresh(variable, beside)})
        chain, change = taking.chain(function), taking.d(variable)
    except NotDifferentiable:
        return None
    if variable.is_scalar or not function.is_scalar:
        paired, noun = times(slope, change), "derivative" if variable.is_scalar else "Jacobian"
    else:
        inner = build.mul(build.transpose(slope), change)
        paired, noun = inner if inner.is_scalar else ops.trace(inner), "gradient"
    noun = "Hessian" if function.op is Op.DERIVATIVE and noun == "Jacobian" else noun
    if (rows := _on_to(desk.shutting(change), chain, paired, goal)) is None:
        return None
    rows += (Row(goal, Why((f"read off the {noun}, which is paired with ", change))),)
    return desk.checked(headed(("Take the differential, for a small change ", change, " of ", variable, "."), rows))


def with_gradient(desk: Desk, goal: Statement) -> Desk:
    """For a second derivative: the first, as a lemma."""
    for side in goal.sides:
        if side.op is Op.DERIVATIVE and (inner := side.args[0]).op is Op.DERIVATIVE and inner.args[0].is_scalar:
            function, variable, _ = inner.args
            with suppress(NotDifferentiable):
                taking = _Taking(desk, {variable: fresh(variable, goal.sides)})
                if gradient := paired_with(taking.chain(function)[-1].term, taking.d(variable)):
                    return desk.citing(desk.lemma(equal(inner, gradient)))
    return desk


def of_a_differential(desk: Desk, goal: Statement) -> Rows | None:
    """d(f) = …, for a claim that is written with differentials."""
    asked, formula = goal.sides if goal.left.data == DIFFERENTIAL else goal.sides[::-1]
    changes = [x for x in goal.walk() if x.data == DIFFERENTIAL and x.args[0].op is Op.SYMBOL]
    try:
        first, *rest = _Taking(desk, {x.args[1]: x.args[0] for x in changes}).chain(asked.args[1])
    except NotDifferentiable:
        return None
    return desk.checked(_on_to(desk.shutting(*changes), [first._replace(term=asked), *rest], formula, goal))


def _on_to(desk: Desk, chain: list[Link], end: Term, goal: Statement) -> Rows | None:
    """Fractions over different sums meet only once they are cleared, which takes an equation of its own."""
    last, plain = chain[-1].term, flat(end, desk.values, (transpose,))
    if has_functions(goal) and not all(node.is_scalar for node in goal.walk()):
        return _by_entries(desk, chain, end)
    if links := as_fractions(desk, last, end):
        return rows_of([*chain, *links[1:]])
    ours, theirs = ({frozenset(denominators(x).items()) for x in summands(side)} for side in (last, plain))
    are_unlike = ours != theirs and any(x.op is Op.ADD for x in denominators(last))
    if last.is_scalar and are_unlike and (rows := desk.work(equal(last, plain))):
        return (*rows_of(chain), *rows)
    rest = chain_between(desk, last, end)
    return rows_of([*chain, *rest[1:]]) if rest else None


def _by_entries(desk: Desk, chain: list[Link], end: Term) -> Rows | None:
    """Bookkeeping would write the arrays out as sums, so what is left is one move."""
    last = chain[-1].term
    if look(last) == look(end):
        return rows_of([*chain[:-1], chain[-1]._replace(term=end)])
    is_bare = not any(x.op in (Op.SUM, ops.hadamard) for x in (*shown_in(last), *shown_in(end)))
    if is_bare and (halves := Search(desk, last, end).run(EFFORTS[1])):
        return rows_of([*chain, *as_one(halves)[1:]])
    says: Words = (
        "collect the terms" if desk.values(last) == desk.values(end) else "simplify each entry, and collect",
    )
    proof = desk.proof(equal(last, end), desk.hypotheses)
    used = (known for known in desk.equations if proof and known.statement in proof.theorem.hypotheses)
    return rows_of([*chain, Link(end, Why(because([says], used)))])


class _Taking:
    def __init__(self, desk: Desk, changes: Mapping[Term, Term]) -> None:
        self.desk, self.changes = desk, changes

    def varies(self, term: Term) -> bool:
        return not self.changes.keys().isdisjoint(free_symbols(term))

    def d(self, term: Term, where: Statement | None = None, unless: Term | None = None) -> Term:
        if not self.varies(term):
            return build.zero(term.shape)
        if term.op is Op.TRANSPOSE:
            return build.transpose(self.d(term.args[0]))
        if term.op is ops.power and term.args[0].op is ops.norm and (k := whole_power(term) or 0) > 2 and k % 2 == 0:
            term = ops.power(ops.squared_norm(*term.args[0].args), k // 2)
        meaning = transform(unfold(term), lambda x: self._written_out(x) if x.op is Op.DERIVATIVE else x)
        parts = (differential(meaning, x, change, []) for x, change in self.changes.items() if x in free_symbols(term))
        return build.named(DIFFERENTIAL, build.add(*parts), term)

    def _written_out(self, node: Term) -> Term:
        is_of_a_call = node.args[1] != node.args[2] or node.args[1].data == PLACE
        return rules.derivative(node, []) if is_of_a_call else self._formula(node).statement.right

    def _formula(self, node: Term) -> Known:
        known = (k for k in self.desk.equations if unfold(k.statement.left) == unfold(node))
        if found := next(known, None):
            return found
        raise NotDifferentiable

    def chain(self, function: Term) -> list[Link]:
        chain = [Link(self.d(function))]
        while pending := [
            x for x in shown_in(chain[-1].term) if x.data == DIFFERENTIAL and x.args[1] not in self.changes
        ]:
            self.desk.values.spend(100 * len(pending))
            linear = [x for x in pending if self._is_linear(x.args[1])]
            moves = {x: self._through_linear(x) if linear else self._by_rule(x.args[1]) for x in linear or pending}
            after = everywhere(chain[-1].term, {x: new for x, (new, _) in moves.items()}.get)
            chain.append(Link(after, Why(joined(says for _, says in moves.values()))))
        return chain

    def _is_linear(self, term: Term) -> bool:
        moving = [k for k, arg in enumerate(term.args) if self.varies(arg)]
        return not as_applied(term) and (
            term.op in ADDITIVE
            or self._constant(term) != Scale()
            or (len(moving) == 1 and moving[0] in linear_in(term))
        )

    def _constant(self, term: Term) -> Scale:
        scale = product_of(term).scale
        return Scale(scale.number, tuple(power for power in scale.powers if not self.varies(power[0])))

    def _through_linear(self, node: Term) -> tuple[Term, Words]:
        def d(term: Term, where: Statement | None = None, unless: Term | None = None) -> Term:
            if not self.varies(term) or not self._is_linear(term):
                return self.d(term)
            if (c := self._constant(term)) == Scale():
                return one_level(term, d, self.varies)
            scale, word = product_of(term)
            return times(d(term_of(Product(scale / c, word), term.shape)), scale=c)

        names = joined([(x,) for x in self.changes], " and ")
        return tidied(d(node.args[1])), ("d is linear, and only ", *names, " vary" if names[1:] else " varies")

    def _by_rule(self, term: Term) -> tuple[Term, Words]:
        if found := chain_rule(self.desk, term, self.d, self.varies):
            return found
        if is_built_in(term):
            return self.d(meaning_of(term) or term), ("definition of ", name_of(term))
        if term.op is Op.NAMED:
            return self.d(term.args[0]), ("definition of ", build.symbol(term.data))
        if term.op is ops.density:
            return times(term, self.d(ops.log(term))), ("da = a d(log a)",)
        if term.op is ops.log and (inner := term.args[0]).op is ops.density:
            return self.d(tidied(log_density(*inner.args))), ("the logarithm of the Gaussian density",)
        if term.op is Op.DERIVATIVE:
            return self.d(self._formula(term).statement.right), self._formula(term).cited
        if term.op is Op.DIV:
            above, below = term.args
            quotient = build.sub(
                build.div(self.d(above), below), build.div(build.mul(self.d(below), above), ops.power(below, 2))
            )
            return tidied(quotient), ("the quotient rule" if self.varies(above) else "d(1/a) = −da/a²",)
        if is_run(term) and term.args[0] == build.transpose(u := term.args[-1]):
            middle = times(build.identity(u.shape.rows), *term.args[1:-1])
            if not self.varies(middle) and self.desk.values.is_symmetric(middle):
                says: Words = (
                    ("d(uᵀAu) = 2uᵀA du, as ", middle, " is symmetric") if term.args[2:] else ("d(uᵀu) = 2uᵀdu",)
                )
                return times(*term.args[:-1], self.d(u), scale=2), says
        return self._by_the_table(term)

    def _by_the_table(self, term: Term) -> tuple[Term, Words]:
        asked: list[Term] = []

        def d(term: Term, where: Statement | None = None, unless: Term | None = None) -> Term:
            asked.append(term)
            return self.d(term)

        result = one_level(term, d, self.varies)
        if result.data == DIFFERENTIAL:
            return self.d(tidied(result.args[1])), (equal(term, tidied(result.args[1])),)
        if not isinstance(term.op, ops.Operator) or len(term.op.linear_in) > 1:
            return tidied(result), ("the product rule",)
        return tidied(result), (_in_general(equal(self.d(term), result), asked),)


def _in_general(rule: Statement, parts: list[Term]) -> Statement:
    """With a letter for what is differentiated: d‖u‖² = 2uᵀdu."""
    letters = {
        x: build.symbol("a" if x.is_scalar else "u" if x.shape.cols == ONE else "A", *x.shape) for x in parts[:1]
    }

    def general(term: Term) -> Term:
        return letters.get(term) or term.with_args(*map(general, term.args))

    return rule.map(lambda side: tidied(general(side)))
