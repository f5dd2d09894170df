"""One pass over the text before any shapes: what is declared, what is defined, how names are used."""

from collections import defaultdict
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from derive.notation.meaning.sizes import label_sizes, written_size
from derive.notation.names import SQUARED, Name
from derive.notation.scope import Scope
from derive.notation.syntax import Kind, Node, application, links, symbol_name, unbracketed
from derive.terms import SCALAR, InputError, Op, Shape, Size, Term
from derive.terms.binding import size_names

ORDERS = ("<", "≤", ">", "≥", "≺", "⪯", "≻", "⪰")
FILLED = ("I", "0", "1")  # the letters whose subscript is a size


class Use(Enum):
    """Evidence of what an undeclared symbol is."""

    TRANSPOSED = auto()  # or in a norm, or in bold
    SQUARE = auto()  # inverted, in a trace or a determinant, or definite
    SCALAR = auto()  # in a denominator, an exponent or a logarithm
    SQUARED = auto()  # or between bars
    ORDERED = auto()  # beside < or >
    AFTER_MATRIX = auto()
    BEFORE_MATRIX = auto()
    PAIRED = auto()  # in ax or xy, where both cannot be vectors
    COUNTING = auto()  # the exponent of a matrix
    ALONE = auto()  # a whole summand, side or variable
    INDEXED = auto()  # with a sum's index on it
    EULER = auto()  # raised to a power that no vector or residual would be


class Definition(NamedTuple):
    head: Node
    parameters: tuple[Node, ...]
    body: Node


_ARGUMENT_USES = {
    **dict.fromkeys(("inv", "tr", "det", "logdet", "rank", "pinv"), Use.SQUARE),
    **dict.fromkeys(("log", "exp", "abs", "sign", "max", "min"), Use.SCALAR),
    **dict.fromkeys(("transpose", "norm", "inner"), Use.TRANSPOSED),
    **dict.fromkeys(("E", "Cov", "Var"), Use.ALONE),
    "sqrt": Use.SQUARED,
}
_PROPERTY_USES = {"scalar": Use.SCALAR, "vector": Use.TRANSPOSED, "real": Use.ALONE, "nonzero": Use.ALONE}
_PROPERTY_USES |= dict.fromkeys(("positive", "nonnegative"), Use.ORDERED)


class Survey:
    def __init__(self, formulas: Sequence[Node], given: Sequence[Node], scope: Scope) -> None:
        self.scope = scope
        self.shapes: dict[str, Shape] = {}
        self.definitions: dict[str, Definition] = {}
        self.subjects: dict[str, None] = {}  # the names that a given is about, in order
        self.bounded: set[str] = set()  # those of them that it compares with something
        self.tied: set[str] = set()  # the names that are drawn from a distribution, or equal something
        self.squares: set[str] = set()  # the variances that become symbols in this text
        self.variances = {name for name in (*scope.symbols, *scope.definitions) if name.endswith(SQUARED)}
        self.sizes, self.indices = set(scope.sizes), set(scope.indices)
        self.fonts, self.aliases = dict(scope.fonts), dict(scope.aliases)
        self.uses: dict[str, set[Use]] = defaultdict(set)
        nodes = [node for tree in (*given, *formulas) for node in tree.walk()]
        self.has_capitals = any(node.kind is Kind.NAME and node.data.is_capital for node in nodes)
        self.indices |= {node.data for node in nodes if node.kind in (Kind.SUM, Kind.PROD)}
        for clause in given:
            self._given(clause)
        for node in nodes:
            self._sizes_and_variables(node)
        for node in nodes:
            self._evidence(node)
        self.sizes |= {name for name in "km" if Use.COUNTING in self.uses[name] and not self.is_known(name)}
        self.is_random = any(fact.right.op is Op.NORMAL for fact in scope.facts) or any(
            node.kind is Kind.FUNCTION and node.data in ("E", "N", "Cov", "Var") for node in nodes
        )
        self.mentioned = {self.key(node.data) for node in nodes if node.kind is Kind.NAME}

    def key(self, name: Name) -> str:
        return self.aliases.get((name.text, name.font.replace("upright", "")), name.text)

    def name_of(self, node: Node) -> str | None:
        node = unbracketed(node)
        if node.kind is Kind.TERM and node.data.op is Op.SYMBOL:
            return node.data.data
        return self.key(node.data) if node.kind is Kind.NAME else symbol_name(node)

    def is_declared(self, name: str) -> bool:
        return name in self.shapes or name in self.scope.declared or name in self.subjects or self.is_defined(name)

    def is_defined(self, name: str) -> bool:
        return name in self.definitions or (name in self.scope.definitions and name not in self.shapes)

    def is_known(self, name: str) -> bool:
        return self.is_declared(name) or name in self.scope.symbols

    def _given(self, clause: Node) -> None:
        if clause.kind is not Kind.CHAIN:
            return
        for left, sign, right in links(clause):
            left = left.args[0] if left.kind is Kind.GIVEN else left
            if sign.text in ("~", "="):
                self.tied.update(name for side in (left, right) if (name := self.name_of(side)))
                self.tied.update(name.text for name in left.names() if sign.text == "~")
            if sign.text == "=:":
                self._define(right, left)
            elif sign.text == ":=" or (sign.text == "≡" and self._is_new(left)):
                self._define(left, right)
            elif right.kind is Kind.SET:
                self._declare(left, right)
            elif sign.text in (*ORDERS, "is", "~"):
                subject = right if left.kind is Kind.NUMBER else left
                if (name := self._subject(subject)) and sign.text != "~":
                    self.bounded.add(name)

    def _is_new(self, node: Node) -> bool:
        name = self.name_of(node)
        return application(node) is not None or (name is not None and name not in self.scope.symbols)

    def _subject(self, node: Node) -> str | None:
        name = self._variable(node)
        if name and not (node.kind is Kind.NAME and self._is_member(node.data)):
            self.subjects.setdefault(name)
            return name
        return None

    def _variable(self, node: Node) -> str | None:
        """The name of a symbol. σ² becomes one here, unless σ is declared already."""
        name = self.name_of(node)
        if name and name.endswith(SQUARED) and name not in self.variances:
            if node.kind is not Kind.TERM and self.is_declared(name.removesuffix(SQUARED)):
                return None
            self.variances.add(name)
            self.squares |= {name} if node.kind is not Kind.TERM else set()
        return name

    def _is_member(self, name: Name) -> bool:
        return any(set(label) - {","} <= self.indices for label in name.labels)

    def _introduce(self, node: Node, shape: Shape | None) -> None:
        """A letter that has another shape or a definition in another font is another name."""
        if node.kind is not Kind.NAME:
            return
        text, font = node.data.text, node.data.font.replace("upright", "")
        symbol = self.scope.symbols.get(text) if text in self.scope.declared else None
        before = self.shapes.get(text, symbol.shape if symbol else None)
        if self.fonts.setdefault(text, font) != font and before is not None and before != shape:
            self.aliases[text, font] = f"{text}_{font or 'plain'}"

    def _define(self, left: Node, body: Node) -> None:
        head, parameters = application(left) or (unbracketed(left), ())
        self._introduce(head, None)
        name = self.name_of(head)
        if name is None:
            raise InputError("only a name, or a name with its arguments, can be defined; use = for a fact", left.span)
        if name in self.definitions:
            raise InputError("this name is defined twice; keep one definition, and state the other with =", left.span)
        self.definitions[name] = Definition(head, parameters, body)
        self.variances |= {name} if name.endswith(SQUARED) else set()
        for parameter in parameters:
            self._variable(parameter)

    def _declare(self, subject: Node, space: Node) -> None:
        if space.data == "N":
            self.sizes.update(written_size(subject).names)
            return
        shape = space_shape(space)
        if subject.kind is Kind.NAME:
            is_matrix = not shape.is_scalar and Size.of(1) not in shape
            if subject.data.letter == "I" or (self._is_member(subject.data) and not is_matrix):
                return
        self._introduce(subject, shape)
        if name := self._variable(subject):
            self.subjects.setdefault(name)
            self.shapes.setdefault(name, shape)

    def _sizes_and_variables(self, node: Node) -> None:
        if node.kind is Kind.SET:
            self.sizes.update(name for size in space_shape(node) for name in size.names)
        elif node.kind in (Kind.SUM, Kind.PROD) and len(node.args) > 1:
            self.sizes.update(written_size(node.args[1]).names)
        elif node.kind is Kind.NAME and node.data.letter in FILLED and node.data.labels:
            self.sizes.update(name for size in label_sizes(node.data.labels[0]) or () for name in size.names)
        elif node.kind is Kind.TERM:
            self._term(node.data)
        elif node.kind in (Kind.DERIVATIVE, Kind.OPTIMUM):
            for variable in node.args[1:]:
                self._variable(variable.args[0] if variable.kind is Kind.CHAIN else variable)
                if variable.kind is Kind.CHAIN and variable.args[1].kind is Kind.SET:
                    self._declare(*variable.args[:2])

    def _term(self, term: Term) -> None:
        """A term that is already read declares the symbols and the sizes that the scope lacks."""
        self.sizes.update(set(size_names([term])) - self.scope.invented)
        for symbol in term.walk():
            if symbol.op is Op.SYMBOL and symbol.data not in self.scope.symbols and not self.is_defined(symbol.data):
                self.shapes.setdefault(symbol.data, symbol.shape)
                self.variances |= {symbol.data} if symbol.data.endswith(SQUARED) else set()

    def _note(self, use: Use, *nodes: Node) -> None:
        for node in map(unbracketed, nodes):
            if node.kind is Kind.NAME:
                self.uses[self.key(node.data)].add(use)
            elif node.kind is Kind.NEG or (use is Use.SCALAR and _is_monomial(node)):
                self._note(use, *node.args)

    def _evidence(self, node: Node) -> None:
        match node.kind:
            case Kind.NAME if node.data.font == "bold":
                self._note(Use.TRANSPOSED, node)
            case Kind.TRANSPOSE | Kind.NORM if node.data != "t":
                self._note(Use.TRANSPOSED, node.args[0])
            case Kind.FUNCTION if node.data in _ARGUMENT_USES:
                self._note(_ARGUMENT_USES[node.data], *node.args)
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
            elif right.kind is Kind.PROPERTY:
                for each in right.data:
                    self._note(_PROPERTY_USES.get(each, Use.SQUARE), left)


def _is_monomial(node: Node) -> bool:
    """Such as 2Nσ², where each letter is a scalar if the whole is."""
    plain = (Kind.NAME, Kind.NUMBER, Kind.POWER)
    return node.kind in (Kind.PRODUCT, Kind.POWER, Kind.FRACTION) and all(part.kind in plain for part in node.args)


def space_shape(space: Node) -> Shape:
    if space.data[0] not in "RS":
        return SCALAR
    sizes = [written_size(size) for size in space.args]
    return Shape.of(sizes[0], sizes[-1]) if space.data[0] == "S" else Shape.of(*sizes)
