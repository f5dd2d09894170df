"""How each name is used. That is the evidence of what an undeclared symbol is."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from enum import Enum, auto

from derive.notation.names import Name
from derive.notation.syntax import Kind, Node, links, symbol_name, unbracketed

ORDERS = ("<", "≤", ">", "≥", "≺", "⪯", "≻", "⪰")


class Use(Enum):
    TRANSPOSED = auto()  # or in a norm, or in bold
    SQUARE = auto()  # inverted, in a trace or a determinant, or definite
    SCALAR = auto()  # in a denominator, an exponent or a logarithm
    SQUARED = auto()  # or between bars
    ORDERED = auto()  # beside < or >
    AFTER_MATRIX = auto()
    BEFORE_MATRIX = auto()
    DRAWN = auto()  # from a distribution
    LONG = auto()  # a summand of what is transposed or in a norm, or the t of a t_i
    EXPONENTIATED = auto()
    PAIRED = auto()  # in ax or xy, where both cannot be vectors
    COUNTING = auto()  # the exponent of a matrix
    ALONE = auto()  # a whole summand, side or variable
    INDEXED = auto()  # with a sum's index on it
    EULER = auto()  # raised to a power that no vector or residual would be


_ARGUMENT_USES = {
    **dict.fromkeys(("inv", "tr", "det", "logdet", "rank", "pinv"), Use.SQUARE),
    **dict.fromkeys(("log", "exp", "abs", "sign", "max", "min"), Use.SCALAR),
    **dict.fromkeys(("transpose", "norm", "inner"), Use.TRANSPOSED),
    **dict.fromkeys(("E", "Cov", "Var"), Use.ALONE),
    "sqrt": Use.SQUARED,
}
_PROPERTY_USES = {"scalar": Use.SCALAR, "vector": Use.TRANSPOSED, "real": Use.ALONE, "nonzero": Use.ALONE}
_PROPERTY_USES |= dict.fromkeys(("positive", "nonnegative"), Use.ORDERED)


class Evidence:
    def __init__(self, nodes: Sequence[Node], key: Callable[[Name], str], sizes: set[str]) -> None:
        self.key, self.sizes = key, sizes
        self.uses: dict[str, set[Use]] = defaultdict(set)
        self.has_capitals = any(node.kind is Kind.NAME and node.data.is_capital for node in nodes)
        for node in nodes:
            self._evidence(node)

    def _note(self, use: Use, *nodes: Node) -> None:
        for node in map(unbracketed, nodes):
            if node.kind is Kind.NAME:
                self.uses[self.key(node.data)].add(use)
            elif node.kind is Kind.NEG or (use is Use.SCALAR and _is_monomial(node)):
                self._note(use, *node.args)

    def _evidence(self, node: Node) -> None:
        if node.kind is Kind.NAME and node.data.labels[-1:] in (("i",), ("j",)):
            self.uses[node.data._replace(labels=node.data.labels[:-1]).text].add(Use.LONG)
        match node.kind:
            case Kind.NAME if node.data.font == "bold":
                self._note(Use.TRANSPOSED, node)
            case Kind.TRANSPOSE | Kind.NORM if node.data != "t":
                self._note(Use.TRANSPOSED, node.args[0])
                self._note(Use.LONG, *(parts if len(parts := _summands(node.args[0])) > 1 else ()))
            case Kind.FUNCTION if node.data in _ARGUMENT_USES:
                self._note(_ARGUMENT_USES[node.data], *node.args)
                self._note(Use.EXPONENTIATED, *(_summands(node.args[0]) if node.data == "exp" else ()))
            case Kind.BARS:
                self._note(Use.SQUARED, node.args[0])
            case Kind.FRACTION:
                self._note(Use.SCALAR, node.args[1])
            case Kind.POWER:
                self._power(*node.args)
            case Kind.PRODUCT:
                self._product(node)
            case Kind.ADD:
                self._note(Use.ALONE, *node.args)
            case Kind.DERIVATIVE | Kind.OPTIMUM:
                self._note(Use.ALONE, *node.args[1:])
            case Kind.SUM | Kind.PROD:
                self._indexed(node)
            case Kind.CHAIN:
                self._chain(node)

    def _power(self, base: Node, exponent: Node) -> None:
        self._note(Use.SCALAR, exponent)
        self._note(Use.EXPONENTIATED, *(_summands(exponent) if symbol_name(base) == "e" else ()))
        exponent = unbracketed(exponent)
        is_inverse = exponent.kind is Kind.NEG and exponent.args[0].is_number(1)
        self._note(Use.SQUARE if is_inverse else Use.SQUARED, base)
        if base.kind is not Kind.BARS and all(name.is_capital for name in base.names()) and base.names():
            self._note(Use.COUNTING, exponent)
        if not exponent.is_number(2):
            self._note(Use.EULER, base)

    def _product(self, node: Node) -> None:
        for before, join, factor in zip(node.args, node.data[1:], node.args[1:], strict=False):
            letter = before.args[0] if before.kind is Kind.TRANSPOSE else before
            if join != "/" and before.kind is Kind.TRANSPOSE and factor.kind is Kind.NAME and factor.data.is_capital:
                self._note(Use.AFTER_MATRIX, factor)
            if join == "/":
                self._note(Use.SCALAR, factor)
            elif letter.kind is Kind.NAME and letter.data.is_capital and letter.data.text not in self.sizes | {"I"}:
                self._note(Use.AFTER_MATRIX, factor)
            elif before.kind is factor.kind is Kind.NAME and join in ("", " "):
                if factor.data.is_capital:
                    self._note(Use.BEFORE_MATRIX, before)
                elif not self.has_capitals and {before.data.text, factor.data.text} <= set("abxyz"):
                    self._note(Use.PAIRED, before, factor)

    def _indexed(self, node: Node) -> None:
        for name in node.args[0].names():
            if node.data in name.labels:
                parent = name._replace(labels=tuple(label for label in name.labels if label != node.data))
                self.uses[parent.text].add(Use.INDEXED)

    def _chain(self, node: Node) -> None:
        for left, sign, right in links(node):
            self._note(Use.ALONE, left, right)
            if sign.text in ORDERS:
                self._note(Use.ORDERED if sign.text in "<≤>≥" else Use.SQUARE, left, right)
            elif sign.text == "~":
                self._note(Use.DRAWN, left)
            elif right.kind is Kind.PROPERTY:
                for each in right.data:
                    self._note(_PROPERTY_USES.get(each, Use.SQUARE), left)


def _summands(node: Node) -> tuple[Node, ...]:
    node = unbracketed(node)
    return node.args if node.kind is Kind.ADD else (node,)


def _is_monomial(node: Node) -> bool:
    """Such as 2Nσ², where each letter is a scalar if the whole is."""
    plain = (Kind.NAME, Kind.NUMBER, Kind.POWER)
    return node.kind in (Kind.PRODUCT, Kind.POWER, Kind.FRACTION) and all(part.kind in plain for part in node.args)
