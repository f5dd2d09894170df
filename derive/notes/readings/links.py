"""One relation of a chain, with all that came before it in that chain."""

from dataclasses import dataclass, field, replace

from derive.notation.syntax import Kind, Node, relate, unbracketed
from derive.notes.context.entries import Entry, Role
from derive.notes.context.knowledge import Knowledge
from derive.notes.context.lines import Member, NoteLine
from derive.notes.documents.source import Place
from derive.notes.documents.tokens import TexToken
from derive.notes.finding import Name, Outcome
from derive.notes.prose import trees
from derive.notes.prose.trees import Head
from derive.notes.readings.attempts import Result
from derive.notes.readings.deciding import for_showing
from derive.notes.readings.posing import symbols_of
from derive.report.account import Account


@dataclass
class Run:
    """A chain so far. It may go on through several displays."""

    first: Member
    good: list[Member] = field(default_factory=list)  # read, and not refuted
    slipped: tuple[Member, Place] | None = None  # the last member, if it was refuted or carried
    previous: Member | None = None
    is_tainted: bool = False  # the last member is false, and may only follow from one that was refuted
    left_is_proved: bool = True
    length: int = 0
    head: Head | None = None  # the name or function that the chain is about
    awaits_body: bool = False  # the head is being defined, and no member could be read yet
    optimum: Member | None = None  # the last argmin, if the chain is about its solution
    is_at_zero: bool = False  # the chain sets a gradient to zero
    is_loose: bool = False  # a constant was dropped

    @property
    def derivative(self) -> Node | None:
        found = (unbracketed(member.tree) for member in (self.first, *self.good[:2]) if member.tree)
        return next((tree for tree in found if tree.kind is Kind.DERIVATIVE), None)


@dataclass(frozen=True, eq=False)
class Link:
    line: NoteLine
    run: Run
    sign: TexToken
    right: Member
    knowledge: Knowledge
    local: list[Entry]  # what lapses at the end of the sentence
    is_unfinished: bool  # a stray row may belong to one of its sides

    @property
    def place(self) -> Place:
        return self.line.place(self.sign)

    @property
    def is_first(self) -> bool:
        return self.run.length == 0

    @property
    def left(self) -> Member:
        return self.run.good[-1] if self.run.good else self.run.first

    @property
    def previous(self) -> Member:
        return self.run.previous or self.run.first

    @property
    def skips_a_member(self) -> bool:
        """The member before could not be read, so this one is compared with an earlier one."""
        is_explained = self.run.slipped or self.run.is_at_zero or self.run.optimum
        return self.sign.text != "~" and self.previous is not self.left and not is_explained

    @property
    def is_proportional(self) -> bool:
        """A factor is left open, by this sign or by one before it."""
        signs = self.line.chain.signs
        return any(sign.text == "∝" for sign in signs[: signs.index(self.sign) + 1])

    @property
    def form(self) -> Entry | None:
        """The right member as a meaning of the name that the chain is about."""
        head, body = self.run.head, self.right.tree
        if not (head and body) or head.parameters or self.is_first or self.run.is_loose or self.is_proportional:
            return None
        key = self.knowledge.key(head.name)
        if trees.is_optimiser(body) or self.knowledge.is_circular(key, body):
            return None
        return Entry(Role.DEFINITION, relate(head.tree, ":=", body), frozenset([key]), self.place, True)

    @property
    def local_special_case(self) -> bool:
        return any(entry.role is Role.VALUE for entry in self.local)

    def outcome(self, result: Result, verdict: Name | None = None, reason: str = "") -> Outcome:
        verdict = verdict or ("refuted" if result.status == "misshapen" else result.status)
        problem, decided = result.problem, result.verdict
        extents = (member.extent(result.error.span) for member in (self.right, self.left) if result.error)
        culprit = next((self.line.place(*extent) for extent in extents if extent), None)
        if problem is None or decided is None:
            return Outcome(verdict, reason or result.reason, culprit=culprit)
        claim = decided.statement if verdict == "refuted" and decided.statement else problem.written
        # What the prover found is shown only if it is also the verdict on the line.
        stated = Account(verdict, reason, given=decided.facts, conditions=decided.conditions)
        found = Outcome(**vars(for_showing(decided).account() if decided.verdict == verdict else stated))
        return replace(found, reason=reason or _reason(result), claims=(claim,), inferred=tuple(problem.scope.inferred))


def _reason(result: Result) -> str:
    assert result.problem is not None
    numbers = sorted({place.line for place in result.problem.rests_on})
    lines = f"line{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}" if numbers else ""
    if result.is_proved:
        is_general = bool(symbols_of(*result.problem.claim.sides))
        return ", ".join(
            filter(None, ["it holds" + " for all sizes" * is_general, result.reason, lines and f"given {lines}"])
        )
    if result.is_false and not result.reason:
        return f"it does not follow from {lines}" if lines else "the two sides differ"
    return result.reason


def unread(link: Link, member: Member) -> Outcome:
    assert member.error is not None
    extent = member.extent(member.error.span)
    return Outcome("unread", member.error.message, culprit=link.line.place(*extent) if extent else None)
