"""From rows to the lines that are shown: each lemma comes before its use, with a label to cite it by."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from string import ascii_lowercase

from derive import operators as ops
from derive.notation.printing.tex import latex_halves
from derive.notation.printing.text import unicode_halves
from derive.prover.working.bookkeeping.forms import length
from derive.prover.working.lines import Known, Namer, Row, Rows, Words, joined
from derive.report.text import Inline, Math, Reference, Text, formula, in_words
from derive.report.working import NOTHING, WorkingLine
from derive.terms import Op, Statement, Term, build
from derive.terms.statement import equal

_LONG_LINE, _LONG_BRACKET = 26, 5


class Teller:
    def __init__(self, written: Sequence[Statement]) -> None:
        self.written, self.namer = written, Namer(written)
        self.lines: list[WorkingLine] = []
        self.ends: dict[Known, int] = {}  # the line at which each was shown
        self.last: Row | None = None
        self.names: dict[Term, Term] = {}

    def tell(self, rows: Rows, heading: Words = ()) -> None:
        for part in _parts(rows):
            heading = joined([heading, part[0].heading, self._abbreviations(part)], " ")
            for known in (known for row in part for known in row.why.cites if known.work):
                if (known.source or known) not in self.ends:
                    self.last = None
                    self.tell(known.rows or (), heading)
                    self.mark(known)
                    heading, self.last = (), None
            for row in part:
                if not self._is_just_shown(row):
                    self._add(row, heading)
                    heading = ()

    def _is_just_shown(self, row: Row) -> bool:
        last = len(self.lines) - 1
        return any(known.statement == row.statement and self.ends.get(known) == last for known in row.why.cites)

    def add_lines(self, lines: Iterable[WorkingLine]) -> None:
        self.lines += lines
        self.last = None

    def mark(self, known: Known) -> None:
        self.ends[known] = len(self.lines) - 1

    def _add(self, row: Row, heading: Words) -> None:
        goes_on = row.is_link and self.last and self.last.is_link and self.last.statement.right == row.statement.left
        left, right = _halves(row.statement.map(self._short) if row.is_link else row.statement)
        left = NOTHING if goes_on and not heading else left
        is_given = any(known.is_given and known.statement == row.statement for known in row.why.cites)
        says = ("given",) if is_given else row.why.says
        told, self.last = self._text(heading), row
        self.lines.append(WorkingLine(left, right, self._text(says), heading=told, statement=row.statement))

    def _text(self, words: Words) -> Text:
        return tuple(part for word in words for part in self._inline(word))

    def _inline(self, word: str | Term | Statement | Known) -> Sequence[Inline]:
        if isinstance(word, str):
            return (word,)
        if not isinstance(word, Known):
            return (formula(self._short(word) if isinstance(word, Term) and self.last and self.last.is_link else word),)
        if word.number or word.is_given:
            return (Reference(word.number),) if word.number else in_words(word.statement)
        place = self.ends[word.source or word]
        if not self.lines[place].label:
            label = f"({ascii_lowercase[sum(bool(line.label) for line in self.lines) % 26]})"
            self.lines[place] = replace(self.lines[place], label=label)
        return (self.lines[place].label,)

    def _abbreviations(self, rows: Rows) -> Words:
        """A long bracket that is inverted again and again gets a name."""
        sides = [row.statement.right for row in rows]
        if max(map(length, sides)) <= _LONG_LINE:
            return ()
        counts = Counter(x for side in sides for x in _inverted(side) if x.op is Op.ADD and length(x) >= _LONG_BRACKET)
        named = {x.args[0]: x for each in self.written for x in each.walk() if x.op is Op.NAMED and not x.args[1:]}
        new = []
        for bracket in (x for x, count in counts.items() if count > 3 and x not in self.names):
            name = named.get(bracket) or build.named(
                self.namer.unused(*("sc" if bracket.is_scalar else "MNGF")), bracket
            )
            self.names[bracket] = name
            new += [(equal(name, bracket),)] * (bracket not in named)
        return ("Write ", *joined(new, " and "), ".") if new else ()

    def _short(self, term: Term) -> Term:
        if not self.names or not term.args or term.op is Op.NAMED:
            return term
        args = [self._short(arg) for arg in term.args]
        if term.op in (ops.inverse, Op.DIV) and term.args[-1] in self.names:
            args[-1] = self.names[term.args[-1]]
        return term.with_args(*args)


def _inverted(term: Term) -> Iterator[Term]:
    if term.op in (ops.inverse, Op.DIV):
        yield term.args[-1]
    yield from (x for arg in term.args if term.op is not Op.NAMED for x in _inverted(arg))


def _parts(rows: Rows) -> list[Rows]:
    """A heading starts a part, whose lemmas come after the heading and before its rows."""
    starts = [k for k, row in enumerate(rows) if row.heading or not k]
    return [rows[j:k] for j, k in zip(starts, [*starts[1:], len(rows)], strict=True)]


def _halves(statement: Statement) -> tuple[Math, Math]:
    (tex_left, tex_right), (left, right) = latex_halves(statement), unicode_halves(statement)
    return Math(tex_left, left), Math(tex_right, right)
