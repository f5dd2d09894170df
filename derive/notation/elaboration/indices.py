"""Subscripts that are indices or places. x_i is row i of X as a column, and y_i is an entry of y."""

import re
from dataclasses import replace

from derive.notation.choices import Amendment
from derive.notation.comparisons import Bound, letters_in, omitted_by
from derive.notation.elaboration import families, omissions, symbols
from derive.notation.elaboration.evidence import Use
from derive.notation.elaboration.families import is_scalar
from derive.notation.elaboration.labels import ALL, placed, selectors
from derive.notation.elaboration.reader import Reader, is_column, is_matrix, is_row
from derive.notation.elaboration.survey import FILLED
from derive.notation.names import GREEK, Name
from derive.notation.printing.text import show_name
from derive.notation.syntax import Kind, Node
from derive.operators.conditions import position
from derive.terms import ONE, InputError, Op, Size, Term, build
from derive.terms.binding import free_symbols, substitute

_INDEX_AND_NUMBER = re.compile("([a-z]),?([0-9]+)|([0-9]+),?([a-z])")
_FOR_A_FAMILY = "claim it of two or three of them, as in A_1 + A_2"


def index_unit(reader: Reader, index: str) -> Term:
    return reader.bound.get(index) or build.unit(index, reader.size(("index", reader.clause, index)))


def is_counted_from_zero(reader: Reader, index: str) -> bool:
    return index in reader.from_zero if index in reader.bound else reader.survey.counts_entries_from_zero


def as_a_number(reader: Reader, index: str) -> Term:
    """Outside its sum an i may be the imaginary unit, or a slip. So there a condition must name it too."""
    if index not in reader.bound and not any(index in letters_in(node.where) for node in reader.survey.nodes):
        raise InputError(
            f"{index} is an index here; as a number it needs a sum, or a range such as {index} = 1, ..., n"
        )
    number = position(reader.now(index_unit(reader, index)))
    return build.sub(number, build.number(1)) if is_counted_from_zero(reader, index) else number


def _place(reader: Reader, part: str, length: Size) -> Term | None:
    """The unit vector at a place such as 1 or n − 1; None for an index."""
    at = Bound.of(part)
    if at is None or part in reader.bound or part in reader.survey.indices - reader.sizes:
        return None
    place = Size.of(at.letter or 0) + at.offset
    if (place - length).is_positive:
        raise InputError(f"there is no entry {part} among {length}")
    return build.unit(place, length)


def _letters(reader: Reader, label: str) -> list[str]:
    """The indices that make up a label, if it is made of nothing else."""
    letters = list(label.replace(",", ""))
    is_index = set(letters) - {ALL} and set(letters) <= {*reader.survey.indices, ALL}
    return letters if is_index and len(letters) <= 2 else []


def _numbered_column(reader: Reader, name: Name) -> Name:
    """Where there is no X, x_{i1} is entry i of a vector x_1."""
    found = _INDEX_AND_NUMBER.fullmatch(name.labels[-1])
    survey, matrix = reader.survey, name._replace(labels=()).capitalised.text
    if not found or not survey.has_families or survey.is_known(matrix) or matrix in survey.mentioned:
        return name
    if name.letter == "delta":
        raise InputError("Kronecker's δ takes two indices; for one place write an indicator, as in 1[j = 1]")
    index, number = found[1] or found[4], found[2] or found[3]
    return name._replace(labels=(*name.labels[:-1], number, index)) if index in survey.indices else name


def _split(reader: Reader, name: Name) -> tuple[Name, list[str]]:
    others = tuple(label for label in name.labels if not _letters(reader, label))
    heads = [label for key in reader.defining for label in Name.of(key).labels]
    running = {*reader.bound, *(letter for label in heads for letter in _letters(reader, label))}
    if reader.survey.has_families and not reader.survey.is_declared(name.text):
        running |= {"i", "j"}
    for label in others:
        parts = (part for part in re.findall("[A-Za-z]+", label) if len(part) < 3 and part not in GREEK)
        if running & {*"".join(parts)}:
            move = "state it of the whole vector, with a matrix that shifts or selects"
            raise InputError(f"an index must stand alone in a subscript, and {label} does not; {move}")
    return name._replace(labels=others), [letter for label in name.labels for letter in _letters(reader, label)]


def member(reader: Reader, node: Node) -> Term | None:
    """The entry, row or column that a name with an index stands for; None if the subscript is only a label."""
    name: Name = node.data
    if not name.labels or name.letter in FILLED:
        return None
    if (left_out := omitted_by(name)) in reader.survey.indices:
        if found := omissions.without(reader, name, index_unit(reader, left_out)):
            return found
    elif found := _at_a_place(reader, node):
        return found
    stem, letters = _split(reader, _numbered_column(reader, name))
    if not letters:
        return None
    if defined := indexed_definition(reader, stem, len(letters)):
        return _defined_member(reader, name, defined, letters)
    is_bound = any(letter in reader.bound for letter in letters)
    if len(letters) == 1 and families.is_unit_vector(reader, name, stem, is_bound=is_bound):
        return index_unit(reader, letters[0])
    is_taken = any(map(reader.survey.is_known, ("Delta", name.text))) or ONE not in reader.survey.shapes.get(
        "delta", [ONE]
    )
    if stem.text == "delta" and len(letters) == 2 and not is_taken:
        first, second = reader.alike(*(index_unit(reader, letter) for letter in letters))
        return build.mul(build.transpose(first), second)  # Kronecker's delta
    if not is_bound and not _is_free_member(reader, name, stem, letters):
        return None
    if name.text in reader.survey.shapes or _is_declared_matrix(reader, name.text):
        raise InputError(f"a family of matrices is outside the notation; {_FOR_A_FAMILY}")
    has_parent = reader.survey.is_known(stem.text) or stem.text in reader.survey.mentioned
    if len(letters) == 1 and stem.is_capital and stem.letter not in ("X", "Y", "Z") and not has_parent:
        raise InputError(
            f"a family of matrices is outside the notation; {_FOR_A_FAMILY}. If these are rows, declare {stem.text}"
        )
    if len(letters) == 1 and families.is_on_a_diagonal(reader, name, stem):
        return select(reader, symbols.lookup(reader, stem.capitalised.text), letters * 2)
    if len(letters) == 1 and families.is_diagonal(reader, stem.text):
        raise InputError(f"{node.text} may be a row or an entry; write {stem.text}_{{ii}} or {stem.text}_{{i,:}}")
    if len(letters) == 1:
        return _single(reader, name, stem, letters[0])
    return select(reader, _matrix_of(reader, stem._replace(letter="l") if stem.letter == "ell" else stem), letters)


def _at_a_place(reader: Reader, node: Node) -> Term | None:
    """x₁ is an entry of x, unless only a symbol of its own fits."""
    name: Name = node.data
    stem, parts = name._replace(labels=name.labels[:-1]), placed(reader.survey, name)
    if stem.text == "e" and name.labels[0].isdigit() and families.is_fixed_unit_vector(reader, node):
        return _place(reader, name.labels[0], reader.size(("place", node)))
    if not parts or not reader.choose(("family", "places", stem.text), (True, 0), (False, 1)):
        return None
    if reader.is_in_given and parts[0] in ("n", "N") and _has_no_other_place(reader, parts[0]):
        reader.gap(f"Is {node.text} the last one, or any? For any, use the index i.", node.span)
    if not parts[1:]:
        term = _single(reader, name, stem, parts[0])
        reader.note(f"{show_name(name.text)} is an entry of {show_name(stem.text)}" if term.is_scalar else "")
        return term
    matrix = _matrix_of(reader, stem)
    if "2" in parts:
        is_equation = all(sign.text == "=" for clause in reader.survey.claims for sign in clause.data)
        is_factor = Use.AFTER_MATRIX in reader.survey.uses[name.text]  # and blocks do not commute
        _ask_about_blocks(reader, node, matrix, parts, spoils_proofs=is_equation and is_factor)
    return select(reader, matrix, parts)


def _has_no_other_place(reader: Reader, last: str) -> bool:
    """Many books count the samples with n."""
    labels = {label for name in map(Name.of, reader.survey.written) for label in name.labels}
    return not any(label.isdigit() or label.startswith(f"{last}-") for label in labels) and not any(
        node.where for node in reader.survey.nodes
    )


def _ask_about_blocks(reader: Reader, node: Node, whole: Term, parts: list[str], *, spoils_proofs: bool) -> None:
    if {*parts} <= {"1", "2"} and (whole.shape.rows.names or whole.shape.rows.constant > 3):
        move = "For an entry use the indices i and j, and for a block define the whole by its blocks."
        reader.gap(f"Is {node.text} an entry, or a block? {move}", node.span, spoils_proofs=spoils_proofs)


def _is_declared_matrix(reader: Reader, key: str) -> bool:
    return key in reader.scope.declared and is_matrix(reader.scope.symbols[key])


def _is_free_member(reader: Reader, name: Name, stem: Name, letters: list[str]) -> bool:
    survey = reader.survey
    if name.text in survey.shapes or _is_declared_matrix(reader, name.text):
        return False
    if stem.text in reader.scope.families or Use.INDEXED in survey.uses[stem.text] or ALL in letters:
        return True
    if name.text in reader.scope.symbols or is_scalar(reader, stem.text):
        return False
    has_parent = any(survey.is_known(key) or key in survey.mentioned for key in (stem.text, stem.capitalised.text))
    return has_parent or (survey.has_families and not name.is_capital and set(letters) <= reader.scope.indices)


def _single(reader: Reader, name: Name, stem: Name, index: str) -> Term:
    family = reader.scope.families.get(stem.text)
    if family is None:
        family = reader.choose(("family", stem.text), *families.options(reader, name, stem))
    parent = symbols.lookup(reader, family.parent)
    if parent.is_scalar or (family.part == "entries" and is_matrix(parent)):
        raise InputError(f"{family.parent} is {parent.shape}, so it has no entry {index}")
    if is_matrix(parent) and family.part == "rows" and stem.text not in reader.scope.families:
        family = families.rows_or_columns(reader, stem, parent)
    elif is_matrix(parent):
        reader.note(families.line_of(stem, family).says)
    reader.families.setdefault(stem.text, family)
    is_across = family.part == "columns" if is_matrix(parent) else is_row(parent)
    line = _row(reader, build.transpose(parent) if is_across else parent, index)
    return build.transpose(line) if family.part == "row vectors" else line


def _matrix_of(reader: Reader, stem: Name) -> Term:
    family = reader.scope.families.get(stem.text)
    if family is None or family.part == "entries":
        is_defined = reader.survey.is_defined(stem.text)
        shape = symbols.lookup(reader, stem.text).shape if is_defined else reader.survey.shapes.get(stem.text)
        is_own = ONE not in shape if shape else Use.MATRIX in reader.survey.uses[stem.text]
        return symbols.lookup(reader, stem.text if is_own else stem.capitalised.text)
    parent = symbols.lookup(reader, family.parent)
    return build.transpose(parent) if family.part == "columns" and not stem.is_capital else parent


def _row(reader: Reader, term: Term, index: str) -> Term:
    unit = _place(reader, index, term.shape.rows) or index_unit(reader, index)
    if not reader.fit(term.shape.rows, unit.shape.rows):
        lengths = f"{reader.now(unit).shape.rows} values, and there are {reader.now(term).shape.rows} here"
        move = f"{reader.now(unit).shape.rows} ≤ {reader.now(term).shape.rows} for a partial sum"
        raise InputError(f"the index {index} has {lengths}; an index must run over all of them, or give {move}")
    return build.row(reader.now(term), reader.now(unit))


def select(reader: Reader, term: Term, letters: list[str]) -> Term:
    if len(letters) == 1 and not term.is_scalar:
        return _row(reader, build.transpose(term) if is_row(term) else term, letters[0])
    if len(letters) != 2 or not (is_matrix(term) or (is_column(term) and ALL in letters[1:])):
        raise InputError(f"these indices do not select from what is {term.shape}")
    row, column = letters
    if row == ALL:
        return _row(reader, build.transpose(term), column)
    line = _row(reader, term, row)
    return build.transpose(line) if column == ALL else _row(reader, line, column)


def entry_of_the_whole(reader: Reader, node: Node) -> Node | None:
    """A⁻¹ᵢⱼ may be an entry of A⁻¹, and A²ᵢⱼ one of A². In print the two orders of the scripts look alike."""
    base = node.args[0]
    if base.kind is not Kind.NAME or not base.data.labels or base.data.letter in FILLED:
        return None
    name, is_raised_first = base.data, bool(base.span and node.span and base.span.end == node.span.end)
    stem, label = name._replace(labels=name.labels[:-1]), name.labels[-1]
    is_inverse = node.kind is Kind.POWER and repr(node.args[1]) == "neg(1)"
    if len(letters := _letters(reader, label)) != 2 or ALL in letters or reader.survey.is_declared(name.text):
        if (
            is_inverse
            and is_raised_first
            and len(label) > 1
            and stem.is_capital
            and stem.text in reader.survey.mentioned
        ):
            question = f"Is {node.text} a block of the inverse? If not, write its subscript first."
            reader.gap(question, node.span, name.text, spoils_proofs=False)
        return None
    if not stem.is_capital:
        return None
    whole = replace(node, args=(replace(base, data=stem), *node.args[1:]), reading="")
    entry = Node(Kind.SUBSCRIPT, (whole,), label, node.span)
    if node.kind is Kind.TRANSPOSE:  # an entry is its own transpose, so nobody writes that
        return entry
    matrix = show_name(stem.text)
    options: list[tuple[Node | None, Amendment]] = [
        (None, Amendment(f"{node.text} is a power of an entry", f"write ({matrix}_{{{label}}})^k")),
        (entry, Amendment(f"{node.text} is an entry of a power of {matrix}", f"write ({matrix}^k)_{{{label}}}")),
    ]
    (first, answer), second = options[::-1] if is_inverse and is_raised_first else options
    answer = answer._replace(licence="guess" if is_inverse and not is_raised_first else "convention")
    return reader.doubt(("scripts", node.text), node.span, (first, answer), second, reshapes=True)


def subscript(reader: Reader, node: Node) -> Term:
    """(Xw)_i or [AB]_{ij}."""
    term = reader.term(node.args[0])
    letters = _letters(reader, node.data) or selectors(reader.survey, node.data, 1 + is_matrix(term))
    if not (letters := letters or _any_places(reader, node)):
        raise InputError("the subscript of a bracket selects an entry, as i, ij, 1 or 1,n do")
    _ask_about_blocks(reader, node, term, letters, spoils_proofs=Kind.BLOCK in reader.survey.kinds)
    return select(reader, term, letters)


def _any_places(reader: Reader, node: Node) -> list[str]:
    """The k of (A⁻¹)ₖₖ selects an entry, even where it is only a label of the names around."""
    letters, survey = list(node.data.replace(",", "")), reader.survey
    is_free = {*letters} <= {*"ijklrs"} and not {*letters} & {*survey.written, *reader.sizes}
    if not is_free or (reader.is_in_given and not reader.defining):
        return []
    for name in (each for each in map(Name.of, sorted(survey.written)) if {*"".join(each.labels)} & {*letters}):
        if not survey.is_defined(name.text):
            reader.gap(f"Is {show_name(name.text)} an entry? Use the indices i and j for that.", node.span, name.text)
    return letters


def indexed_definition(reader: Reader, stem: Name, count: int = 1) -> str | None:
    """The name under which `r_i := ...` or `h_{ii} := ...` is kept."""
    for key in (*reader.survey.definitions, *reader.scope.definitions):
        label = key.removeprefix(f"{stem.text}_")
        if label != key and len(_letters(reader, label)) == count and reader.survey.is_defined(key):
            return key
    return None


def _defined_member(reader: Reader, name: Name, key: str, letters: list[str]) -> Term:
    key = name.text if reader.survey.is_defined(name.text) else key
    defined, renamed = symbols.definition(reader, key), dict(zip(_split(reader, Name.of(key))[1], letters, strict=True))
    own = [each for each in free_symbols(defined) if each.op is Op.UNIT and each.data in renamed]
    is_general = len(own) >= len(renamed) and set(renamed.values()) == set(letters)
    if key != name.text and not is_general:
        raise InputError(f"the definition of {key} says nothing of {name.text}")
    units = {each: index_unit(reader, renamed[each.data]) for each in own}
    if not all(reader.fit_shapes(reader.known(each).shape, unit.shape) for each, unit in units.items()):
        raise InputError(f"an index of {key} has other values here; an index must run over all of them")
    if reader.is_draft:
        return Term(Op.NAMED, (build.together(*units.values()),), defined.shape, name.text) if units else defined
    return build.named(name.text, substitute(defined.args[0], units))


def check_sums_are_closed(node: Node) -> None:
    """In Σᵢ yᵢ − xᵢᵀw the second term is outside the sum, which is never what was meant."""
    closed: set[str] = set()
    for summand in node.args:
        inner = {each.data for each in summand.walk() if each.kind in (Kind.SUM, Kind.PROD)}
        if closed - inner:
            for index in (closed - inner) & {label for name in summand.names() for label in name.labels}:
                raise InputError(f"{index} is used outside its sum; put brackets around what is summed", summand.span)
        while summand.kind in (Kind.NEG, Kind.PRODUCT):
            summand = summand.args[-1]
        summand = summand.args[0] if summand.kind is Kind.GATHERED and summand.data in ("max", "min") else summand
        if summand.kind in (Kind.SUM, Kind.PROD) and not summand.over:
            closed.add(summand.data)
