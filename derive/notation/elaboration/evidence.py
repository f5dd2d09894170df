"""How each name is used. That is the evidence of what an undeclared symbol is."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from enum import auto

from derive.notation.comparisons import letters_in
from derive.notation.names import Name
from derive.notation.parsing.spellings import BY_WORD, INFIXES
from derive.notation.syntax import Kind, Node, links, symbol_name, unbracketed, unscripted, unsigned
from derive.terms.term import Tag

ORDERS = ("<", "≤", ">", "≥", "≺", "⪯", "≻", "⪰")
VECTOR_LETTERS = {*"abefghqruvwxyz", "beta", "theta", "mu", "epsilon", "delta", "phi", "psi", "xi"}
_TENSOR_LETTERS = {"sigma", "tau", "epsilon", "eta", "kappa", "rho", "g", "k"}


class Use(Tag):
    TRANSPOSED = auto()  # or in a norm, or in bold
    ARROW = auto()
    SQUARE = auto()  # inverted, in a trace or a determinant, or definite
    MATRIX = auto()  # alone in a trace or a determinant, or with a property of matrices
    SCALAR = auto()  # in a denominator, an exponent or a logarithm
    NUMERATOR = auto()  # alone above a fraction's line
    DIVISOR = auto()  # alone below it
    SQUARED = auto()  # or between bars, or in a table of small letters
    ORDERED = auto()  # beside < or >
    AFTER_MATRIX = auto()
    DRAWN = auto()  # from a distribution
    LONG = auto()  # a summand of what is transposed or in a norm, or the t of a t_i
    EXPONENTIATED = auto()
    PAIRED = auto()  # in ax or xy, where both cannot be vectors
    COUNTING = auto()  # the exponent of a matrix
    COUNT = auto()  # where custom puts a size: in n − p, in (2π)ᵈ, in d·log 2π, or below a mean
    AFTER_ARRAY = auto()  # the y of xᵀy, A⁻¹y and (A + B)y
    JOINED = auto()  # beside a sign that nobody writes between numbers, such as ⊗
    BETWEEN = auto()  # the σ of nᵀσn and of QσQᵀ, with a letter that physics gives to matrices
    DOTTED = auto()  # a side of a·b
    WEIGHT = auto()  # just before a norm or a logarithm
    MULTIPLIER = auto()  # just before a capital, or above the line in what is summed
    FACTOR = auto()  # anywhere but just before a bracket
    ALONE = auto()  # a whole summand, side or variable
    INDEXED = auto()  # with a sum's index on it
    EULER = auto()  # raised to a power that no vector or residual would be


_ARGUMENT_USES = {
    **{
        word: Use.SCALAR if each.takes_numbers else Use.SQUARE if each.takes[0].is_square else Use.MATRIX
        for word, each in BY_WORD.items()
        if word not in ("diag", "N")
    },
    **dict.fromkeys(("logdet", "rank", "pinv"), Use.SQUARE),
    "min": Use.SCALAR,
    **dict.fromkeys(("transpose", "norm", "inner", "softmax", "logsumexp"), Use.TRANSPOSED),
    **dict.fromkeys(("E", "Cov", "Var"), Use.ALONE),
    "sqrt": Use.SQUARED,
}
_PROPERTY_USES = {"scalar": Use.SCALAR, "vector": Use.TRANSPOSED, "real": Use.ALONE, "nonzero": Use.ALONE}
_PROPERTY_USES |= dict.fromkeys(("random", "independent", "uncorrelated", "identically distributed", "⊥"), Use.DRAWN)
_PROPERTY_USES |= {"independent entries": Use.TRANSPOSED}
_PROPERTY_USES |= dict.fromkeys(("positive", "nonnegative"), Use.ORDERED)


class Evidence:
    def __init__(self, nodes: Sequence[Node], key: Callable[[Name], str], sizes: set[str]) -> None:
        self.key, self.sizes, self._nodes = key, sizes, nodes
        self.uses: dict[str, set[Use]] = defaultdict(set)
        self.has_capitals = any(node.kind is Kind.NAME and node.data.is_capital for node in nodes)
        self._has_transposes = any(node.kind is Kind.TRANSPOSE for node in nodes)  # then an arrow may only mean bold
        self._transposed = {node.args[0] for node in nodes if node.kind is Kind.TRANSPOSE}
        self._heads: set[Node] = set()  # the names that stand just before a bracket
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
        if node.kind is Kind.NAME and node not in self._heads:
            self._note(Use.FACTOR, node)
        match node.kind:
            case Kind.NAME if node.data.font == "bold":
                self._note(Use.TRANSPOSED, node)
                if not self._has_transposes and re.search(r"\\vec|\\overrightarrow|\u20d7", node.text):
                    self._note(Use.ARROW, node)
            case Kind.TRANSPOSE | Kind.NORM if node.data != "t" and not is_last_power(node, self._nodes, self.sizes):
                self._note(Use.TRANSPOSED, node.args[0])
                self._note(Use.LONG, *(parts if len(parts := _summands(node.args[0])) > 1 else ()))
                if node.kind is Kind.TRANSPOSE and all(unsigned(each).kind is Kind.NAME for each in parts):
                    self._note(Use.TRANSPOSED, *(each for each in parts if unsigned(each).data.labels == ("i",)))
            case Kind.FUNCTION if node.data in _ARGUMENT_USES:
                self._note(_ARGUMENT_USES[node.data], *node.args)
                self._note(Use.EXPONENTIATED, *(_summands(node.args[0]) if node.data == "exp" else ()))
                bases = [unscripted(each) for each in _summands(node.args[0])]
                if node.data in ("tr", "det", "logdet", "rank") and all(map(_is_small, bases)):
                    self._note(Use.MATRIX, *bases)
                if node.data == "log" and (argument := unbracketed(node.args[0])).kind is Kind.POWER:
                    self._note(Use.EULER, argument.args[0])
            case Kind.BLOCK if 1 < node.data < len(node.args) and all(map(_may_be_an_entry, node.args)):
                self._note(Use.SQUARED, *node.args)
            case Kind.GROUP if node.args[1:] and node in self._transposed and all(map(_may_be_an_entry, node.args)):
                self._note(Use.SQUARED, *node.args)
            case Kind.BARS:
                self._note(Use.SQUARED, node.args[0])
            case Kind.FRACTION:
                self._note(Use.SCALAR, node.args[1])
                self._note(Use.DIVISOR, node.args[1])
                self._note(Use.NUMERATOR, node.args[0])
                self._counts([node])
            case Kind.POWER:
                self._power(*node.args)
            case Kind.PRODUCT:
                self._product(node)
                self._counts(node.args, node.data)
            case Kind.ADD:
                self._note(Use.ALONE, *node.args)
                if any(symbol_name(each) in {*self.sizes, "n", "N"} for each in node.args):
                    self._note(Use.COUNT, *node.args)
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
        is_number = base.kind is Kind.BARS or unbracketed(base).data in ("det", "tr")
        if not is_number and all(name.is_capital for name in base.names()) and base.names():
            self._note(Use.COUNTING, exponent)
        if any(name.letter == "pi" for name in base.names()):
            self._note(Use.COUNT, *_letters(exponent))
        if not exponent.is_number(2):
            self._note(Use.EULER, base)

    def _counts(self, factors: Sequence[Node], joins: Sequence[str] = ("",)) -> None:
        """The d of (d/2) log 2π counts coordinates. The m of (1/m)Σ and of ‖Xw − y‖²/m counts samples."""
        above = [each.args[0] if each.kind is Kind.FRACTION else each for each in factors]
        below = [each.args[1] for each in factors if each.kind is Kind.FRACTION]
        if "/" in joins:
            below += factors[joins.index("/") :]
        if any(each.data == "log" and {"pi", "sigma"} & {name.letter for name in each.names()} for each in above):
            self._note(Use.COUNT, *(letter for each in above for letter in _letters(each)))
        samples = [letter for each in below for letter in _letters(each) if letter.data.text in ("m", "M")]
        if samples and any(part.kind is Kind.SUM or _is_design(part) for each in above for part in each.walk()):
            self._note(Use.COUNT, *samples)

    def _product(self, node: Node) -> None:
        for place in range(1, len(node.args) - 1):
            if {*node.data} <= {"", " ", "*"} and _is_sandwich(*node.args[place - 1 : place + 2]):
                self._note(Use.BETWEEN, node.args[place])
                self._note(Use.LONG, *filter(_is_small, node.args[place + 1 : place + 3]))
        for before, join, factor in zip(node.args, node.data[1:], node.args[1:], strict=False):
            if join in INFIXES:
                self._note(Use.JOINED, before, factor)
                continue
            letter = before.args[0] if before.kind is Kind.TRANSPOSE else before
            if not join and unscripted(factor).kind is Kind.GROUP:
                self._heads.add(before)
            if join != "/" and before.kind is Kind.TRANSPOSE and factor.kind is Kind.NAME and factor.data.is_capital:
                self._note(Use.AFTER_MATRIX, factor)
            if join != "/" and _looks_like_an_array(before):
                self._note(Use.AFTER_ARRAY, factor)
            if (symbol_name(before), symbol_name(factor)) == ("pi", "e"):
                self._note(Use.EULER, factor)
            if join == "·" and _may_be_vectors(before, factor):
                self._note(Use.DOTTED, before, factor)
            if join == "*" and is_matmul(before, factor):
                self._note(Use.TRANSPOSED, *(each for each in (before, factor) if _is_small(each)))
            if join != "/" and (base := unscripted(factor)).kind is Kind.NAME and base.data.is_capital:
                self._note(Use.MULTIPLIER, before)
            if join != "/" and (unscripted(factor).kind is Kind.NORM or factor.data == "log"):
                self._note(Use.WEIGHT, before)
            if join == "/":
                self._note(Use.SCALAR, factor)
                self._note(Use.DIVISOR, factor)
            elif letter.kind is Kind.NAME and letter.data.is_capital and letter.data.text not in self.sizes | {"I"}:
                self._note(Use.AFTER_MATRIX, factor)
            elif (
                join in ("", " ")
                and not self.has_capitals
                and {symbol_name(before), symbol_name(factor)} <= set("abxyz")
            ):
                self._note(Use.PAIRED, before, factor)

    def _indexed(self, node: Node) -> None:
        for part in (part for part in node.args[0].walk() if part.kind in (Kind.ADD, Kind.PRODUCT)):
            self._note(Use.MULTIPLIER, *(part.args if part.kind is Kind.ADD else part.args[:1]))
        for name in node.args[0].names():
            for index in {node.data, *node.over} & {*name.labels}:
                parent = name._replace(labels=tuple(label for label in name.labels if label != index))
                self.uses[parent.text].add(Use.INDEXED)

    def _chain(self, node: Node) -> None:
        for name in node.names() if node.where else ():
            if name.labels and name.labels[-1] in letters_in(node.where):
                self.uses[name._replace(labels=name.labels[:-1]).text].add(Use.INDEXED)
        for left, sign, right in links(node):
            self._note(Use.ALONE, left, right)
            if sign.text in ORDERS:
                self._note(Use.ORDERED if sign.text in "<≤>≥" else Use.SQUARE, left, right)
            elif sign.text == "~":
                self._note(Use.DRAWN, left)
                self._note(Use.SCALAR, *(left for each in right.args[-1:] if each.kind is Kind.NUMBER and each.data))
            elif right.kind is Kind.PROPERTY:
                for each in right.data:
                    self._note(_PROPERTY_USES.get(each, Use.SQUARE), left)
                    self._note(Use.MATRIX, *[left] * (each not in _PROPERTY_USES))


def is_last_power(node: Node, nodes: Sequence[Node], sizes: set[str]) -> bool:
    """Beside Σₜ γᵗ up to T, the T of γᵀ is an exponent."""
    if node.data != "T" or "T" not in sizes or any(name.is_capital for name in node.names()):
        return False
    summed = (each for total in nodes if total.kind is Kind.SUM and total.data == "t" for each in total.walk())
    return any(each.kind is Kind.TRANSPOSE and each.data == "t" and repr(each) == repr(node) for each in summed)


def is_matmul(left: Node, right: Node) -> bool:
    """Whether NumPy's @ stands between them. It takes no numbers."""
    return bool(left.span and right.span and left.span.text[left.span.end : right.span.start].strip() == "@")


def _is_small(node: Node) -> bool:
    return node.kind is Kind.NAME and node.data.letter.islower() and not node.data.is_word


def _is_sandwich(left: Node, middle: Node, right: Node) -> bool:
    if middle.kind is not Kind.NAME or middle.data.letter not in _TENSOR_LETTERS:
        return False
    if left.kind is Kind.TRANSPOSE and _is_small(left.args[0]) and _is_small(right):
        return middle.data.letter not in VECTOR_LETTERS and middle.data.text != "k"  # (uᵀg)v, and xᵀky = kxᵀy
    outer = unscripted(left)
    is_matrix = outer.kind is Kind.NAME and outer.data.is_capital
    return is_matrix and left.kind is not right.kind and repr(outer) == repr(unscripted(right))


def _may_be_an_entry(node: Node) -> bool:
    """A table of small letters and numbers is a matrix of numbers."""
    return all(each.kind is not Kind.TRANSPOSE for each in node.walk()) and not any(
        name.is_capital or name.font == "bold" for name in node.names()
    )


def _looks_like_an_array(node: Node) -> bool:
    base = unscripted(node)
    if node.kind is Kind.TRANSPOSE and _is_small(base):
        return node.data != "t"
    last = unscripted(_summands(base)[-1])
    last = unscripted(last.args[-1]) if last.kind is Kind.PRODUCT and "/" not in last.data else last
    is_matrix = last.kind is Kind.NAME and last.data.is_capital and last.data.letter not in "CLMNRT"
    return is_matrix and symbol_name(node) != "I"


def _may_be_vectors(*sides: Node) -> bool:
    """u·v, v·n and b·c may be inner products, but λ·w and c·x hardly."""
    if not all(map(_is_small, sides)):
        return False
    first, second = sorted(side.data.letter for side in sides)
    is_pair = {first, second} <= {*VECTOR_LETTERS, "n", "p"} or first + second in ("ac", "bc", "cd")
    return first == second or (is_pair and len(first + second) == 2)


def _summands(node: Node) -> tuple[Node, ...]:
    node = unbracketed(node)
    return node.args if node.kind is Kind.ADD else (node,)


def _letters(node: Node) -> list[Node]:
    """The names in a number such as 2m, m − 1 or −d/2."""
    if node.kind in (Kind.GROUP, Kind.ADD, Kind.NEG, Kind.PRODUCT, Kind.FRACTION):
        return [letter for part in node.args for letter in _letters(part)]
    return [node] if node.kind is Kind.NAME else []


def _is_design(node: Node) -> bool:
    return node.kind is Kind.NAME and node.data.letter in ("X", "Phi", "A")


def _is_monomial(node: Node) -> bool:
    """Such as 2Nσ², where each letter is a scalar if the whole is."""
    plain = (Kind.NAME, Kind.NUMBER, Kind.POWER)
    return node.kind in (Kind.PRODUCT, Kind.POWER, Kind.FRACTION) and all(part.kind in plain for part in node.args)
