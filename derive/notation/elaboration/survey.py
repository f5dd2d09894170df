"""One pass over the text before any shapes: what is declared, and what is defined."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from derive.notation.comparisons import is_subscript
from derive.notation.elaboration.evidence import ORDERS, Evidence, Use
from derive.notation.elaboration.side_conditions import letters_of_conditions
from derive.notation.elaboration.sizes import label_sizes, written_size
from derive.notation.names import GREEK, SQUARED, Name
from derive.notation.parsing.spellings import BY_WORD, INFIXES
from derive.notation.scope import Scope
from derive.notation.syntax import Kind, Node, application, clauses, links, symbol_name, unbracketed
from derive.terms import SCALAR, InputError, Op, Shape, Size, Term
from derive.terms.binding import size_names

_INDEXED = (Kind.SUM, Kind.PROD)
MOMENTS = ("E", "Cov", "Var")
FILLED = ("I", "0", "1")  # the letters whose subscript is a size


class Definition(NamedTuple):
    head: Node
    parameters: tuple[Node, ...]
    body: Node


class Survey:
    def __init__(self, formulas: Sequence[Node], given: Sequence[Node], scope: Scope, unknowns: Sequence[Node]) -> None:
        self.scope, self.unknowns, self.is_objective = scope, unknowns, bool(unknowns)
        self.shapes: dict[str, Shape] = {}
        self.definitions: dict[str, Definition] = {}
        self.subjects: dict[str, None] = {}  # the names that a given is about, in order
        self.bounded: set[str] = set()  # those of them that it compares with something
        self.tied: set[str] = set()  # the names that are drawn from a distribution, or equal something
        self.valued: set[str] = set()  # the names that equal something other than a rank
        self.bases: set[str] = set()  # the matrices that are said to have orthonormal columns
        self.squares: set[str] = set()  # the variances that become symbols in this text
        self.variances = {name for name in (*scope.symbols, *scope.definitions) if name.endswith(SQUARED)}
        self.sizes, self.indices = scope.sizes - scope.unwritten, set(scope.indices)
        self.fonts, self.aliases = dict(scope.fonts), dict(scope.aliases)
        nodes = [node for tree in (*given, *formulas) for node in tree.walk()]
        self.written = {node.data.text for node in nodes if node.kind is Kind.NAME}
        # In one claim with no sum, x_i is a symbol of its own unless X is there too.
        self.has_families = bool(scope.symbols) or not formulas or any(node.kind in _INDEXED for node in nodes)
        self.nodes = nodes
        objective = self.objective = formulas[0] if unknowns else None
        self.summands = () if objective is None else objective.args if objective.kind is Kind.ADD else (objective,)
        self.kinds = {node.kind for node in nodes}
        blocks = (node for node in nodes if node.kind is Kind.BLOCK)
        self.has_only_pairs = all(node.data == len(node.args) == 2 and node.text[0] == "[" for node in blocks)
        self.has_entrywise = any(node.kind is Kind.PRODUCT and "⊙" in node.data for node in nodes)
        self._multiplies_sizes = any(
            letters[1:] for word in {*chain(*map(operator_words, nodes))} for letters in BY_WORD[word].gives
        )
        shapes = [*(space_shape(n) for n in nodes if n.kind is Kind.SET), *(s.shape for s in scope.symbols.values())]
        filled = (node.data for node in nodes if node.kind is Kind.NAME and node.data.letter in FILLED)
        shapes += [Shape.of(*sizes) for name in filled if name.labels and (sizes := label_sizes(name.labels[0]))]
        self._plain_sizes = {size.name for shape in shapes for size in shape}
        self.has_products = self._multiplies_sizes or any(size.is_product for shape in shapes for size in shape)
        self.has_matmul = any("@" in tree.text for tree in (*given, *formulas) if tree.span)
        self.subscripts = {letter for node in nodes for letter in _subscript_letters(node)}
        facts = [clause for clause in given if clause.kind is Kind.CHAIN and not _is_shape(clause)]
        self.given = facts
        self.stated = [clause for clause in given if clause.kind is Kind.CHAIN]  # with the shapes
        self.claims = [clause for tree in formulas for clause in clauses(tree) if clause.kind is Kind.CHAIN]
        self.facts = [clause.names() for clause in facts]  # the names in each given that says more than a shape
        self.in_facts = {name.text for names in self.facts for name in names}
        related = ({name.text for name in names} - {"I"} for names in self.facts)
        self.related = {name for names in related if len(names) > 1 for name in names}  # to another name, by a given
        self.in_formulas = {name.text for tree in formulas for name in tree.names()}
        self._described = {symbol_name(each) for clause in given for each in _described(clause)}
        self.has_families |= _has_siblings([clause for clause in facts if not application(clause.args[0])], nodes)
        self.has_families |= any(map(_is_about_chance, nodes)) and _has_a_member(facts, self.written)
        self.counts_from_zero = any(node.start == 0 for node in nodes)
        self.counts_entries_from_zero = any(node.start == 0 and is_subscript(node) for node in nodes)
        self.identity: Size | None = None  # the declared size of I
        self.indices |= {node.data for node in nodes if node.kind in _INDEXED}
        self.indices |= _third_indices(nodes, self.indices) if self.has_families else set()
        self.conditioned, limits = letters_of_conditions(nodes, self.indices, scope)
        self.indices, self.sizes = self.indices | self.conditioned, self.sizes | limits
        self.has_families |= any(node.where or node.maybe_where for node in nodes)
        self.mappings: dict[str | None, Node] = {}  # the declaration of each function, as in f: ℝⁿ → ℝ
        for clause in given:
            self._given(clause)
        for clause in (clause for name, clause in self.mappings.items() if name not in self.definitions):
            self._define(clause.args[0], clause.args[-1])
        for node in nodes:
            self._sizes_and_variables(node)
        self.unwritten = scope.unwritten - self.sizes
        self.sizes |= scope.unwritten
        self.uses = Evidence(nodes, self.key, self.sizes).uses
        steps = "kmpd" + "nN" * self.is_objective  # in a claim, the n of Aⁿ may be the order of A
        self.sizes |= {name for name in steps if Use.COUNTING in self.uses[name] and not self.is_known(name)}
        self.is_random = any(fact.right.op is Op.NORMAL for fact in scope.facts) or any(
            node.kind is Kind.FUNCTION and node.data in ("E", "N", "Cov", "Var") for node in nodes
        )
        defined = [node for each in self.definitions.values() for node in each.body.walk()]
        self.has_moments = any(map(_is_about_chance, [*defined, *(node for tree in formulas for node in tree.walk())]))
        self.mentioned = {self.key(node.data) for node in nodes if node.kind is Kind.NAME}
        self.variables = {  # of derivatives and optima
            self.name_of(each)
            for node in nodes
            if node.kind in (Kind.DERIVATIVE, Kind.OPTIMUM)
            for each in node.args[1:]
        }
        for clause in facts:
            self._check_is_no_index_condition(clause)
        _check_words_are_sizes(nodes, scope)

    def key(self, name: Name) -> str:
        text = name.text
        return self.aliases.get((text, name.font.replace("upright", "")), text) if self.aliases else text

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
            if sign.text == "=" and "rank" not in (left.data, right.data):
                self.valued.update(name for side in (left, right) if (name := self.name_of(side)))
            self.bases.update(_bases(left, right) if sign.text in ("=", "is") else ())
            if sign.text == "=:":
                self._define(right, left)
            elif sign.text == ":=" or (sign.text == "≡" and self._is_new(left)):
                self._define(left, right)
            elif right.kind is Kind.SET:
                self._declare(left, right)
            elif right.kind is Kind.MAPPING:
                self.mappings[self.name_of(left)] = clause
            elif sign.text in (*ORDERS, "is", "~"):
                subject = right if left.kind is Kind.NUMBER else left
                if symbol_name(subject) == "I" and "I" not in self._described:
                    continue
                if (name := self._subject(subject)) and sign.text != "~":
                    self.bounded.add(name)

    def _check_is_no_index_condition(self, clause: Node) -> None:
        """Read as a fact on two numbers, i ≠ j would restrict nothing."""
        names = [name.text for name in clause.names()]
        running = {name for name in names if name in self.subscripts - self.sizes}
        is_about_letters = running == set(names) - self.sizes - {"n", "N"} or running == set(names)
        is_about_letters &= all(node.kind is not Kind.FUNCTION for node in clause.walk())
        if is_about_letters and (len(running) > 1 or running & self.indices):
            raise InputError("a condition on indices only compares them, as in i ≠ j, i < j or i > r", clause.span)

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
            root = name.removesuffix(SQUARED)
            is_a_symbol = self.is_declared(root) or (root in self._described and not root.startswith("sigma"))
            if node.kind is not Kind.TERM and is_a_symbol:
                return None
            self.variances.add(name)
            self.squares |= {name} if node.kind is not Kind.TERM else set()
        return name

    def _is_member(self, name: Name) -> bool:
        stem = name._replace(labels=tuple(label for label in name.labels if not set(label) <= {*self.indices, ","}))
        return stem != name and (self.has_families or bool({stem.text, stem.capitalised.text} & self.written))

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
            self._check_is_length(subject, space, shape)
            is_matrix = not shape.is_scalar and Size.of(1) not in shape
            is_identity = self._may_be_identity(subject.data, shape)
            self.identity = shape.rows if is_identity and subject.data.text == "I" else self.identity
            if is_identity or (self._is_member(subject.data) and not is_matrix):
                return
        self._introduce(subject, shape)
        if name := self._variable(subject):
            self.subjects.setdefault(name)
            self.shapes.setdefault(name, shape)

    def _check_is_length(self, subject: Node, space: Node, shape: Shape) -> None:
        """Without ⊗ or vec in sight, A ∈ ℝᵐⁿ may be an m×n matrix, and the rv of "x is rv" a word."""
        if len(space.args) == 1 and shape.rows.is_product and not self._multiplies_sizes:
            is_word = "^" not in space.text and not self._plain_sizes.issuperset(shape.rows.names)
            if subject.data.is_capital or is_word:
                move = f"for a matrix write m x n, and for a vector {space.args[0].text} x 1"
                raise InputError(f"it is unclear whether {space.args[0].text} is a length; {move}", space.span)

    def _may_be_identity(self, name: Name, shape: Shape) -> bool:
        """`I: n x n` gives the size of the identity, unless more is said of I."""
        sizes = label_sizes(name.labels[0]) if name.labels else [shape.rows]
        is_plain = name.letter == "I" and not name.marks and name.font != "cal" and name.text not in self._described
        return is_plain and shape.is_square and not shape.is_scalar and set(sizes or ()) == {shape.rows}

    def _sizes_and_variables(self, node: Node) -> None:
        if node.kind is Kind.SET:
            self.sizes.update(name for size in space_shape(node) for name in size.names)
        elif node.kind in _INDEXED and len(node.args) > 1:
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


def _check_words_are_sizes(nodes: Sequence[Node], scope: Scope) -> None:
    """In `A is Toeplitz` the word is no length. One that is a size is that of a matrix too."""
    shapes = [node for node in nodes if node.kind is Kind.SET and len(node.args) == 2]
    for size in (
        node.args[0] for node in nodes if node.kind is Kind.SET and len(node.args) == 1 and "^" not in node.text
    ):
        is_word = size.kind is Kind.NAME and size.data.is_word and size.data.text not in scope.sizes
        if is_word and not any(size.data in shape.names() for shape in shapes):
            move = "state it as an equation, or leave it out; a size is a letter"
            raise InputError(f"{size.text} is not a known property; {move}", size.span)


def operator_words(node: Node) -> set[str]:
    """The operators of the table that this node applies, by their words."""
    if node.kind is Kind.PRODUCT:
        return {INFIXES[join].word for join in node.data if join in INFIXES}
    return {node.data} & BY_WORD.keys() if node.kind is Kind.FUNCTION else set()


def _is_about_chance(node: Node) -> bool:
    is_distributed = node.kind is Kind.CHAIN and any(sign.text == "~" for sign in node.data)
    return is_distributed or (node.kind is Kind.FUNCTION and node.data in MOMENTS)


def _is_shape(clause: Node) -> bool:
    return all(m.kind is Kind.MAPPING or (m.kind is Kind.SET and m.data in ("R", "N")) for m in clause.args[1:])


def _described(clause: Node) -> list[Node]:
    """What a given says something of by itself: a property, a sign or a distribution."""
    if clause.kind is not Kind.CHAIN or _is_shape(clause):
        return []
    return [
        right if left.kind is Kind.NUMBER else left
        for left, sign, right in links(clause)
        if sign.text in ("is", "∈", "~") or (sign.text in ORDERS and not (left.names() and right.names()))
    ]


def _bases(left: Node, right: Node) -> list[str]:
    """U, from UᵀU = I or from "U is orthogonal"."""
    if right.kind is Kind.PROPERTY:
        return [name.text for name in left.names()] if {"orthogonal", "orthonormal columns"} & {*right.data} else []
    for gram, other in ((left, right), (right, left)):
        is_identity = other.kind is Kind.NAME and other.data.letter == "I"
        if is_identity and gram.kind is Kind.PRODUCT and len(gram.args) == 2 and gram.args[0].kind is Kind.TRANSPOSE:
            return [name] if (name := symbol_name(gram.args[1])) and name == symbol_name(gram.args[0].args[0]) else []
    return []


def _subscript_letters(node: Node) -> set[str]:
    """The letters of a subscript that could be indices: i in xᵢ, k and l in A_{kl}, and t in x_{t+1}."""
    is_name = node.kind is Kind.NAME and node.data.letter not in FILLED
    labels = node.data.labels if is_name else [node.data] if node.kind is Kind.SUBSCRIPT else []
    letters = ([each for each in label if each.isalpha()] for label in labels if label not in GREEK)
    return {each for group in letters if len(group) <= 2 for each in group}


def _has_siblings(facts: Sequence[Node], nodes: Sequence[Node]) -> bool:
    """Whether a fact on εᵢ stands beside εⱼ, of which it speaks too."""
    names = {node.data for node in nodes if node.kind is Kind.NAME and node.data.labels}
    stated = [name for clause in facts for name in clause.names()]
    indexed = {(name.letter, name.marks) for name in stated if name.labels and {*name.labels[-1]} <= {*"ij,"}}
    return any(len({name.labels for name in names if (name.letter, name.marks) == stem}) > 1 for stem in indexed)


def _has_a_member(facts: Sequence[Node], written: set[str]) -> bool:
    """Whether a fact speaks of xᵢ where X is there too. Then the yᵢ and εᵢ beside it run over the same i."""
    stems = [name._replace(labels=()) for clause in facts for name in clause.names() if name.labels == ("i",)]
    return any({stem.text, stem.capitalised.text} & written for stem in stems)


def _third_indices(nodes: Sequence[Node], indices: set[str]) -> set[str]:
    """k and l are indices too in A_{ik}, and in ∂/∂x_k of a formula in x_i."""
    names = [node.data for node in nodes if node.kind is Kind.NAME and node.data.labels]
    pairs = [set(name.labels[-1]) for name in names if len(name.labels[-1]) == 2]
    running = {name.letter for name in names if set(name.labels[-1]) <= indices}
    below = [unbracketed(each) for node in nodes if node.kind is Kind.DERIVATIVE for each in node.args[1:]]
    variables = [each.data for each in below if each.kind is Kind.NAME and each.data.letter in running]
    labels = [*(pair for pair in pairs if pair & indices), *(set(name.labels[-1]) for name in variables if name.labels)]
    return {letter for label in labels if label <= {*indices, *"kl"} for letter in label}


def space_shape(space: Node) -> Shape:
    if space.data[0] not in "RS":
        return SCALAR
    sizes = [written_size(size) for size in space.args]
    return Shape.of(sizes[0], sizes[-1]) if space.data[0] == "S" else Shape.of(*sizes)
