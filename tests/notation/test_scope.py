"""Reading line after line in a growing scope."""

import pytest

from derive.notation import Family, Scope, parse, read, unicode
from derive.notation.syntax import relate
from derive.terms import ShapeError, Size, build
from derive.terms.binding import unfold


def grown(*lines, scope=None):
    for line in lines:
        scope = read([], [line], scope).scope
    return scope


def shapes(scope):
    return {name: str(symbol.shape) for name, symbol in scope.symbols.items()}


def facts(scope):
    return [unicode(fact) for fact in scope.facts]


def test_reading_leaves_the_scope_as_it_was():
    scope = grown("X'X = I")
    before = scope.copy()
    read(["X w + y"], ["X: N x D", "H := X X'"], scope)
    assert scope == before != Scope()


def test_symbols_come_in_the_order_declared_then_met():
    scope = read(["b + Xw"], ["H := X X'", r"\lambda > 0", "w: p", "X: n x p"]).scope
    assert (list(scope.symbols), scope.declared) == (["lambda", "w", "X", "b"], {"lambda", "w", "X"})


def test_invented_sizes_merge_later_and_written_ones_never():
    scope = grown("X'X = I", "y'y = 1")
    later = read(["X'y"], scope=scope)
    assert (scope.invented, scope.sizes) == ({"n", "p", "m"}, set())
    assert later.scope.symbols["y"].shape.rows == later.scope.symbols["X"].shape.rows
    assert len(later.resized) == 1
    with pytest.raises(ShapeError):
        read(["X'y"], scope=grown("X: n x p", "y: m"))


def test_a_declaration_names_invented_sizes():
    reading = read([], ["X: N x D"], grown("X w = y"))
    assert shapes(reading.scope) == {"X": "N×D", "w": "D×1", "y": "N×1"}
    assert reading.resized == {"n": Size.of("N"), "p": Size.of("D")}
    assert str(reading.scope.facts[0].left.shape) == "N×1"


def test_a_statement_from_before_follows_its_sizes():
    scope = grown("X w = y")
    (item,) = read([scope.facts[0]], ["X: N x D"], scope).items
    assert str(item[0].left.shape) == "N×1"


def test_a_number_that_turns_out_to_be_a_size():
    scope = grown("c = 1/N", "y: N")
    assert "N" not in scope.symbols
    assert scope.facts[0].right == build.div(build.number(1), build.size("N"))


def test_a_variance_that_becomes_a_symbol_later():
    scope = grown(r"e \sim N(0, \sigma^2 I)", r"\sigma^2 > 0")
    assert build.symbol("sigma^2") in scope.facts[0].right.walk()
    assert "sigma" not in scope.symbols


def test_redefinition_replaces():
    scope = grown("J(w) := w'w", "K := J(w)", "J(w) := 2w'w")
    assert [unicode(unfold(term)) for term in read(["J(v)", "K"], scope=scope).items] == ["2vᵀv", "wᵀw"]


def test_defining_a_symbol_keeps_what_was_said_of_it():
    scope = grown("X: n x p, H: n x n", "H = H'", "H := X X'")
    assert "H" not in scope.symbols
    assert unicode(unfold(scope.facts[0].left)) == "XXᵀ"


def test_a_new_shape_is_a_new_symbol():
    scope = grown("A: n x n, B: n x n", "A = A'", "B = B'", "A: m x k")
    assert (shapes(scope)["A"], facts(scope)) == ("m×k", ["B = Bᵀ"])


def test_forgetting_takes_along_what_rests_on_the_name():
    scope = grown("c > 0", "d > 0", "K := 2c")
    scope.forget("c")
    assert (list(scope.symbols), scope.definitions, facts(scope)) == (["d"], {}, ["d > 0"])


def test_samples_can_be_said_to_be_columns():
    scope = grown("Z: n x n")
    scope.families["x"] = Family("Z", "columns")
    assert unicode(read([r"\sum_i x_i"], scope=scope).items[0]) == "∑ᵢ Z_{:,i}"


def test_declared_members_make_their_parents():
    assert shapes(grown(r"x_i \in \R^d", r"y_i \in \R", r"\sum_{i=1}^N y_i x_i = 0")) == {"X": "N×d", "y": "N×1"}


def test_the_preferred_layout():
    scope = grown("A: n x n")
    scope.layout = "numerator"
    assert unicode(read([r"\nabla_A tr(A)"], scope=scope).items[0]) == "(∇_A tr(A))ᵀ"


def test_trees_terms_and_statements_are_formulas():
    left, right = parse("J(w) = w'w").args
    scope = read([], [relate(left, ":=", right), "A ≻ 0"]).scope
    (term,) = read(["J(v)"], scope=scope).items
    assert read([term, scope.facts[0]], scope=scope).items == [term, (scope.facts[0],)]


def test_each_reading_reports_its_own_guesses():
    assert read(["X w"], scope=grown("X'X = I")).inferred == ["w is a vector of length p (inferred)"]
