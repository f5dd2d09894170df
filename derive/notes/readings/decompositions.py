"""Where the words call UDVᵀ an SVD, or name another decomposition, that says what its factors are."""

import re
from collections.abc import Iterator

from derive.notation.syntax import Kind, Node
from derive.notes.context.knowledge import Knowledge
from derive.notes.context.lines import member
from derive.notes.context.sentence_lines import SentenceLines
from derive.notes.prose.sentences import Cue, cues

_COLUMNS = "orthonormal columns"
_SVD = r"(?:\bSVD\b|singular.value.decomp)"
_SPECTRAL = r"(?:(?:eigen\w*|spectral).?(?:decomp|theorem)|orthogonal(?:ly)? diagonali[sz])"
_CUT_SHORT = re.compile(r"truncat|compact|rank|\bwide\b|\btop\b|leading|non-?zero|\\min|[<>]|\\[lg][eg]", re.I)
# The words, the form with its factors lettered in order, and what each factor is. One that may be cut short is oblong.
_DECOMPOSITIONS = [
    (re.compile(words, re.I), form, properties)
    for words, form, properties in (
        (rf"(?:thin|economy\S*|reduced) {_SVD}", "abc'", (_COLUMNS, "diagonal", "orthogonal")),
        (_SVD, "abc'", (_COLUMNS, "diagonal", _COLUMNS)),
        (_SPECTRAL, "aba'", ("orthogonal", "diagonal")),
        (_SPECTRAL, "a'ba", ("orthogonal", "diagonal")),
        (r"\bQR\W* (?:decomp|factor)", "ab", (_COLUMNS, "upper triangular")),
        ("Cholesky", "aa'", ("lower triangular",)),
        ("Cholesky", "a'a", ("upper triangular",)),
    )
]


def factors(passage: SentenceLines, knowledge: Knowledge) -> Iterator[tuple[int, Node, str]]:
    """Each factor with a property, and with the formula that it stands in."""
    words = f"{passage.before} {passage.words}".replace("*", "")
    named = [(form, properties) for pattern, form, properties in _DECOMPOSITIONS if pattern.search(words)]
    for k, chains in passage.chains.items() if named and not cues(passage.words) & Cue.DENIED else ():
        for chain in (chain for chain in chains if [sign.text for sign in chain.signs] == ["="]):
            tree = member(chain.members[1], knowledge).tree
            form, found = _form(tree) if tree and tree.kind is Kind.PRODUCT else ("", [])
            properties = next((properties for each, properties in named if each == form), ())
            if _fits(form, found, member(chain.members[0], knowledge).tree, knowledge):
                is_tall = form == "abc'" and knowledge.overview.has_design  # XᵀX has an inverse, so V is square
                for factor, adjective in zip(
                    found, (*properties[:2], "orthogonal") if is_tall and properties else properties, strict=False
                ):
                    if adjective != "orthogonal" or not _CUT_SHORT.search(words):
                        yield k, factor, adjective
                    elif form != "a'ba":
                        yield k, factor, _COLUMNS


def _form(product: Node) -> tuple[str, list[Node]]:
    """QΛQᵀ has the form aba'."""
    form, found = "", dict[str, Node]()
    for factor in product.args:
        is_transposed = factor.kind is Kind.TRANSPOSE and "-" not in factor.data
        factor = factor.args[0] if is_transposed else factor
        if factor.kind is not Kind.NAME or not factor.data.is_capital:
            return "", []
        found.setdefault(repr(factor), factor)
        form += chr(ord("a") + [*found].index(repr(factor))) + "'" * is_transposed
    return form, [*found.values()]


def _fits(form: str, found: list[Node], whole: Node | None, knowledge: Knowledge) -> bool:
    """Other products may stand in the sentence too: the factors are new, or else have their usual letters."""
    names = knowledge.names(*found)
    if not found or whole is None or not names.isdisjoint({*knowledge.meanings, *knowledge.names(whole), "X"}):
        return False
    letters = "".join(each.data.letter for each in found)
    if len(form) <= 3:
        return letters in {"ab": ["QR"], "aa'": ["L", "G", "C"], "a'a": ["R", "U"]}.get(form, [])
    return found[0].data.letter in "UVQ" or names.isdisjoint(knowledge.used)
