"""Unicode mathematics for terminals. It reads back as the same term."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise

from derive import operators as ops
from derive.notation.names import ACCENTS, GREEK, SQUARED, SUBSCRIPTS, SUPERSCRIPTS, Name
from derive.notation.parsing.lexicon import is_product, label_length
from derive.notation.printing.indices import untyped_entries
from derive.notation.printing.layout import Printer
from derive.notation.printing.levels import Level, Piece
from derive.operators.triangles import is_lower, is_upper
from derive.terms import Relation, Statement, Term, build
from derive.terms import statement as say

_SIGNS = {"-": "−", "ones": "𝟏", "unit": "e", "at": " |"}
_MARKS = {**ACCENTS, "star": "*", "prime": "′", "minus": "⁻", "plus": "⁺"}
_HALVES = {("1", "2"): "½", ("1", "4"): "¼"}
_OPEN_END = re.compile(r"([_^√]\w+|\*|[A-Za-z]{2}\d*)$")  # a letter after this would run into it
_WORD_START = re.compile(r"[A-Za-z]{2,}[(\[]|[EN][(\[]|[∑∏]|d[(α-ωΑ-Ω]")


def unicode(formula: Term | Statement) -> str:
    return _Unicode(formula).show()


def unicode_halves(statement: Statement) -> tuple[str, str]:
    return _Unicode(statement).halves(statement)


def show_name(name: str) -> str:
    if name.endswith(SQUARED):
        return show_name(name.removesuffix(SQUARED)) + "²"
    letter, marks, labels, _ = Name.of(name)
    shown = unicodedata.normalize("NFC", GREEK.get(letter, letter) + "".join(_MARKS[mark] for mark in marks))
    for place, label in enumerate(labels):
        shown += _lowered("*" if label == "ast" else GREEK.get(label, label), may_shrink=place % 2 == 0)
    return shown


def _lowered(text: str, *, may_shrink: bool = True) -> str:
    if may_shrink and all(each in SUBSCRIPTS for each in text) and not (text.isalpha() and len(text) > 2):
        return "".join(SUBSCRIPTS[each] for each in text)
    is_whole = len(text) == 1 or (text.isascii() and text.isalpha() and label_length(text, (), "") == len(text))
    return f"_{text}" if is_whole else f"_{{{text}}}"


def describe(statement: Statement) -> str:
    """A hypothesis or a condition in words, where people use words: "X has full column rank"."""
    left, right = statement.sides
    if left.op is ops.rank and statement.relation is Relation.EQUAL:
        matrix = left.args[0]
        if right == build.size(matrix.shape.cols):
            return f"{unicode(matrix)} {'is invertible' if matrix.shape.is_square else 'has full column rank'}"
        if right == build.size(matrix.shape.rows):
            return f"{unicode(matrix)} has full row rank"
    if statement.relation in say.ORDERS and (whole := untyped_entries(left, right)):
        return f"{unicode(whole[0])} {statement.relation.value} {unicode(whole[1])}"
    if not left.is_scalar and left.shape.is_square:
        properties = {
            "symmetric": say.symmetric,
            "positive definite": say.positive,
            "positive semidefinite": say.nonnegative,
            "diagonal": ops.is_diagonal,
            "upper triangular": is_upper,
            "lower triangular": is_lower,
        }
        for name, stating in properties.items():
            if statement == stating(left):
                return f"{unicode(left)} is {name}"
    return unicode(statement)


class _Unicode(Printer):
    def sign(self, text: str) -> str:
        return _SIGNS.get(text, text)

    def name(self, name: str) -> str:
        return show_name(name)

    def stacks_badly(self, name: str) -> bool:
        return name.endswith(SQUARED)

    def word(self, word: str) -> str:
        return "𝔼" if word == "E" and "E" in self.names else word

    def enclose(self, text: str, brackets: str = "()") -> str:
        is_ambiguous = brackets in ("||", "‖‖") and _shows_a_bar(text)
        return f"{brackets[0]}{f'({text})' if is_ambiguous else text}{brackets[1]}"

    def below(self, text: str) -> str:
        return _lowered(text, may_shrink=True) if text not in "wxhaeoprstuv" else f"_{text}"

    def above(self, text: str) -> str:
        plain = text.replace("−", "-").replace(" ", "")
        if (
            all(each in SUPERSCRIPTS for each in plain)
            and "(" not in plain
            and not re.search("[a-z]{2}|.T|T.|^-?t", plain)
        ):
            return "".join(SUPERSCRIPTS[each] for each in plain)
        return f"^{text}" if len(text) == 1 or text in ("(T)", "(H)") else f"^({text})"

    def join(self, factors: Sequence[str]) -> str:
        text = factors[0]
        for before, factor in pairwise(factors):
            if factor[0] in "0123456789" or factor[0] in _HALVES.values() or before == "1":
                text += "·"
            elif _needs_space(text[-20:], before, factor):
                text += " "
            text += factor
        return text

    def quotient(self, numerator: Piece, denominator: Piece) -> Piece:
        if half := _HALVES.get((numerator.text, denominator.text)):
            return Piece(half, Level.SCRIPTED)
        is_bare = denominator.is_call and re.fullmatch(r"[a-z]+\([^()]*\)", denominator.text)
        below = denominator.text if is_bare else self.held(Level.SCRIPTED, denominator)
        return Piece(f"{self.held(Level.PRODUCT, numerator)}/{below}", Level.QUOTIENT)

    def root(self, radicand: Piece) -> Piece:
        return Piece("√" + (radicand.text if len(radicand.text) == 1 else f"({radicand.text})"), Level.SCRIPTED)

    def matrix(self, rows: list[list[str]]) -> str:
        return f"[{'; '.join(', '.join(row) for row in rows)}]"

    def cases(self, rows: list[tuple[str, str]], otherwise: str) -> str:
        return "{" + "".join(f"{value} if {condition}; " for value, condition in rows) + f"{otherwise} otherwise}}"

    def partial(self, variable: Piece) -> str:
        return f"∂/∂{variable.text}"

    def limits(self, index: str, length: str, is_implied: bool) -> str:
        return _lowered(index) if is_implied else f"_{{{index}=1}}^{{{length}}}"


def _shows_a_bar(text: str) -> bool:
    depth = 0
    for character in text:
        depth += (character in "([") - (character in ")]")
        if character in "|‖" and depth == 0:
            return True
    return False


def _needs_space(text: str, before: str, factor: str) -> bool:
    if _WORD_START.match(factor) or _OPEN_END.search(before) or re.match("[A-Za-z]{2}", factor):
        return True
    ending, start = re.search("[A-Za-z]*$", text), re.match("[A-Za-z]*", unicodedata.normalize("NFD", factor))
    return bool(ending and start and ending[0] and start[0] and not is_product(ending[0] + start[0]))
