"""What a printer offers: the signs of its output, and terms with the brackets that their places need."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from derive.notation.printing.factors_and_sizes import (
    tells_its_shape,
)
from derive.notation.printing.levels import Level, Piece
from derive.terms import Op, Statement, Term


class Writer(ABC):
    def __init__(self, formula: Term | Statement) -> None:
        self.formula = formula
        terms = formula.sides if isinstance(formula, Statement) else (formula,)
        self.names = {node.data for term in terms for node in term.walk() if node.op in (Op.SYMBOL, Op.NAMED)}
        self.shows_sizes = not tells_its_shape(*terms)

    @abstractmethod
    def sign(self, text: str) -> str: ...
    @abstractmethod
    def name(self, name: str) -> str: ...
    @abstractmethod
    def word(self, word: str) -> str: ...
    @abstractmethod
    def enclose(self, text: str, brackets: str = "()") -> str: ...
    @abstractmethod
    def below(self, text: str) -> str: ...
    @abstractmethod
    def above(self, text: str) -> str: ...
    @abstractmethod
    def join(self, factors: Sequence[str]) -> str: ...
    @abstractmethod
    def quotient(self, numerator: Piece, denominator: Piece) -> Piece: ...
    @abstractmethod
    def root(self, radicand: Piece) -> Piece: ...
    @abstractmethod
    def matrix(self, rows: list[list[str]]) -> str: ...
    @abstractmethod
    def cases(self, rows: list[tuple[str, str]], otherwise: str) -> str: ...

    @abstractmethod
    def partial(self, variable: Piece) -> str: ...
    @abstractmethod
    def limits(self, index: str, length: str, is_implied: bool) -> str: ...

    @abstractmethod
    def piece(self, term: Term) -> Piece: ...
    @abstractmethod
    def statement(self, statement: Statement) -> str: ...

    def free(self, term: Term) -> str:
        """A term in a place that gives a zero its shape."""
        return "0" if term.op is Op.ZERO else self.piece(term).text

    def at(self, level: Level, term: Term) -> str:
        return self.held(level, self.piece(term))

    def held(self, level: Level, piece: Piece) -> str:
        return piece.text if piece.level >= level else self.enclose(piece.text)

    def closed(self, term: Term) -> str:
        return self.closed_piece(term).text

    def closed_piece(self, term: Term) -> Piece:
        """An argument whose shape cannot be told from outside: tr(Iₙ)."""
        outside, self.shows_sizes = self.shows_sizes, not tells_its_shape(term)
        piece, self.shows_sizes = self.piece(term), outside
        return piece

    def applied(self, word: str, arguments: str) -> Piece:
        return Piece(self.word(word) + self.enclose(arguments), Level.PRODUCT, is_call=True)
