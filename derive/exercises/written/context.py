"""The reading of a student's formulas in a derivation's scope, which grows with the student's own definitions."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from derive.derivation.vocabulary import expression
from derive.exercises.questions import Question
from derive.exercises.spellings import is_known, strangers
from derive.exercises.written.letters import Letters, Renaming
from derive.notation import Readings, Scope, read, readings
from derive.notation.names import Name
from derive.notation.syntax import Kind, Node, application, relate, symbol_name, unbracketed
from derive.notes.prose import trees
from derive.script import Derivation
from derive.terms import InputError, Statement, Term, build

_OBJECTIVES = ("f", "J", "L", "E", "F", "C", "Q", "R", "S", "g", "l", "ell")


class Version(NamedTuple):
    """One way to read a relation."""

    found: Readings
    strangers: Sequence[Name]  # letters that nothing explains
    guessed: str  # a function that the text never defines, and that is taken for the objective
    renaming: Renaming
    question: Question | None  # whose own letters it uses


class Context:
    def __init__(self, derivation: Derivation, scope: Scope, questions: Sequence[Question], letters: Letters) -> None:
        self.derivation, self.questions, self.letters = derivation, questions, letters
        self.scope = replace(scope.copy(), gaps=[])
        self.scope.symbols |= {hat.data: hat for hat in letters.estimates}
        self.scope.declared |= self.scope.symbols.keys()
        self.bounds: list[Node] = []  # what this sentence supposes of letters of its own, as in v ≠ 0
        self.explained = {*self.scope.symbols.values()}
        self.objectives: dict[str, int] = {}  # the names of the student's own, with the line of each

    def translated(self, tree: Node) -> Node:
        return self.letters.translated(tree, self.scope)

    def versions(self, left: Node, sign: str, right: Node) -> Iterator[Version | InputError]:
        """As it stands; with the letters of an exercise; and with the student's letters taken for the derivation's."""
        tree = relate(left, sign, right)
        for scope in self.with_objectives(tree):
            new = strangers([self.letters.translated(tree, scope)], scope)
            yield self._version(tree, scope)
            for question in (each for each in self.questions if new and all(is_known(n, each.scope) for n in new)):
                yield self._version(tree, _joined(scope, question.scope), question=question)
            yield from (self._version(tree, scope, renaming) for renaming in self.letters.renamings(new))

    def with_our_objective(self, left: Node, sign: str, right: Node) -> Iterator[Version]:
        """As it would read if the student's own objectives were the derivation's."""
        for function in dict.fromkeys(f for each in self.derivation.problems for f in (each.working, each.named)):
            scope = self.scope.copy()
            scope.definitions |= {name: build.named(name, *function.args) for name in self.objectives}
            if isinstance(version := self._version(relate(left, sign, right), scope), Version):
                yield version

    def spare_name(self) -> str:
        """For an objective that only words speak of."""
        written = {name.letter for name in self.letters.written}
        return next((each for each in "JLf" if each not in written and not is_known(Name(each), self.scope)), "Loss")

    def term(self, tree: Node) -> Term:
        return expression(read([self.translated(tree)], (), self.scope).items[0])

    def facts(self, tree: Node) -> list[Statement]:
        """What a supposition adds."""
        tree = self.translated(tree)
        if strangers([tree], self.scope):
            self.bounds += [tree] if tree.data[0].text not in ("=", "~") else []
            raise InputError("it has letters that the derivation does not have")
        return read([], [tree], self.scope).scope.facts[len(self.scope.facts) :]

    def define(self, head: trees.Head, body: Node) -> Term:
        """A name of the derivation gives way to it."""
        parameters = [each for each in head.parameters if self._is_parameter(each)]
        self.adopt_letters(body, head.parameters)
        text = symbol_name(head.tree) or head.name.text
        name = trees.symbol(text)
        call = Node(Kind.CALL, (name, *map(self.translated, parameters))) if parameters else name
        scope = self.scope.copy()
        scope.definitions.pop(text, None)
        self.scope = replace(read([], [relate(call, ":=", self.letters.translated(body, scope))], scope).scope, gaps=[])
        return self.scope.definitions[text]

    def adopt_letters(self, objective: Node, variables: Sequence[Node]) -> None:
        """To rename the letters of a stated objective changes nothing, so any renaming will do whose shapes fit."""
        unknowns = {*self.letters.unknowns}
        for renaming in self.letters.renamings(strangers([self.translated(objective)], self.scope)):
            with suppress(InputError):
                written = [self.letters.translated(each, self.scope, renaming) for each in (objective, *variables[:1])]
                body, *variable = map(expression, read(written, (), self.scope).items)
                if body.is_scalar and unknowns & {*body.walk()} and {*variable} <= unknowns:
                    self.letters.renaming |= renaming
                    return

    def _is_parameter(self, tree: Node) -> bool:
        """The λ of J(w, λ) is only data."""
        symbol = self.scope.symbols.get(repr(self.translated(tree)))
        return symbol is None or symbol in self.letters.unknowns

    def _version(
        self, tree: Node, scope: Scope, renaming: Renaming | None = None, question: Question | None = None
    ) -> Version | InputError:
        tree = self.letters.translated(tree, scope, renaming)
        try:
            guessed = "" if question else min(scope.definitions.keys() - self.scope.definitions.keys(), default="")
            new = strangers([tree], scope)
            bounds = [bound for bound in self.bounds if {*strangers([bound], scope)} <= {*new}]
            return Version(readings([tree], bounds, scope), new, guessed, renaming or {}, question)
        except InputError as error:
            return error

    def with_objectives(self, tree: Node) -> list[Scope]:
        """J or L, where the text uses it as a function and never says which, may be any objective."""
        names = [name for name in _functions(self.translated(tree)) if not is_known(name, self.scope)]
        scopes = []
        for function in (problem.working for problem in self.derivation.problems if names):
            scopes.append(self.scope.copy())
            scopes[-1].definitions[names[0].text] = build.named(names[0].text, *function.args)
        return scopes or [self.scope]


def _functions(tree: Node) -> Iterator[Name]:
    for node in tree.walk():
        operand = unbracketed(node.args[0]) if node.kind in (Kind.DERIVATIVE, Kind.OPTIMUM) else None
        named = operand if operand and operand.kind is Kind.NAME else (application(node) or [None])[0]
        if named and may_name_an_objective(named.data):
            yield named.data


def may_name_an_objective(name: Name) -> bool:
    return name.letter in _OBJECTIVES or name.is_word


def _joined(scope: Scope, other: Scope) -> Scope:
    joined = scope.copy()
    joined.symbols |= {name: term for name, term in other.symbols.items() if name not in scope.definitions}
    joined.definitions = other.definitions | scope.definitions
    joined.declared |= other.declared
    joined.sizes |= other.sizes
    return joined
