"""Sums, products and brackets."""

from dataclasses import replace
from fractions import Fraction
from itertools import count

from derive.notation.limits import MAX_DIGITS
from derive.notation.names import Name
from derive.notation.parsing import applications, calculus, chance, pieces, ranges, relations, scripts
from derive.notation.parsing.cursor import CLOSERS, Cursor
from derive.notation.parsing.dots import DOTS, RULE, without_rules
from derive.notation.parsing.spellings import INFIXES, OUT_OF_REACH, RELATIONS
from derive.notation.parsing.tokens import Token
from derive.notation.syntax import Kind, Node, product
from derive.terms import LimitError

_PLAIN_JOINS = ("·", "×", "*", "/")
_JOINS = (*_PLAIN_JOINS, *INFIXES)
_RULES = ("-", "|", "↕", "←", "→")
_STARTS = (*CLOSERS, "frac", "√", "∇", "∂", "∑", "∏", "∫", "underset", "underbrace", "norm", "…", "∞")


class Parser(Cursor):
    def expression(self) -> Node:
        first = self.peek()
        terms = [self.signed()]
        while self.sees("+", "-"):
            terms.append(self.signed())
        return self.node(Kind.ADD, first, *terms) if len(terms) > 1 else terms[0]

    def signed(self) -> Node:
        if not (sign := self.accept("+", "-")):
            return self.evaluated()
        with self.nested():
            operand = self.signed()
        return self.node(Kind.NEG, sign, operand) if sign.text == "-" else operand

    def evaluated(self) -> Node:
        """A product, with any evaluation bar in it."""
        node = self.product()
        return self.product(calculus.evaluation(self, node)) if self.sees_evaluation() else node

    def sees_evaluation(self) -> bool:
        return self.sees("|") and self.sees("_", ahead=1) and self.open[-1] not in ("|", "||")

    def product(self, first: Node | None = None, *, until: tuple[str, ...] = ()) -> Node:
        """Factors side by side, or with signs between them. `until` holds the signs and kinds of token that end it."""
        factors, joins = [first or self.factor()], [""]
        while not self.sees(*until) and not ("function" in until and applications.starts_function(self)):
            if "function" in until and self.sees(*INFIXES) and self.peek(1).kind == "function":
                break
            if join := self.accept(*_JOINS):
                joins.append(join.text)
                factors.append(self.signed_factor())
            elif self.starts_factor():
                self.check_neighbours(factors[-1])
                joins.append(" " if self.peek().gap else "")
                factors.append(self.factor())
            else:
                break
        return product(factors, joins)

    def run(self, first: Node | None = None) -> Node:
        """Factors side by side, up to a sign or a function: the operand in `log 2π`, `det A det B` or `tr A ⊗ B`."""
        return self.product(first, until=(*_PLAIN_JOINS, "function", "∑", "∏", "∫", "∇", "∂"))

    def check_neighbours(self, before: Node) -> None:
        token = self.peek()
        if token.kind == "number" and before.kind is Kind.NUMBER and token.font != "bold" and token.text != "1":
            raise self.error("two numbers stand side by side; put a sign between them")

    def signed_factor(self) -> Node:
        if not (sign := self.accept("-")):
            return self.factor()
        return self.node(Kind.NEG, sign, self.factor())

    def starts_factor(self) -> bool:
        token = self.peek()
        if (token.gap == 2 and relations.clause_follows(self)) or ranges.sees_condition(self):
            return False
        if self.sees("|", "‖"):
            return self.opens_bars()
        self.find_angles(after_operand=True)
        if self.sees("{") and self.sees(*RELATIONS, ahead=1):
            return False
        return token.kind in ("name", "number", "function", "accent", "begin") or self.sees(*_STARTS)

    def opens_bars(self) -> bool:
        """Whether a bar after an operand opens a new pair. It may instead close one, or mean "given" or "at"."""
        token = self.peek()
        if token.side:
            return token.side == "open"
        if self.open[-1] in (token.text, self.bar()):
            return False
        if token.text == "‖":
            return True
        if self.sees("_", ahead=1) or relations.conditions_follow(self):
            return False
        if self.open[-1] in ("arguments", "limits"):
            if sum(each.kind == "sign" and each.text == "|" for each in self.inside()) % 2:
                return False
            self.open[-1] += " with paired bars"
        return True

    def bar(self) -> str:
        return "||" if self.sees("|") and self.sees("|", ahead=1) and not self.peek(1).gap else self.peek().text

    def factor(self) -> Node:
        return scripts.attach(self, self.atom())

    def atom(self) -> Node:
        self.find_angles(after_operand=False)
        token = self.peek()
        with self.nested():
            if operator := chance.operator(self) or calculus.operator(self) or applications.function(self):
                return operator
            if token.kind == "name":
                return self.name()
            if token.kind == "number":
                return self.number()
            if token.kind == "accent":
                return scripts.accented(self)
            if token.kind == "begin":
                return pieces.environment(self) if token.text.endswith("cases") else self.matrix()
            if self.sees("|", "‖"):
                return self.bars()
            if self.sees(*CLOSERS):
                return self.group()
            return self.command()

    def name(self) -> Node:
        token = self.advance()
        if token.text in OUT_OF_REACH and token.text not in self.vocabulary.names:
            raise self.error(f"{token.text} is outside the notation; see docs/notation.md for what is in it", token)
        return self.node(Kind.NAME, token, data=Name(token.text, font=token.font))

    def number(self) -> Node:
        if self.peek().text == "11":
            self.split_ones()
        token = self.advance()
        digits, _, exponent = token.text.lower().partition("e")
        if len(digits) > MAX_DIGITS or len(exponent) > 4 or abs(int(exponent or 0)) > MAX_DIGITS:
            raise LimitError(f"a number may have {MAX_DIGITS} digits", self.span(token))
        is_filled = token.font in ("bold", "blackboard") or self.sees("_")
        if token.text in ("0", "1") and is_filled:
            return self.node(Kind.NAME, token, data=Name(token.text, font=token.font or "bold"))
        return self.node(Kind.NUMBER, token, data=Fraction(token.text))

    def split_ones(self) -> None:
        """11ᵀ is a product of two vectors of ones."""
        self.place += 1
        is_transposed = scripts.sees_transpose(self)
        self.place -= 1
        if is_transposed:
            self.tokens[self.place] = self.peek()._replace(font="bold")
            self.first_digit()

    def argument(self, *, is_last: bool = True) -> Node:
        """What a LaTeX command takes: a pair of braces, or one token."""
        token = self.peek()
        self.first_digit()
        if is_last and self.peek() != token:
            raise self.error(f"LaTeX takes only the first digit of {token.text} here; add braces", token)
        return self.group() if self.sees("{") else self.atom()

    def radicand(self, sign: Token) -> Node:
        """A typed √ has no bar to show how far it reaches."""
        is_bare = self.peek().kind in ("name", "number")
        found = self.atom() if is_bare else self.argument()
        if is_bare and sign.end - sign.start == 1 and self.peek().kind == "name" and not self.peek().gap:
            raise self.error("how far does this root reach? Add brackets", sign)
        return found

    def command(self) -> Node:
        token = self.advance()
        if token.text == "frac":
            return self.node(Kind.FRACTION, token, self.argument(is_last=False), self.argument())
        if token.text == "√":
            return self.root(token)
        if token.text == "norm":
            return scripts.norm(self, token, self.argument())
        if token.text == "underbrace":
            inner = self.argument()
            if self.accept("_", "^"):
                scripts.raw(self)
            return self.node(Kind.GROUP, token, inner, data="{")
        if token.text == "…":
            return self.node(Kind.NAME, token, data=DOTS)
        if token.kind == "stop":
            raise self.error("the formula ends too soon; a symbol, a number or a bracket should follow", token)
        raise self.error("expected a symbol, a number or an opening bracket here", token)

    def root(self, token: Token) -> Node:
        if not self.sees("["):
            return self.node(Kind.FUNCTION, token, self.radicand(token), data="sqrt")
        order, radicand = self.group(), self.radicand(token)
        exponent = self.node(Kind.FRACTION, token, self.node(Kind.NUMBER, token, data=Fraction(1)), order)
        return self.node(Kind.POWER, token, self.node(Kind.GROUP, token, radicand, data="("), exponent, data="√")

    def group(self) -> Node:
        opener = self.advance()
        self.open[-1] = opener.text
        items = [self.expression()]
        if opener.text == "{" and self.accept("over"):
            items = [self.node(Kind.FRACTION, items[0], items[0], self.expression())]
        if opener.text in ("{", "\\{") and self.sees("if"):
            items = [pieces.in_braces(self, items[0])]
        widths = [1]
        while separator := self.accept(*((",", ";") if opener.text == "[" else (",",))):
            items.append(self.expression())
            widths[-1:] = [widths[-1] + 1] if separator.text == "," else [widths[-1], 1]
        self.close(opener, CLOSERS[opener.text])
        if opener.text == "[" and len(items) > 1:
            return self.block(opener, items, widths)
        if opener.text == "⟨":
            return self.node(Kind.FUNCTION, opener, *items, data="inner")
        if opener.text == "{" and len(items) == 1 and items[0].kind not in (Kind.ADD, Kind.PRODUCT, Kind.NEG):
            return replace(items[0], span=self.node(Kind.GROUP, opener).span)
        return self.node(Kind.GROUP, opener, *items, data=opener.text)

    def bars(self) -> Node:
        bar, opener = self.bar(), self.peek()
        self.place += len(bar)
        self.open[-1] = bar
        inner = self.expression()
        for sign in bar:
            self.close(opener._replace(text=bar), sign)
        if bar == "|":
            return self.node(Kind.BARS, opener, inner)
        if inner.kind is Kind.NUMBER and inner.data != 0:
            raise self.error("it is unclear how these bars pair up; write \\left\\| and \\right\\|", inner)
        return scripts.norm(self, opener, inner)

    def matrix(self) -> Node:
        opener = self.advance()
        self.open[-1] = "matrix"
        rows: list[list[Node]] = []
        while self.peek().kind != "end" or not rows:
            rows.append([self.cell()])
            while self.accept("&"):
                rows[-1].append(self.cell())
            if not self.accept("\\\\") and self.peek().kind != "end":
                raise self.error(f"expected &, \\\\ or \\end{{{opener.text}}} here")
        self.advance()
        rows = without_rules(rows)
        items, widths = [cell for row in rows for cell in row], [len(row) for row in rows]
        block = self.block(opener, items, widths)
        return self.node(Kind.FUNCTION, opener, block, data="det") if opener.text == "vmatrix" else block

    def cell(self) -> Node:
        """Beside dots, a cell may be blank, or hold only a rule that shows which way a vector lies."""
        length = next(ahead for ahead in count() if not self.sees(*_RULES, ahead=ahead))
        is_over = self.sees("&", "\\\\", ahead=length) or self.peek(length).kind == "end"
        if is_over and any(token.text == "…" for token in self.tokens):
            self.place += length
            return self.node(Kind.NAME, self.tokens[self.place - 1], data=RULE if length else DOTS)
        cell = self.expression()
        if self.sees(",") and (self.sees("&", "\\\\", ahead=1) or self.peek(1).kind == "end"):
            self.advance()
        return cell

    def block(self, opener: Token, items: list[Node], widths: list[int]) -> Node:
        node = self.node(Kind.BLOCK, opener, *items, data=widths[0])
        if len(set(widths)) > 1:
            raise self.error("each row needs the same number of blocks", node)
        return node
