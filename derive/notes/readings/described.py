"""Takes in what a sentence says of its symbols in words, as shapes and facts. A word that only hints adds nothing."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from derive.notation import Family, read
from derive.notation.elaboration.survey import space_shape
from derive.notation.syntax import Kind, Node, relate, symbol_name
from derive.notes.context.entries import Entry, Role
from derive.notes.context.lines import parse
from derive.notes.context.sentence_lines import SentenceLines
from derive.notes.finding import LineFinding, Outcome
from derive.notes.prose import trees
from derive.notes.prose.declarations import Declaration, declarations, introduced
from derive.notes.prose.overview import skeleton
from derive.notes.prose.terms import TERMS, Subject
from derive.notes.readings.decompositions import factors
from derive.notes.readings.hypotheses import declare_shape
from derive.notes.readings.judge import LineJudge
from derive.terms import InputError

_CONDITIONAL = re.compile(r"\b(?:if|when(?:ever)?|provided|unless|case|example|instance|e\.g)\b", re.I)
_LIST = re.compile(r"(.+?)_(?:1|\{1\})(\^\S+?)? *(?:,|\\geq?|\\leq?|>).*(?:dots|\.\.\.).*")
_SET = re.compile(r"(?:\\left)?\\\{(.*?)(?:\\right)?\\\}.*")
_FUNCTIONS = ("sigma", "g", "f", "h", "s", "S", "phi", "Lambda")
_HELD_FIXED = r"\b(?:[Ff]or (?:\w+ )?fixed|[Hh]old|held|[Kk]eep|kept|[Tt]reat|respect|[Cc]onditional|random vari)"
_CROSS = re.compile(r"(\w),?(?!\1)\w")
_PART = r"(?P<part>row|column|diagonal (?=entr|elem)|(?<=with )entr(?=ies)|eigenvalue|singular value)\w*"
_HAS_PARTS = re.compile(
    rf"with (?:the |its |\S+th )*{_PART} "
    r"(?:(?:the|given by|equal to|\w+ ?(?:vectors|values)) )*⟦(?P<k>\d+)⟧"
)
_IS_A_PART = re.compile(rf"{_PART}(?: vectors?)?(?: of (?:the )?(?:\w+ ){{0,2}}⟦(?P<k>\d+)⟧|,? *$)")
_LINES = re.compile(r"\b(row|column)s?\b(?! (?:vector|rank|space|of (?:ones|1)))")
_DEPENDS = re.compile(
    r"⟦(\d+)⟧(?:,? (?:which|itself|also|still))* (?:depends (?:\w+ )?on|varies with|is an? (?:\w+ )?function of)"
    r"|⟦(\d+)⟧(?: (?:of|for) [\w -]+?)? (?:is|equals|is given by|becomes) ⟦(\d+)⟧(?! ?[\w‹-])"
    r"|⟦(\d+)⟧ (?:is|be|denotes?) the [\w -]*?(?:covariance|error|loss|cost|estimate|output)[\w -]*?"
    r" (?:with|using|under) (?:\w+ ){0,3}⟦"
)


def _written(subject: Node) -> str:
    """A letter of a bold product has no source of its own."""
    return subject.text if subject.text.count("{") == subject.text.count("}") else repr(subject)


class Descriptions:
    def __init__(self, passage: SentenceLines, judge: LineJudge, text: str) -> None:
        self.passage, self.judge, self.knowledge, self.text = passage, judge, judge.knowledge, text
        self.said = list(declarations(text))
        self.taken: dict[tuple[int, str], list[str]] = {}  # for each formula and subject, what is to be reported

    def take_in(self) -> None:
        described = [(each, subject) for each in self.said for subject in self.subjects(each.subject)]
        for k in introduced(self.text):
            self._reintroduce(k)
        for declaration, subject in described:
            self._shape(declaration, subject)
        for k, factor, adjective in factors(self.passage, self.knowledge):
            self._property(k, factor, adjective, self._is_local(self.text.find(f"⟦{k}⟧")))
            if whole := self._parsed(self.passage.text_of(k)):  # no example of its factors would be centred too
                self._lapse(fact for fact in self.knowledge.facts[repr(whole)] if fact.optional)
        for declaration, subject in described:
            self._properties(declaration, subject)
        self._lines_by_letter()
        for declaration, subject in described:
            self._terms(declaration, subject)
            self._parts(declaration, subject)
        self._dependence()
        for (k, written), said in self.taken.items():
            place, text = self.passage.formulas[k].place, f"{written}: {', '.join(said)}"
            self.judge.findings.append(LineFinding(place, place, text, Outcome("assumed", "declared in words")))

    def subjects(self, k: int) -> list[Node]:
        """What a formula is about: X in "X ∈ ℝⁿˣᵖ", both of "A, B", and vᵢ in "v₁, …, vₙ"."""
        chains = self.passage.chains.get(k)
        if not chains or self.passage.formulas[k].display:
            return []
        whole = ", ".join(" > ".join(chain.texts) for chain in chains)
        whole = found[1] if (found := _SET.fullmatch(whole)) else whole
        texts = [chain.texts[0] for chain in chains] if not any(c.signs for c in chains[:-1]) else chains[0].texts[:1]
        if listed := _LIST.fullmatch(whole):
            texts = [f"{listed[1]}_i{listed[2] or ''}"]
        elif found:
            texts = [whole]
        return [tree for text in texts if len(text) <= 60 and (tree := self._parsed(text))]

    def _parsed(self, text: str) -> Node | None:
        with suppress(InputError):
            return parse(re.sub(r"(?<=\S) ?(?:\\left)?\( ?\\cdot ?(?:\\right)?\)", "", text), self.knowledge)
        return None

    def _is_local(self, start: int) -> bool:
        return self.passage.sentence.is_aside or bool(_CONDITIONAL.search(self.text[: max(0, start)]))

    def _add(self, k: int, subject: Node, entry: Entry, said: str, is_local: bool) -> None:
        known = self.knowledge.facts[entry.subject]
        if not any(repr(each.tree) == repr(entry.tree) for each in known):
            self.judge.local += [self.knowledge.add(entry)][:is_local]
            self.taken.setdefault((k, _written(subject)), []).append(said)

    def _reintroduce(self, k: int) -> None:
        """What was said of the letter before may or may not be meant to hold still."""
        for name in filter(None, map(symbol_name, self.subjects(k))) if not self.passage.sentence.is_aside else ():
            self._lapse(fact for fact in self.knowledge.facts[name] if fact.place and fact.role is Role.FACT)

    def _lapse(self, facts: Iterable[Entry]) -> None:
        for fact in [*facts]:
            self.knowledge.remove(fact)
            self.knowledge.lapsed.append(fact)

    def _shape(self, declaration: Declaration, subject: Node) -> None:
        knowledge, name, sizes = self.knowledge, symbol_name(subject), declaration.sizes
        if name is None or self.passage.sentence.is_aside:
            return
        if declaration.says(r"matrix\b", if_sure=False) and subject.kind is Kind.NAME and subject.data.is_capital:
            knowledge.matrices.add(name)
        if declaration.is_fresh:
            knowledge.forget(name)
            if name in knowledge.shapes and knowledge.shapes[name].place:
                del knowledge.shapes[name]
        with suppress(InputError):
            if sizes:
                space = parse(rf"x \in \mathbb{{R}}^{{{' × '.join(sizes)}}}", knowledge).args[1]
                read([], [relate(trees.symbol("x"), "∈", space)])
                declare_shape(subject, space, self.passage.formulas[declaration.subject].place, knowledge)
                said = " × ".join(sizes) if sizes[1:] else f"of length {sizes[0]}"
                self.taken.setdefault((declaration.subject, subject.text), []).append(said)
                for fact in [*knowledge.facts[name]] if self._is_oblong(name) else ():
                    if fact.place and fact.tree.args[1].data == ("orthogonal",):
                        knowledge.remove(fact)
                        self._property(declaration.subject, subject, "orthogonal", is_local=False)

    def _is_oblong(self, name: str) -> bool:
        shape = self.knowledge.shapes.get(name)
        return name in self.knowledge.overview.oblong if shape is None else not space_shape(shape.body).is_square

    def _properties(self, declaration: Declaration, subject: Node) -> None:
        is_local = self._is_local(declaration.start)
        name = symbol_name(subject.args[0] if subject.kind is Kind.TRANSPOSE else subject)
        for adjective in declaration.properties if name or is_local else ():
            if adjective != "orthogonal" or self._is_orthogonal_by_itself(declaration, subject):
                self._property(declaration.subject, subject, adjective, is_local)

    def _is_orthogonal_by_itself(self, declaration: Declaration, subject: Node) -> bool:
        """Vectors and blocks of data are orthogonal to one another."""
        first = subject.names()[:1]
        is_basis = any(name.is_capital and not name.labels and name.letter not in "XYZ" for name in first)
        return is_basis or bool(declaration.says("matri"))

    def _property(self, k: int, subject: Node, adjective: str, is_local: bool) -> None:
        knowledge, name = self.knowledge, symbol_name(subject)
        about = knowledge.names(subject) if name else knowledge.variables(subject)
        is_applied = trees.has(subject, Kind.DERIVATIVE, Kind.CALL, Kind.FUNCTION)
        if not about or is_applied or not about.isdisjoint(knowledge.meanings):
            return
        if name and adjective in ("orthogonal", "diagonal") and self._is_oblong(name):
            shape = knowledge.shapes.get(name)
            if adjective == "diagonal" or (shape and repr(shape.body.args[0]) in ("k", "l", "q", "r")):
                return
            adjective = "orthonormal columns"
        knowledge.matrices |= about if adjective not in ("scalar", "positive") else set()
        entry = Entry(Role.FACT, trees.with_property(subject, adjective), about, self.passage.formulas[k].place)
        self._add(k, subject, entry, adjective, is_local)

    def _terms(self, declaration: Declaration, subject: Node) -> None:
        knowledge, head = self.knowledge, trees.head_of(subject)
        if head is None or self._has_a_formula(subject):
            return
        key, place = knowledge.key(head.name), self.passage.formulas[declaration.subject].place
        meaning = knowledge.meanings.get(key)
        for kind, givens, is_partial in self._meant(declaration, head):
            if meaning and not (kind == "random" and meaning.role is Role.NOISE):
                continue
            knowledge.opaque |= {key} if is_partial else set()
            parsed = filter(None, map(self._parsed, filter(None, givens.split("; "))))
            for tree in [trees.with_property(subject, givens)] if kind == "fixed" else parsed:
                role = {"random": Role.LAW, "fixed": Role.LAW, "function": Role.DEFINITION}.get(kind, Role.FACT)
                entry = Entry(role, tree, frozenset([key]), place, optional=kind in ("samples", "features"))
                self._add(
                    declaration.subject,
                    subject,
                    entry,
                    givens if kind == "fixed" else tree.text,
                    self._is_local(declaration.start),
                )
                knowledge.functions |= {key} if kind == "function" else set()

    def _has_a_formula(self, subject: Node) -> bool:
        """The sentence itself defines it, or makes it the noise of a model."""
        bare = skeleton(subject.text)
        chains = (chain for found in self.passage.chains.values() for chain in found if chain.signs)
        sides = ([*map(skeleton, chain.texts)] for chain in chains if chain.signs[0].text in ("=", ":=", "≡"))
        return any(each[0].partition("(")[0] == bare.partition("(")[0] for each in sides)

    def _meant(self, declaration: Declaration, head: trees.Head) -> Iterator[tuple[Subject, str, bool]]:
        """The givens of each term that the words use, with its subject and its objects written in."""
        written = head.tree.args[0].text if head.parameters else head.tree.text
        for term in TERMS:
            if not (found := declaration.says(term.words)) or not self._is_a(term.kind, head):
                continue
            fills = {"@": written, **(self._fit() if term.kind == "fit" else {})}
            for at, k in enumerate(found.groups(), 1):
                fills |= {
                    f"#{at}": each.text if symbol_name(each) else f"({each.text})" for each in self.subjects(int(k))
                }
            if term.kind in ("family", "mean"):
                slot = "@" if term.kind == "family" else "#1"
                fills[slot] = self._stem(fills.get(slot, "")) or "#"
            givens = re.sub(r"@|#\w", lambda slot, fills=fills: fills.get(slot[0], "#"), term.givens)  # type: ignore[misc]
            if "#" not in givens:
                yield term.kind, givens, term.is_partial
        if pair := declaration.says(
            r"^(?:mutually |statistically )?(independent|uncorrelated|orthogonal)(?: random| vec|,|$)"
        ):
            others = (other for k in declaration.others for other in self.subjects(k) if other.kind is Kind.NAME)
            for other in others:
                if other.data == head.name or self._has_a_formula(other):
                    continue
                if pair[1] != "orthogonal":
                    yield "random", f"{other.text}, {written} {pair[1]}", False
                elif not (head.name.is_capital or other.data.is_capital):
                    yield "vector", f"{other.text}^T {written} = 0", False

    def _stem(self, written: str) -> str | None:
        found = re.fullmatch(r"(.+)_\{?([a-z])\}?", written)
        return found[1] if found and found[2] in {*self.knowledge.indices, "k"} else None

    def _is_a(self, kind: Subject, head: trees.Head) -> bool:
        name, knowledge, overview = head.name, self.knowledge, self.knowledge.overview
        shape = knowledge.shapes.get(name.text)
        sizes = [repr(size) for size in shape.body.args] if shape else []
        if head.parameters or head.tree.kind is not Kind.NAME:
            return (kind == "number" and not head.parameters) or (kind == "function" and name.letter in _FUNCTIONS)
        match kind:
            case "function":
                return name.letter in _FUNCTIONS or name.is_word
            case "fixed":
                return not re.search(_HELD_FIXED, self.text) and all(
                    fact.role is not Role.LAW for fact in knowledge.facts[knowledge.key(name)]
                )
            case "random":  # the moments of a regression are taken for a given design
                return not (overview.has_design and name.letter in ("x", "X"))
            case "matrix":  # Σ₁₂ and K* are covariances between two things
                return name.is_capital and "star" not in name.marks and not any(map(_CROSS.fullmatch, name.labels))
            case "projection" | "design":
                is_of_x = overview.has_design and name.labels in ((), ("X",))
                return name.is_capital and overview.is_ordinary and is_of_x == (kind == "design")
            case "samples":
                is_tall = sizes[:1] in (["n"], ["N"]) and sizes[1:] not in (["m"], ["M"], ["n"], ["N"])
                return (is_tall and name.is_capital) or (overview.has_design and name.letter in ("X", "y", "Y"))
            case "features":
                return sizes[:1] in (["d"], ["D"], ["p"]) and sizes[1:] in (["n"], ["N"], ["m"])
            case "fit":
                return not name.labels and ("hat" in name.marks or name.letter == "r")
            case "number":
                return not name.is_capital and name.font != "bold" and shape is None
            case "mean":
                return "bar" not in name.marks
            case "vector" | "family":
                return not name.is_capital
        return True

    def _fit(self) -> dict[str, str]:
        estimates = [each for each in self.knowledge.meanings.values() if trees.is_estimate(each.subject)]
        estimates = [each for each in estimates if each.role is Role.VALUE and not each.subject.startswith("sigma")]
        data = self.knowledge.names(estimates[0].body) if len(estimates) == 1 else frozenset()
        if data not in ({"X", "y"}, {"X", "Y"}):
            return {}
        return {"#b": estimates[0].tree.args[0].text, "#X": "X", "#y": min(data - {"X"})}

    def _parts(self, declaration: Declaration, subject: Node) -> None:
        """ "Z has the rows wᵢᵀ", or "sⱼ is the jth diagonal entry of S"."""
        if found := declaration.says(_HAS_PARTS):
            pairs = [(subject, member) for member in self.subjects(int(found["k"]))]
        elif found := declaration.says(_IS_A_PART):
            pairs = [(whole, subject) for whole in (self.subjects(int(found["k"])) if found["k"] else [subject])]
        else:
            return
        for whole, member in pairs:
            indexed = [name for name in member.names() if self.knowledge.key(name) != name.text]
            indices = {label for name in indexed for label in name.labels if label in self.knowledge.indices}
            if len(indices) != 1:
                continue
            if found["part"] not in ("row", "column"):
                self._diagonal(declaration, found["part"], whole, member, indices.pop())
            elif whole.kind is Kind.NAME and whole.data.is_capital and len([*member.walk()]) <= 2:
                self._lines(self.knowledge.key(indexed[0]), whole.data.text, found["part"])

    def _diagonal(self, declaration: Declaration, part: str, whole: Node, member: Node, index: str) -> None:
        """Eigenvalues and singular values are those of the diagonal matrix with their letter, if there is one."""
        knowledge = self.knowledge
        is_spectrum = part in ("eigenvalue", "singular value")
        matrix = trees.parts(knowledge.key(member.names()[0])).capitalised.text if is_spectrum else symbol_name(whole)
        is_diagonal = any(fact.tree.args[1].data == ("diagonal",) for fact in knowledge.facts.get(matrix or "", ()))
        if is_spectrum and member.kind is not Kind.NAME:
            return
        if is_diagonal and member.kind is Kind.NAME and member.data.capitalised.letter == matrix:
            return  # the notation ties sⱼ to a diagonal S by itself
        if matrix and (is_diagonal or part == "diagonal "):
            entry = Node(Kind.NAME, data=trees.parts(matrix).labelled(index * 2))
        elif is_spectrum and whole is not member:
            entry = (
                self._parsed(f"({'eigvals' if part == 'eigenvalue' else 'svdvals'}({whole.text}))_{index}") or member
            )
        else:
            return
        about, place = knowledge.variables(entry, member), self.passage.formulas[declaration.subject].place
        if entry is not member and knowledge.names(member).isdisjoint(knowledge.meanings):
            relation = relate(entry, "=", member) if entry.kind is Kind.NAME else relate(member, ":=", entry)
            fact = Entry(Role.FACT, relation, about, place, optional=True)
            said = f"the {part}s" if is_spectrum else f"the diagonal of {matrix}"
            self._add(declaration.subject, member, fact, said, self._is_local(declaration.start))

    def _lines(self, stem: str, matrix: str, part: str) -> None:
        if stem != matrix:
            self.knowledge.families[stem] = Family(matrix, "rows" if part == "row" else "columns")

    def _lines_by_letter(self) -> None:
        """However it is put, a sentence on xᵢ, X and rows makes them its rows."""
        parts = set(_LINES.findall(self.text))
        found = (each for k in self.passage.formulas for each in self.subjects(k)) if len(parts) == 1 else ()
        names = [name for tree in found if tree.kind is not Kind.ADD for name in tree.names()]
        matrices = {name.text for name in names if name.is_capital and not name.labels}
        for name in names if len(matrices) == 1 else ():
            if (stem := self.knowledge.key(name)) != name.text and stem.lower() == min(matrices).lower():
                self._lines(stem, min(matrices), min(parts))

    def _dependence(self) -> None:
        """A symbol that the words derive from others is no constant, though it has no formula."""
        for found in _DEPENDS.finditer(self.text):
            values = self.subjects(int(found[3])) if found[3] else None
            if values is None or any(len(self.knowledge.variables(value)) > 1 for value in values):
                heads = filter(None, map(trees.head_of, self.subjects(int(found[1] or found[2] or found[4]))))
                self.knowledge.opaque |= {self.knowledge.key(head.name) for head in heads} - {*self.knowledge.meanings}
