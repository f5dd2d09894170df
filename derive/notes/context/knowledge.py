"""What a document has said so far. It is kept as syntax, so each line is read afresh with only what bears on it."""

from collections import defaultdict, deque
from collections.abc import Iterable, Set
from dataclasses import dataclass, field, replace

from derive.notation import Family
from derive.notation.comparisons import omitted_by
from derive.notation.names import Name
from derive.notation.syntax import Node
from derive.notation.times import steps
from derive.notes.context.entries import CarriedSlip, Entry, OpenGoal, Role
from derive.notes.context.times import at_another_time, for_one_class
from derive.notes.context.upcoming import Upcoming
from derive.notes.documents.source import Place
from derive.notes.prose.overview import Overview
from derive.notes.prose.trees import CONSTANTS, bound_variables, family, is_estimate

REMEMBERED = 8  # facts about one name, goals for one unknown, and slips: the older ones are let go
_MOST_ENTRIES = 60
_SIZE_LETTERS = frozenset("npmdkND")


def _recent() -> deque:
    return deque(maxlen=REMEMBERED)


@dataclass
class Knowledge:
    overview: Overview
    upcoming: Upcoming = field(default_factory=Upcoming)
    section: int = 0
    serial: int = 0
    is_solving: bool = False  # the text has set a gradient to zero

    shapes: dict[str, Entry] = field(default_factory=dict)
    meanings: dict[str, Entry] = field(default_factory=dict)
    facts: dict[str, deque[Entry]] = field(default_factory=lambda: defaultdict(_recent))
    goals: dict[str, deque[OpenGoal]] = field(default_factory=lambda: defaultdict(_recent))  # by family; "" for any
    solutions: dict[str, Entry] = field(default_factory=dict)  # the latest value in each family
    slips: deque[CarriedSlip] = field(default_factory=_recent)
    lapsed: deque[Entry] = field(default_factory=_recent)  # hypotheses of earlier sentences in this section
    forms: dict[str, Entry] = field(default_factory=dict)  # for a name, the last good member of the chain on it
    means: dict[frozenset[str], Node] = field(default_factory=dict)  # restated from a law, which they outlast
    families: dict[str, Family] = field(default_factory=dict)

    functions: set[str] = field(default_factory=set)
    words: set[str] = field(default_factory=set)  # names of several letters, and primed names
    used: set[str] = field(default_factory=set)  # names that some equation has used
    matrices: set[str] = field(default_factory=set)  # names that were bold, transposed or inverted
    opaque: set[str] = field(default_factory=set)  # names whose definitions could not be read
    unread: dict[str, Place] = field(default_factory=dict)  # names in equations of this section that are undecided
    minimisers: dict[str, int] = field(default_factory=dict)  # names set to an argmin, with the section, until solved
    may_be_symmetric: bool = False  # the words speak of symmetry in a way that was not understood
    sample: tuple[str, str] = ("i", "n")  # the index and the limit of the last sum

    @property
    def indices(self) -> frozenset[str]:
        return self.overview.indices

    def key(self, name: Name) -> str:
        """The name without its indices: y for yᵢ."""
        labels = tuple(label for label in name.labels if not set(label) <= {*self.indices, ","})
        return name._replace(labels=labels).text

    def names(self, *trees: Node) -> frozenset[str]:
        found = (name for tree in trees for name in tree.names() if name.letter not in CONSTANTS)
        return frozenset(map(self.key, found))

    def variables(self, *trees: Node) -> frozenset[str]:
        """The names that are not sizes."""
        return frozenset(
            name
            for name in self.names(*trees)
            if name not in _SIZE_LETTERS or name in self.shapes or name in self.matrices
        )

    def stamped(self, entry: Entry) -> Entry:
        self.serial += 1
        return replace(entry, serial=self.serial, section=self.section)

    def add(self, entry: Entry) -> Entry:
        entry = self.stamped(entry)
        if entry.role is Role.SHAPE:
            self.shapes[entry.subject] = entry
        elif entry.role in (Role.FACT, Role.LAW):
            self.facts[entry.subject].append(entry)
        else:
            self.meanings[entry.subject] = entry
            self.forms.pop(entry.subject, None)
        if entry.role is Role.VALUE and not entry.provisional:
            self.solutions[family(entry.subject)] = entry
        return entry

    def remove(self, entry: Entry) -> None:
        if entry in self.facts[entry.subject]:
            self.facts[entry.subject].remove(entry)
        if self.meanings.get(entry.subject) is entry:
            del self.meanings[entry.subject]
            if entry.replaces and entry.optional:
                self.meanings[entry.subject] = entry.replaces

    def retire(self, entry: Entry) -> None:
        """A later line has used one of its letters for something else."""
        self.remove(entry)
        if self.shapes.get(entry.subject) is entry:
            del self.shapes[entry.subject]
        if entry.is_meaning and not entry.is_example:
            self.opaque.add(entry.subject)

    def forget(self, name: str) -> None:
        """The name now stands for something new. What the command line gives is never forgotten."""
        self.meanings.pop(name, None)
        self.opaque.discard(name)
        self.facts[name] = deque((fact for fact in self.facts[name] if fact.place is None), REMEMBERED)

    def add_goal(self, goal: OpenGoal) -> OpenGoal:
        self.serial += 1
        goal = replace(goal, serial=self.serial, section=self.section)
        self.goals[family(self.key(goal.variable.names()[0])) if goal.variable else ""].append(goal)
        return goal

    def latest_goal(self, like: OpenGoal) -> OpenGoal | None:
        assert like.variable is not None
        goals = self.goals[family(self.key(like.variable.names()[0]))]
        return next((goal for goal in reversed(goals) if goal.group == like.group), None)

    def next_section(self) -> None:
        self.section += 1
        self.is_solving = False
        self.lapsed.clear()
        self.unread.clear()
        for entry in [each for each in self.meanings.values() if each.role is Role.VALUE]:
            if len(self.names(entry.body)) < 2 and not is_estimate(entry.subject):  # A = 0 ends an argument
                self.remove(entry)

    def context(self, names: Iterable[str], usable: "Filter") -> tuple[list[Entry], set[str]]:
        """The entries that bear on these names, and every name that they reach."""
        reached: set[str] = set()
        found: dict[Entry, None] = {}
        pending = sorted(names)
        times = steps(pending)
        while pending and len(found) < _MOST_ENTRIES:
            name = pending.pop()
            if name not in reached:
                reached.add(name)
                if entry := usable.meaning(name, self, times):
                    found[entry] = None
                    pending += sorted(self.names(entry.tree))
                pending += self._parents(name)
            if not pending:
                facts = [f for n in sorted(reached) for f in self.facts.get(n, ()) if f.about <= reached and usable(f)]
                pending = sorted(self.names(*(fact.tree for fact in facts)) - reached)
                found |= dict.fromkeys(facts)
        slots = (slot for name in sorted(reached) for slot in (name, f"{name}_i"))
        shapes = [self.shapes[slot] for slot in slots if slot in self.shapes]
        return [*filter(usable, shapes), *found], reached

    def is_circular(self, key: str, body: Node) -> bool:
        """Whether the name would be defined in terms of itself."""
        entries, _ = self.context(self.names(body), Filter(unknowns=frozenset([key])))
        meanings = [each.body for each in entries if each.role not in (Role.SHAPE, Role.FACT, Role.LAW)]
        return key in self.names(body, *meanings) - self.names(*bound_variables(body))

    def _parents(self, name: str) -> list[str]:
        """xᵢ may be a row of X, X₍₋ᵢ₎ is the rest of X, and x̄ is the mean of x."""
        written = Name.of(name)
        if "bar" in written.marks:
            return [written._replace(marks=tuple(mark for mark in written.marks if mark != "bar")).text]
        if omitted_by(written):
            return [written._replace(labels=written.labels[:-1]).text]
        if name in self.families:
            return [self.families[name].parent]
        return [name[0].upper() + name[1:]] if name in ("x", "phi") else []


@dataclass(frozen=True)
class Filter:
    """Which entries one reading of a line may use."""

    is_random: bool = False
    optional: bool = True
    provisional: bool = False
    declared: bool = True
    instead: tuple[Entry, ...] = ()  # meanings that take the place of the known ones
    unknowns: frozenset[str] = frozenset()  # names whose meanings are set aside
    without: frozenset[Entry] = frozenset()

    def __call__(self, entry: Entry) -> bool:
        if entry in self.without:
            return False
        if entry.role in (Role.LAW, Role.RESPONSE, Role.NOISE):
            return self.is_random != (entry.role is Role.NOISE)
        if entry.role is Role.SHAPE:
            return self.declared
        return (self.optional or not entry.optional) and (self.provisional or not entry.provisional)

    def meaning(self, name: str, knowledge: Knowledge, times: Set[tuple[str, int]] = frozenset()) -> Entry | None:
        entry = next((each for each in self.instead if each.subject == name), knowledge.meanings.get(name))
        if entry is None and name not in knowledge.opaque:
            entry = at_another_time(name, knowledge.meanings, times) or for_one_class(name, knowledge.meanings)
        return entry if entry and self(entry) and name not in self.unknowns else None
