"""X₍ᵢ₎ and y₋ᵢ, which lack row i. They are read with zeros in that row, wherever that comes to the same."""

from functools import cache
from itertools import pairwise

from derive import operators as ops
from derive.notation.comparisons import omitted_by
from derive.notation.elaboration import symbols
from derive.notation.elaboration.reader import Reader, is_matrix
from derive.notation.names import Name
from derive.notation.printing.text import show_name
from derive.terms import InputError, Op, Term, build
from derive.terms.binding import free_symbols, substitute

_DATA = ("X", "Y", "Z", "A", "Phi", "y", "b")  # on other letters, and on y alone, (i) may give the order by size
_Lacks = tuple[Term | None, Term | None]  # the mask on the rows, and the one on the columns


def without(reader: Reader, name: Name, index: Term) -> Term | None:
    """The array without an index, or what is defined under such a name, as β̂₍ᵢ₎ is."""
    survey, stem = reader.survey, name._replace(labels=name.labels[:-1])
    for letter in dict.fromkeys([index.data, *"ijk"]):
        if survey.is_defined(key := stem.labelled(name.labels[-1].replace(index.data, letter)).text):
            return _defined(reader, name, symbols.definition(reader, key), letter, index)
    has_design = any(each.is_capital and omitted_by(each) for each in map(Name.of, survey.written))
    is_data = "-" in name.labels[-1] or (stem.letter in _DATA and has_design)
    if stem.marks or not is_data or survey.is_defined(stem.text) or name.text in {*survey.shapes, *survey.valued}:
        return None
    whole = symbols.lookup(reader, stem.text)
    is_across = index.data != "i"
    is_across = is_matrix(whole) and reader.choose(("family", name.text), (is_across, 0), (not is_across, 1))
    if whole.is_scalar or not reader.fit(whole.shape[is_across], index.shape.rows):
        raise InputError(f"{show_name(stem.text)} is {whole.shape}, and the index {index.data} does not run along it")
    whole, index = reader.now(whole), reader.now(index)
    part = "column" if is_across else "row" if is_matrix(whole) else "entry"
    reader.note(f"{show_name(name.text)} is {show_name(stem.text)} without {part} {index.data}")
    mask = build.sub(build.identity(index.shape.rows), build.mul(index, build.transpose(index)))
    return build.named(name.text, build.mul(whole, mask) if is_across else build.mul(mask, whole))


def _defined(reader: Reader, name: Name, defined: Term, letter: str, index: Term) -> Term:
    own = [each for each in free_symbols(defined) if each.op is Op.UNIT and each.data == letter]
    if not own and letter != index.data:
        raise InputError(f"the definition of {show_name(defined.data)} says nothing of {show_name(name.text)}")
    if own and not reader.fit_shapes(reader.known(own[0]).shape, index.shape):
        raise InputError(f"the index of {show_name(name.text)} has other values here; it must run over all of them")
    if not own or defined.args[1:]:
        return defined
    if reader.is_draft:
        return Term(Op.NAMED, (index,), defined.shape, name.text)
    return build.named(name.text, substitute(defined.args[0], {own[0]: index}))


def check_use(term: Term) -> None:
    """A row of zeros is as good as none only in a sum along it: in X₍ᵢ₎ᵀy₍ᵢ₎, or in a norm."""
    if culprit := next((node for node in term.walk() if _own(node)), None):

        @cache
        def lacks(node: Term) -> _Lacks | None:
            return _lacks(node, [lacks(part) for part in _parts(node)])

        if lacks(term) != (None, None):
            move = r"write \sum_{j \ne i} for anything else"
            raise InputError(
                f"{show_name(culprit.data)} is read only in XᵀX, Xᵀy, ‖y − Xw‖ and the like; {move}", term.span
            )


def _own(node: Term) -> _Lacks | None:
    if node.op is not Op.NAMED or node.args[0].op is not Op.MUL or not omitted_by(Name.of(node.data)):
        return None
    match node.args[0].args:
        case [Term(Op.ADD, [Term(Op.IDENTITY), Term(Op.NEG)]) as mask, Term(Op.SYMBOL)]:
            return mask, None
        case [Term(Op.SYMBOL), Term(Op.ADD, [Term(Op.IDENTITY), Term(Op.NEG)]) as mask]:
            return None, mask
    return None


def _parts(node: Term) -> list[Term]:
    if node.op is Op.MUL:
        return build.group_scalars(node.args)
    return [] if _own(node) else list(node.args[:1] if node.op is Op.NAMED else node.args)


def _lacks(node: Term, parts: list[_Lacks | None]) -> _Lacks | None:
    """None, if a short side meets a whole one, or goes into another operation."""
    found = [part for part in parts if part]
    if (own := _own(node)) or len(found) < len(parts):
        return own
    if node.op is Op.MUL:
        arrays = [part for part, factor in zip(found, _parts(node), strict=True) if not factor.is_scalar]
        is_matched = all(left[1] == right[0] for left, right in pairwise(arrays))
        return None if not is_matched else (arrays[0][0], arrays[-1][1]) if arrays else (None, None)
    if node.op in (Op.NAMED, Op.NEG, Op.DIV, Op.TRANSPOSE):
        return found[0][::-1] if node.op is Op.TRANSPOSE else found[0]
    if node.op is Op.ADD:
        return found[0] if len(set(found)) == 1 else None
    return (None, None) if node.op in ops.NORMS or set(found) <= {(None, None)} else None
