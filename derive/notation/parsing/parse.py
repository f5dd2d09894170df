"""The parser's front door."""

import re
from collections.abc import Iterable

from derive.notation.names import GREEK
from derive.notation.parsing import decorations, dots, relations
from derive.notation.parsing.expressions import Parser
from derive.notation.parsing.lexicon import Lexicon
from derive.notation.syntax import Kind, Node, application, clauses, symbol_name
from derive.terms import InputError

# A run of letters that is defined or given a shape is one name: LL(w) := ..., Xtest: m x p.
_INTRODUCED = re.compile(r"\s*([A-Za-z]{2,})\s*(?:\([^()]*\)\s*)?(?::|\\coloneqq|\\triangleq|≔)")


def parse_text(text: str, vocabulary: Lexicon) -> Node:
    if (word := _INTRODUCED.match(text[:200])) and word[1] not in GREEK:
        vocabulary = Lexicon(vocabulary.names | {word[1]}, vocabulary.functions)
    parser = Parser(text, vocabulary)
    if parser.peek().kind == "stop":
        raise InputError("the formula is empty")
    tree = relations.formula(parser)
    return dots.expanded(tree) if any(token.text == "…" for token in parser.tokens) else tree


def numbered_names(texts: Iterable[str]) -> set[str]:
    """Beside A2 or A0, A1 is a name, and not A times a vector of ones. Beside x⁻, so is x⁺."""
    texts = list(texts)
    runs = (run for text in texts for run in re.findall("([A-Za-z]+)[02](?![0-9])", text))
    return {f"{stem}_1" for run in runs for stem in (run, run[-1])} | decorations.raised_labels(texts)


def learn(vocabulary: Lexicon, given: Node) -> None:
    """Add the names that a given introduces."""
    for clause in clauses(given):
        if clause.kind is not Kind.CHAIN:
            continue
        subject = clause.args[-1 if clause.data[-1].text == "=:" else 0]
        defines = any(sign.text in (":=", "=:", "≡") for sign in clause.data)
        if defines and (call := application(subject)):
            vocabulary.functions.add(call[0].data.text)
            subject = call[0]
        if name := symbol_name(subject):
            vocabulary.functions.update([name] * (clause.args[-1].kind is Kind.MAPPING))
            vocabulary.names.add(name)
