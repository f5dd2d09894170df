"""The ways to write an operator. The parser, both printers and the bridge to SymPy follow them."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass

from derive.terms import ONE, Term, build


@dataclass(frozen=True)
class Written:
    words: str  # its names as a function, with spaces between them. The first is the one that is printed
    _: KW_ONLY
    sympy: str = ""  # SymPy's class for it, if there is one
    homonyms: str = ""  # a pattern for the words by which a document gives these spellings another meaning

    @property
    def word(self) -> str:
        return self.words.partition(" ")[0]


class Function(Written):
    """tr(A)"""


@dataclass(frozen=True, kw_only=True)
class Labelled(Function):
    """λ_max(A). It is printed as a symbol of this name would be."""

    name: str


@dataclass(frozen=True, kw_only=True)
class Infix(Written):
    """A ⊙ B. It binds less tightly than a product."""

    sign: str
    commands: str  # of LaTeX, without their backslashes. The first is the one that is printed
    # What other fields mean by the sign at these arguments, and that in words. No claim that holds so is refuted.
    rival: Callable[[Term, Term], tuple[Term, str] | None] = lambda *_: None
    # The name and shape of a product with this sign that is not in the table. Shapes that fit it refute nothing.
    stranger: tuple[str, str] | None = None


@dataclass(frozen=True, kw_only=True)
class Script(Written):
    """A⁻¹"""

    script: str


@dataclass(frozen=True, kw_only=True)
class Bars(Written):
    """‖u‖₁"""

    bar: str
    below: str = ""


def outer_product(left: Term, right: Term) -> tuple[Term, str] | None:
    """For `rival`: mechanics and multilinear algebra write abᵀ with a sign between the vectors."""
    are_columns = all(each.shape.cols == ONE and not each.is_scalar for each in (left, right))
    return (build.mul(left, build.transpose(right)), "the outer product abᵀ") if are_columns else None
