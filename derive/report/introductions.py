"""What a reader is told of a symbol or a piece of notation, at the place where it is first used."""

from collections.abc import Iterable, Iterator, Sequence

from derive import operators as ops
from derive.notation import unicode
from derive.operators import densities
from derive.report.text import Math, Text, formula, listed, membership
from derive.terms import ONE, Op, Relation, Size, Statement, Term, build
from derive.terms.binding import free_symbols, fresh, size_names
from derive.terms.statement import equal

_FROM_SCHOOL = (ops.absolute, ops.larger, ops.sign, ops.inverse, ops.log, ops.exp, ops.power, ops.rank, ops.det)
# Any other operator is introduced by the name in its record.
_MEANINGS = {
    ops.norm: "root of the sum of the squared entries",
    ops.one_norm: "sum of the absolute entries",
    ops.max_norm: "largest absolute entry",
    ops.spectral_norm: "largest singular value",
    ops.diag: "diagonal matrix that holds the entries",
    Op.EXPECTATION: "mean",
    Op.COVARIANCE: "covariance",
}
_LOEWNER = {
    Relation.AT_LEAST: (Math(r"\succeq", "⪰"), "left side less the right is positive semidefinite"),
    Relation.GREATER: (Math(r"\succ", "≻"), "left side less the right is positive definite"),
    Relation.AT_MOST: (Math(r"\preceq", "⪯"), "right side less the left is positive semidefinite"),
    Relation.LESS: (Math(r"\prec", "≺"), "right side less the left is positive definite"),
}


class Introductions:
    """Each thing is introduced once. The clauses can follow "where" or "Here"."""

    def __init__(self, page: Iterable[Term]) -> None:
        """`page` has all the formulas, so that a new letter can be told from theirs."""
        self._page = list(page)
        self._met: set[object] = set()

    def is_new(self, thing: object) -> bool:
        """True only the first time."""
        is_new = thing not in self._met
        self._met.add(thing)
        return is_new

    def symbols(self, symbols: Iterable[Term], given: Sequence[Statement] = ()) -> list[Text]:
        """A number needs no shape if a hypothesis introduces it, as t > 0 does, or if it was defined before."""
        new = [symbol for symbol in symbols if self.is_new((symbol.data, symbol.shape))]
        bounded = {hypothesis.left for hypothesis in given}
        return [(membership(symbol),) for symbol in new if not (symbol.is_scalar and symbol in bounded)]

    def notation(self, statements: Sequence[Statement]) -> list[Text]:
        printed, sides = " ".join(map(unicode, statements)), [side for each in statements for side in each.sides]
        nodes = sorted(dict.fromkeys(node for side in sides for node in _shown(side)), key=lambda n: len(unicode(n)))
        told = [text for node in nodes for key, text in self._of(node, printed) if self.is_new(key)]
        for index in (s for side in sides for s in free_symbols(side) if s.op is Op.UNIT and self.is_new(s)):
            told.append((_letter(index), " is any index from 1 to ", formula(build.size(index.shape.rows))))
        return told

    def orders(self, claims: Sequence[Statement]) -> list[Text]:
        """The signs of order between matrices. A hypothesis is put in words, and needs none."""
        relations = (claim.relation for claim in claims if claim.left.shape.is_square and not claim.left.is_scalar)
        new = [_LOEWNER[relation] for relation in relations if relation in _LOEWNER and self.is_new(relation)]
        return [(sign, f" says that the {meaning}") for sign, meaning in new]

    def density(self, terms: Iterable[Term]) -> Statement | None:
        """The Gaussian density written out, if this is its first use."""
        if any(node.op is ops.density for term in terms for node in term.walk()) and self.is_new(ops.density):
            return _density_in_full(self._page)
        return None

    def _of(self, node: Term, printed: str) -> Iterator[tuple[object, Text]]:
        shown = formula(node)
        match node:
            case Term(Op.IDENTITY) if not node.is_scalar:
                yield node.op, (Math("I", "I"), " is the identity matrix")
            case Term(Op.ONES):
                kind = "vector" if ONE in node.shape else "matrix"
                yield (node.op, kind), (Math(r"\mathbf{1}", "𝟏"), f" is a {kind} of ones")
            case Term(Op.UNIT):
                yield node.op, (shown, " is column ", _letter(node), " of the identity matrix")
            case Term(Op.ROW, [matrix, index]) if matrix.op is Op.SYMBOL and shown.text in printed:
                yield (node.op, matrix), (shown, " is row ", _letter(index), " of ", formula(matrix), " as a column")
            case Term(Op.NORMAL):
                yield node.op, (shown, " is the Gaussian distribution with that mean and covariance")
            case Term(ops.density):
                yield node.op, (formula(_density_in_full(self._page)), " is the Gaussian density")
            case Term(ops.norm, [array]) if ONE in array.shape:
                return
            case Term(op, args) if op in _MEANINGS or (isinstance(op, ops.Operator) and op not in _FROM_SCHOOL):
                operands = listed((formula(operand),) for operand in dict.fromkeys(args))
                yield op, (shown, f" is the {_MEANINGS.get(op, op.name)} of ", *operands)


def _density_in_full(page: Sequence[Term]) -> Statement:
    """In letters that have no other meaning on the page."""
    taken = {str(node.data) for term in page for node in term.walk()} | set(size_names(page))

    def letter(*choices: str) -> str:
        return next((c for c in choices if c not in taken), None) or fresh(build.symbol(choices[0]), page).data

    k = letter("k", "d", "r", "l")
    point, mean = build.symbol(letter("z", "x", "u"), k), build.symbol(letter("mu", "m", "a"), k)
    spread = build.symbol(letter("Sigma", "V", "K"), k, k)
    return equal(ops.density(point, mean, spread), densities.written_density(point, mean, spread))


def _shown(term: Term) -> Iterator[Term]:
    """The parts that are printed: not the body of a name, nor the unit vector that stands for an index."""
    yield term
    is_indexed = term.op in (Op.ENTRY, Op.ROW, Op.SUM, Op.PRODUCT)
    for part in term.args[1:] if term.op is Op.NAMED else term.args[:1] if is_indexed else term.args:
        yield from _shown(part)


def _letter(index: Term) -> Math:
    return formula(build.size(index.data) if isinstance(index.data, Size) else build.symbol(index.data))
