"""Notation from outside that looks like notation that we read: a commutator, a cross product, R², xᵏ with k = 0."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import reduce
from itertools import chain, pairwise, product
from operator import or_

from derive.notation.choices import Gap
from derive.notation.comparisons import free_letters
from derive.notation.elaboration import conditions, customs, superscripts, typed
from derive.notation.elaboration.evidence import Use
from derive.notation.elaboration.neighbours import is_function
from derive.notation.elaboration.reader import Reader, is_matrix
from derive.notation.elaboration.survey import Survey
from derive.notation.printing.text import show_name
from derive.notation.syntax import Kind, Node, links, symbol_name, unbracketed, unscripted, unsigned
from derive.terms import ONE, SCALAR

_VARIANT = re.compile(r"\\var(?!epsilon|Sigma|Phi|Gamma)|\\underline|[ϑϕϱ]")
_ADJOINT = re.compile(r"[Hᴴ]\}*$")
_RAISED_PAIR = re.compile(r"^[^_]*\^\{[ijkl]{2}\}$")
_BULLET = re.compile(r"\\bullet|[∙•]")
_SUCCESSOR = re.compile(r"(?:['′⁺]|\^\{?(?:\+|\\prime)\}?)$")
_CONVOLVED = re.compile(r"\b[a-z] ?(?:\\ast|∗) ?[a-z]\b")
_BINOMIAL = re.compile(r"\\begin\{pmatrix\}\s*[nNm]\s*\\\\\s*[\dkr]\s*\\end\{pmatrix\}")
_OF_OTHER_SHAPES = (
    ({Kind.BLOCK}, _BINOMIAL, "a binomial coefficient"),
    ({Kind.GROUP, Kind.BLOCK}, re.compile(r"[(\[]\w_\{i,? ?j\}[)\]]"), "the matrix with these entries"),
    ({Kind.NAME}, re.compile(r"\w_\{(?:\w,? ?(?:\\cdot|·)|(?:\\cdot|·),? ?\w)\}"), "a sum over the dotted index"),
)
_CIRCLES = re.compile(r"\\odot|⊙"), re.compile(r"\\circ|[∘○]")
_NO_ORDERS = {(label,) for label in ("1", "x", "y", "z", "xx", "yy", "zz")}  # of an identity
_ON_PRIMES = "A prime is read as a transpose, and never as a derivative."
_DESIGNS = {"X", "Z", "Phi"}


def find_gaps(reader: Reader) -> None:
    survey = reader.survey
    for node in survey.nodes:
        if question := _as_another_operation(reader, node):
            reader.gap(question, node.span, spoils_proofs=True)
    for left, sign, right in (link for clause in survey.given for link in links(clause)):
        if sign.text == "=" and _may_be_a_name(left, right):
            reader.gap(f"Is {left.text} a name of its own? Give it a plain one.", left.span, spoils_proofs=True)
        if sign.text == "=" and symbol_name(left) == "I" and "I" in survey.in_formulas and _is_no_inverse_pair(right):
            reader.gap("Is I a symbol of its own? Define it with :=.", left.span, spoils_proofs=True)
    if "pi" not in {*reader.symbols, *reader.definitions} and (pi := next(_loose_pis(survey), None)):
        reader.gap("Is π a symbol of its own? Declare its shape.", pi.span, spoils_proofs=True)
    for left, sign, right in (link for clause in survey.claims for link in links(clause)):
        if sign.text == "=" and (index := _summed_by_custom(left, right) or _summed_by_custom(right, left)):
            reader.gap(f"Is there a sum over the repeated index {index}? Write it out.", sign.span)
        if sign.text == "≠" and left.names() and right.names():
            reader.gap("Do the sides differ always, or only in general? To see that they can, claim =.", sign.span)
        if sign.text == "=" and _may_be_a_rule_of_calculus(left, right):
            reader.gap(_ON_PRIMES, left.span)
    if all(
        any(spelling.search(node.text) for node in survey.nodes if node.kind is Kind.PRODUCT) for spelling in _CIRCLES
    ):
        reader.gap("⊙ and ∘ are both read entry by entry; are they two products?", None, spoils_proofs=True)
    customs.find_gaps(reader)
    superscripts.find_gaps(reader)
    _find_total_derivatives(reader)
    _find_adjoints(reader)
    _find_complex_numbers(reader)
    _find_spellings(reader)
    _find_orthogonal_pairs(reader)
    typed.find_gaps(reader)
    conditions.find_gaps(reader, _DESIGNS)


def _find_total_derivatives(reader: Reader) -> None:
    """d and ∂ are read alike. Who writes both of one function means that ∂ holds something fixed."""
    signs = defaultdict(set)
    for node in (node for node in reader.survey.nodes if node.kind is Kind.DERIVATIVE and not node.data.is_nabla):
        signs[repr(node.args)].add(bool(re.match(r"(?:\\[a-z]*frac *\{)? *(?:\\partial|∂)", node.text)))
    if any(len(each) > 1 for each in signs.values()):
        reader.gap("Do d and ∂ differ here? Both follow every dependence; use one.", None, spoils_proofs=True)


def find_excuses(reader: Reader) -> None:
    """For a formula whose shapes do not fit. With no matrix in sight, (uv)′ = u′v + uv′ is about derivatives."""
    find_gaps(reader)
    if reader.has_mapped:
        reader.gap("Is a product taken entry by entry? Write ⊙ for that.", None)
    nodes = reader.survey.nodes
    for node, (kinds, spelling, meaning) in product(nodes, _OF_OTHER_SHAPES):
        if node.kind in kinds and spelling.fullmatch(node.text):
            reader.gap(f"Is {node.text} {meaning}? Write it out.", node.span)
    only_bounded = reader.survey.bounded - reader.survey.shapes.keys()
    for node in (node for node in nodes if node.kind is Kind.TRANSPOSE and node.text.endswith(("^T", "^t"))):
        if symbol_name(node.args[0]) in only_bounded and node.text[:-2].islower():
            reader.gap(f"Is {node.text} a power? Declare the shape of its base.", node.span)
    primed = [node for node in nodes if node.kind is Kind.TRANSPOSE and node.data == "'"]
    has_derivative = Kind.DERIVATIVE in reader.survey.kinds or any(node.args[0].kind is Kind.GROUP for node in primed)
    has_capital = any(node.kind is Kind.NAME and node.data.is_capital for node in nodes)
    is_undeclared = not (reader.survey.shapes or reader.scope.declared or has_capital)
    if primed and has_derivative and is_undeclared:
        reader.gap(_ON_PRIMES, primed[0].span)


def _primes(node: Node) -> list[Node]:
    return [each for each in node.walk() if each.kind is Kind.TRANSPOSE and each.data == "'"]


def _may_be_a_rule_of_calculus(left: Node, right: Node) -> bool:
    """A derivative has one prime in each summand, as in (AB)′ = A′B + AB′, or none, as in (xᵀAx)′ = 2Ax."""
    if _primes(left) != [left] or left.args[0].kind is not Kind.GROUP:
        return False
    summands = right.args if right.kind is Kind.ADD else (right,)
    counts = {len(_primes(each)) for each in summands}
    growth = len(right.names()) - len(left.names())  # A transpose keeps the number of letters.
    has_function = any(each.kind is Kind.FUNCTION for each in left.walk())
    return (counts == {1} and growth > 0) or (counts == {0} and (growth != 0 or has_function))


def _marked_successor(reader: Reader, total: Node) -> Node | None:
    """In X′ − AX and X⁺ − AX, another table is a likelier meaning than one that only a square X allows."""
    terms = list(map(unsigned, total.args))
    for term in (term for term in terms if len(term.args) == 1 and _SUCCESSOR.search(term.text)):
        name = symbol_name(term.args[0])
        is_square = name in reader.symbols and is_matrix(symbol := reader.symbols[name]) and symbol.shape.is_square
        if is_square and name not in {*reader.survey.shapes, *reader.scope.declared, *map(symbol_name, terms)}:
            return term
    return None


def _as_another_operation(reader: Reader, node: Node) -> str:
    if node.kind in (Kind.POWER, Kind.TRANSPOSE) and node.args[0].kind is Kind.NAME and _may_be_a_label(reader, node):
        return f"Is the superscript of {node.text} a label? Write it in brackets, or as a subscript."
    if node.kind is Kind.PRODUCT and re.search(r"(?<![\w^])[\d.]+ x \d", node.text):
        return f"Is the x of {node.text} a times sign? Write \\cdot for that, or put the numbers first."
    if node.kind is Kind.ADD and reader.survey.is_objective and (marked := _marked_successor(reader, node)):
        return f"Is {marked.text} a symbol of its own? Declare it, or else declare the shape of the matrix."
    if (
        node.kind is Kind.PRODUCT
        and _CONVOLVED.search(node.text)
        and not all(map(reader.survey.is_known, (name.text for name in node.names())))
    ):
        return f"Is {node.text} a convolution? Write it with a matrix, or for a product write \\cdot."
    if node.kind is Kind.PRODUCT and (sign := _as_a_big_operator(reader.survey, node)):
        return f"Is {sign.text} a sum or a product? Write \\sum or \\prod for that, or declare it."
    for left, right in pairwise(node.args if node.kind is Kind.PRODUCT else ()):
        if right.kind is Kind.CALL and symbol_name(unscripted(left)) == "D" and not reader.survey.is_known("D"):
            return "Is D a derivative? Write ∂f/∂x for that, or declare D."
        if "⊙" in node.data and is_function(reader, left) and is_function(reader, right):
            return f"Is {node.text} a composition? Write f(g(x)) for that."
    if node.kind is Kind.TRANSPOSE and node.data == node.args[0].data == "'":
        return (
            "" if node.names()[0].is_capital else f"Is {node.text} a second derivative? That is outside the notation."
        )
    if node.kind is Kind.NAME and node.data.letter == "I" and node.data.labels[:1] in _NO_ORDERS:
        is_known = reader.survey.is_known(node.data.text)
        return "" if is_known else f"Is {node.text} a symbol of its own? Declare it, or define it with :=."
    if node.kind is Kind.NAME and _RAISED_PAIR.search(node.text):
        alike = (each for each in reader.survey.nodes if each.kind is Kind.NAME and each.data[0] == node.data.letter)
        return f"Is {node.text} an entry of the inverse? Write that out." * any("_" in each.text for each in alike)
    if node.kind is Kind.FUNCTION and node.data == "N" and _may_be_no_variance(reader, node.args[-1]):
        return f"Is {node.args[-1].text} a variance, as the last argument of N is? Write it as a square, or rename it."
    if node.kind is Kind.FUNCTION and node.data == "diag" and (entry := unbracketed(node.args[0])).kind is Kind.NAME:
        is_entry = entry.data.labels[-1:] in (("i",), ("j",)) and entry.data.letter != "x"
        return f"Does {node.text} run over the index? For that, write diag of the whole vector." * is_entry
    if node.kind is Kind.PRODUCT and "·" in node.data and _BULLET.search(node.text):
        sides = node.args[: node.data.index("·")], node.args[node.data.index("·") :]
        has_capital = (any(name.is_capital for each in side for name in each.names()) for side in sides)
        return "Is • an inner product? Write ⟨A, B⟩ for that; for a product leave it out." * all(has_capital)
    if node.kind is Kind.PRODUCT and "×" in node.data:
        place = node.data.index("×")
        is_open = all(_may_be_a_vector(reader, each) for each in node.args[place - 1 : place + 1])
        is_open &= any(not name.is_capital for name in node.names())
        return "Is × a cross product? That is outside the notation; for a product leave it out." * is_open
    return ""


def _may_be_no_variance(reader: Reader, spread: Node) -> bool:
    """σ₀ and σ/√n are deviations. So is an s that is squared elsewhere, and a τ that divides is a precision."""
    first = spread.args[0] if spread.kind in (Kind.PRODUCT, Kind.FRACTION) else spread
    if first.kind is not Kind.NAME or len(spread.names()) > 1 + any(node.data == "sqrt" for node in spread.walk()):
        return False
    is_changed = first is spread and reader.survey.uses[first.data.text] & {Use.SQUARED, Use.SCALAR}
    is_deviation = first.data.letter == "sigma" and all(len(label) == 1 for label in first.data.labels)
    return is_deviation or bool(is_changed and first.data.letter in ("s", "tau"))


def _may_be_a_vector(reader: Reader, node: Node) -> bool:
    """It ends in an undeclared small letter, or in that of a field or a force."""
    if node.kind is Kind.NAME:
        is_free = node.data.text in reader.symbols.keys() - reader.survey.shapes.keys()
        return is_free and (not node.data.is_capital or node.data.letter in ("B", "E", "F", "H", "L"))
    parts = node.args[-1:] if node.kind is Kind.PRODUCT else node.args
    is_linear = node.kind in (Kind.GROUP, Kind.ADD, Kind.NEG, Kind.PRODUCT)
    return is_linear and all(_may_be_a_vector(reader, part) for part in parts)


def _may_be_a_label(reader: Reader, script: Node) -> bool:
    """Nobody raises to the power 0 or 1. Among arrays, xᵏ and y^δ are rather vectors than powers of numbers."""
    survey, base = reader.survey, script.args[0].data
    if script.kind is Kind.POWER and any(map(script.args[1].is_number, (0, 1))):
        return True
    is_letter = script.args[1].kind is Kind.NAME if script.kind is Kind.POWER else script.data == "t"
    symbol = reader.symbols.get(base.text)
    is_shrunk = symbol is not None and symbol.is_scalar and not survey.is_known(base.text)
    has_arrays = Kind.NORM in survey.kinds or any(not each.is_scalar for each in reader.symbols.values())
    return is_letter and is_shrunk and has_arrays and base.letter in (*"uvwxyz", "theta", "beta")


def _as_a_big_operator(survey: Survey, product: Node) -> Node | None:
    """\\Sigma xᵢ and \\Pi_i xᵢ, where nothing else sums over i."""
    for place, factor in enumerate(product.args[:-1]):
        is_sign = factor.kind is Kind.NAME and factor.data.letter in ("Sigma", "Pi")
        if is_sign and not survey.is_known(factor.data.text) and any(map(_free_indices, product.args[place + 1 :])):
            sums = (node for node in survey.nodes if node.kind in (Kind.SUM, Kind.PROD))
            return None if any(product in node.walk() for node in sums) else factor
    return None


def _may_be_a_name(left: Node, right: Node) -> bool:
    """R² = 1 − …, P⁺ = (I − KH)P and Σ′ = AΣAᵀ define their left sides."""
    base = left.args[0] if left.args and left.args[0].kind is Kind.NAME else None
    if base is None:
        return False
    if left.kind is Kind.POWER:
        return base.data.letter == "R" and left.args[1].is_number(2) and right.kind in (Kind.ADD, Kind.FRACTION)
    if left.kind is Kind.TRANSPOSE:
        return left.data == "'" and right.kind in (Kind.ADD, Kind.PRODUCT) and base.data in right.names()
    is_inverted = any(each.kind is Kind.POWER or each.data in ("inv", "pinv") for each in right.walk())
    return (
        left.over == "+" and right.kind in (Kind.ADD, Kind.PRODUCT) and base.data in right.names() and not is_inverted
    )


def _is_no_inverse_pair(right: Node) -> bool:
    """I = QᵀQ and I = P + Q say something of the identity. I = XᵀX/σ² and I = diag(a) may name something else."""
    summands = right.args if right.kind is Kind.ADD else [right]
    return any(len(each.names()) > 2 or each.kind in (Kind.FRACTION, Kind.FUNCTION, Kind.BLOCK) for each in summands)


def _loose_pis(survey: Survey) -> Iterator[Node]:
    """The constant comes with a number, as in 2π. In 1 − π and x = πz + v it is a share or a coefficient."""
    relied_on = survey.nodes if survey.is_objective else [node for clause in survey.given for node in clause.walk()]
    summands = [each for node in relied_on if node.kind in (Kind.ADD, Kind.CHAIN) for each in node.args]
    shares = [node.args[1] for node in survey.nodes if node.kind is Kind.ADD and node.args[0].is_number(1)]
    for summand in (unsigned(each) for each in (*summands, *shares)):
        first = summand.args[0] if summand.kind is Kind.PRODUCT else summand
        if symbol_name(first) == "pi":
            yield first
    claimed = [side for clause in (*survey.given, *survey.claims) for side in clause.args]
    for first, second, *_ in (side.args for side in claimed if side.kind is Kind.PRODUCT and side.data[1] != "/"):
        for pi, other in ((first, second), (second, first)):  # πP, with π a distribution
            is_array = other.kind is Kind.TRANSPOSE or (other.kind is Kind.NAME and other.data.is_capital)
            if symbol_name(pi) == "pi" and is_array:
                yield pi


def _summed_by_custom(side: Node, other: Node) -> str:
    """An index that stands twice on one side, with no sum, and not on the other: Cᵢⱼ = AᵢₖBₖⱼ."""
    ours, theirs = (Counter(_free_indices(each)) for each in (side, other))
    return next((index for index, count in ours.items() if count > 1 and index not in theirs and other.names()), "")


def _free_indices(node: Node) -> list[str]:
    labels = node.data.labels if node.kind is Kind.NAME else [node.data] if node.kind is Kind.SUBSCRIPT else []
    found = [letter for label in labels if {*label} <= {*"ijkl"} for letter in label]
    inner = [_free_indices(each) for each in node.args]
    if node.kind is Kind.ADD:  # each summand counts for itself
        return list(reduce(or_, map(Counter, inner)).elements())
    if node.where:
        return sorted(free_letters(node) & {*"ijkl"})
    return [each for each in chain(found, *inner) if node.kind not in (Kind.SUM, Kind.PROD) or each != node.data]


def _find_adjoints(reader: Reader) -> None:
    """In A*y, x*Ax and A = A* the star may mark an adjoint. In x − x* it is part of a name."""
    survey = reader.survey
    suspects = [each for node in survey.nodes if node.kind is Kind.PRODUCT for each in node.args[:-1]]
    suspects += [node for node in survey.nodes if node.kind is Kind.NAME and node.data.letter in ("A", "z")]
    suspects = [each for each in suspects if symbol_name(each) not in survey.tied]
    suspects += [each for clause in survey.given if all(map(symbol_name, clause.args)) for each in clause.args]
    for node in (node for node in suspects if node.kind is Kind.NAME and node.data.marks == ("star",)):
        if not survey.is_known(node.data.text) and node.data._replace(marks=()).text in survey.mentioned:
            question = f"Is {node.text} an adjoint? Write ^T for that, or declare it if it is another symbol."
            reader.gap(question, node.span, node.data.text, spoils_proofs=survey.is_objective)


def _find_complex_numbers(reader: Reader) -> None:
    """What is proved of real symbols need not hold of complex ones: xᴴy = yᴴx, or (a + jb)² ≥ 0."""
    survey = reader.survey
    turned = [node for node in survey.nodes if node.kind is Kind.TRANSPOSE]
    adjoints = [node for node in turned if _ADJOINT.search(node.text)]
    has_numbers = any(ONE in each.shape for each in reader.symbols.values()) or Kind.FUNCTION in survey.kinds
    is_imaginary = "j" in reader.symbols and not survey.is_known("j")
    is_open = (adjoints and (has_numbers or adjoints != turned)) or is_imaginary
    if is_open and survey.claims and not reader.symbols.keys() <= {*survey.shapes, *reader.scope.declared}:
        question = "Are the symbols complex? That is outside the notation; if they are real, declare their shapes."
        reader.gaps.setdefault(Gap(question, frozenset(), spoils_proofs=True, spares_refutations=True))


def _find_spellings(reader: Reader) -> None:
    """L and 𝓛, or θ and ϑ, are one name to the reader. Whoever writes both means two."""
    spellings = defaultdict(set)
    for node in (node for node in reader.survey.nodes if node.kind is Kind.NAME):
        is_special = node.data.font in ("cal", "blackboard") or bool(_VARIANT.search(node.text.partition("_")[0]))
        spellings[reader.survey.key(node.data)].add(is_special)
    for key in (
        key for key, kinds in spellings.items() if len(kinds) > 1 and key in {*reader.symbols, *reader.definitions}
    ):
        question = f"{show_name(key)} is spelled in two ways; are they two symbols? If so, rename one."
        reader.gap(question, None, key, spoils_proofs=True)


def _find_orthogonal_pairs(reader: Reader) -> None:
    """Said of vectors or of two designs, "orthogonal" means to each other."""
    said = [(left, right) for clause in reader.survey.given for left, sign, right in links(clause) if sign.text == "is"]
    for subject, words in (each for each in said if "orthogonal" in each[1].data and each[0].kind is Kind.NAME):
        name, is_shared = subject.data, sum(other.span == words.span for _, other in said) > 1
        is_small = not name.is_capital and ONE in reader.survey.shapes.get(name.text, SCALAR)
        if is_small or (is_shared and name.letter in ("X", "Y", "Z")):
            question = f"Is {subject.text} orthogonal to another? Give that as an equation, such as u^T v = 0."
            reader.gap(question, words.span, spoils_proofs=True)
