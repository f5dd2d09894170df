"""Each field of each record, held against the record's exact value."""

import pickle
from dataclasses import fields, replace
from fractions import Fraction
from itertools import product
from random import Random

import array_api_strict
import numpy as np
import pytest
from scipy import sparse

import derive
from derive.codegen import compiled
from derive.exact import evaluate, holds, refute
from derive.kernel.check import Rejected, check
from derive.notation import latex, read, to_sympy, unicode
from derive.operators import OPERATORS, Operator, absolute, det, inverse, trace, written_out
from derive.prover.attempt import Proof, attempt
from derive.prover.hypotheses import with_needs
from derive.rules.differentials import NotDifferentiable, differential
from derive.rules.table import laws_of
from derive.terms import ONE, SCALAR, InputError, Size, build
from derive.terms.binding import free_symbols, size_names, substitute
from derive.terms.existence import conditions, symbols_in
from derive.terms.statement import equal

T = build.symbol("t")


def terms_of(record):
    """The operator on symbols: at general sizes, and with each choice of them set to 1. An exponent is 3."""
    letters = sorted({name for shape in record.takes for size in shape for name in size.names})
    for sizes in product(*([Size.of(letter), ONE] for letter in letters)):
        shapes = [[size.replace(dict(zip(letters, sizes, strict=True))) for size in shape] for shape in record.takes]
        names = ["ABCD" if ONE not in shape else "uvwz" for shape in shapes]
        symbols = [build.symbol(names[k][k], *shape) for k, shape in enumerate(shapes)]
        is_exponent = [shape == SCALAR and not record.takes_numbers for shape in record.takes]
        term = record(*(3 if is_number else symbol for symbol, is_number in zip(symbols, is_exponent, strict=True)))
        if sizes_for(term) is not None:  # a row has no list of singular values
            yield term


def sizes_for(term):
    """Unequal ones at which it exists, if there are any."""
    on_sizes = [condition for condition in conditions(term) if not symbols_in(condition)]
    tried = (dict(zip(size_names([term]), each, strict=False)) for each in ((2, 3, 4, 5), (3, 2)))
    return next((sizes for sizes in tried if all(holds(condition, sizes) for condition in on_sizes)), None)


def points(term, *others):
    """Values at which the record says that it exists: ordinary ones first, then those that are most often trouble."""
    random, sizes = Random(0), sizes_for(term)
    entries = [
        *[lambda i, j: random.choice([-3, -2, -1, 1, 2, 3, 5])] * 2,
        lambda i, j: 4 + i if i == j else 1,
        *(lambda i, j, c=c: c for c in (0, 1, -1)),
        lambda i, j: int(i == j),
    ]
    for entry in entries:
        values = dict(sizes)
        for symbol in free_symbols(term):
            rows, cols = (size.value(sizes) for size in symbol.shape)
            table = [[entry(i, j) for j in range(cols)] for i in range(rows)]
            values[symbol.data] = table[0][0] if symbol.is_scalar else [r[0] for r in table] if cols == 1 else table
        if all(holds(condition, values) for condition in conditions(term, *others)):
            yield values


def assert_equal(left, right, needs=()):
    trials = refute(equal(left, right), needs, 12, shrink=False)
    assert trials.counterexample is None, (unicode(left), unicode(right))
    assert trials.held, unicode(left)


def along_a_line(term, symbol):
    """The direction, and the derivative at t = 0 of the term with symbol + t·direction in place of the symbol."""
    direction = build.symbol("H", *symbol.shape)
    moved = substitute(term, {symbol: build.add(symbol, build.mul(T, direction))})
    return direction, build.derivative(moved, T, build.number(0))


def check_shape_and_existence(record, term):
    found = list(points(term))
    assert found, "it exists at none of the trial points"
    for values in found:
        rows, cols = (size.value(values) for size in term.shape)
        expected = () if term.is_scalar else (rows,) if cols == 1 else (rows, cols)
        assert np.shape(evaluate(term, values)) == expected


def check_meaning(record, term):
    if meaning := record.means(*term.args):
        assert_equal(term, meaning)


def check_linearity(record, term):
    for symbol in (term.args[place] for place in record.linear_in):
        other = build.symbol("H", *symbol.shape)
        combined = substitute(term, {symbol: build.add(symbol, build.mul(T, other))})
        assert_equal(combined, build.add(term, build.mul(T, substitute(term, {symbol: other}))))


def check_transposes(record, term):
    if record.transposes_inside:
        assert_equal(build.transpose(term), record(*map(build.transpose, term.args)))


def check_derivatives(record, term):
    """Against dual numbers. What is smooth has a derivative even at the troublesome points."""
    for symbol in free_symbols(term):
        direction, slope = along_a_line(term, symbol)
        for values in points(term) if record.smooth else ():
            evaluate(slope, {**values, "H": values[symbol.data]})
        try:
            formula = differential(term, symbol, direction, needs := [])
        except NotDifferentiable:
            assert record.differential is None
        else:
            assert_equal(slope, formula, needs)


def declarations(term):
    return [f"{symbol.data}: {symbol.shape.rows} x {symbol.shape.cols}" for symbol in free_symbols(term)]


def check_round_trip(record, term):
    scope, values = read([], declarations(term)).scope, next(points(term))
    is_refused = (
        all(arg.is_scalar for arg in term.args) and record.written.word == "diag"
    )  # diag of a number is unclear
    for written in () if is_refused else (unicode(term), latex(term), to_sympy(term, scope)):
        (back,) = read([written], scope=scope).items
        assert evaluate(back, values) == evaluate(term, values), written


def exported(term):
    symmetries = [each for each in conditions(term) if each.right == build.transpose(each.left)]
    d = derive.Derivation("Operator", given=[*declarations(term), *symmetries])
    return d, d.export("value", d.step(equal(term, term), "It is what it is."), "The value").parameters


def assert_returns(function, parameters, values, term, storage=np.asarray):
    exact = np.array(evaluate(term, values), dtype=object)
    expected = np.vectorize(lambda entry: float(Fraction(str(entry).removeprefix("≈ "))))(exact)
    arguments = [np.squeeze(np.array(values[name], dtype=float))[()] for name, _ in parameters]
    got = function(*(storage(value) if value.ndim == 2 else value for value in arguments))
    got = got.toarray() if sparse.issparse(got) else got
    assert np.shape(got) == np.squeeze(expected).shape
    assert np.ravel(got) == pytest.approx(np.ravel(expected), rel=1e-5 if "≈" in str(exact) else 1e-12, abs=1e-30)


def check_code(record, term):
    d, parameters = exported(term)
    if record.code is None:
        with pytest.raises(InputError, match="cannot be printed as code"):
            compiled(d)
        return
    values = next(points(term, written_out(term)))
    assert_returns(compiled(d, textbook=True).value, parameters, values, term)
    portable = compiled(d, portable=True).value
    assert_returns(lambda *each: np.asarray(portable(*map(array_api_strict.asarray, each))), parameters, values, term)
    for storage in (np.asarray, sparse.csr_array):
        assert_returns(compiled(d).value, parameters, values, term, storage)


def check_digits(record, term):
    """f(A) − f(H) at all but equal arguments. Code that NumPy can run only in float64 loses the difference."""
    first, values = term.args[0], next(points(term, written_out(term)))
    near = build.symbol("H", *first.shape)
    difference = build.sub(term, substitute(term, {first: near}))
    for symbol in free_symbols(term):
        values[symbol.data] = np.vectorize(Fraction)(np.array(values[symbol.data]) * 1.1).tolist()
    values["H"] = np.vectorize(Fraction)(np.array(values[first.data], dtype=float) * (1 + 2.0**-48)).tolist()
    if record.code:
        d, parameters = exported(difference)
        assert_returns(compiled(d).value, parameters, values, difference)


CHECKS = [
    check_shape_and_existence,
    check_meaning,
    check_linearity,
    check_transposes,
    check_derivatives,
    check_round_trip,
    check_code,
    check_digits,
]


@pytest.mark.parametrize("check_field", CHECKS, ids=lambda each: each.__name__.removeprefix("check_"))
@pytest.mark.parametrize("record", OPERATORS.values(), ids=str)
def test_record(record, check_field):
    for term in terms_of(record):
        check_field(record, term)


@pytest.mark.parametrize(
    "law", [pytest.param(law, id=f"{each}-{law.name}") for each in OPERATORS.values() for law in laws_of(each)]
)
def test_a_law_holds_and_the_search_finds_it(law):
    trials = refute(law.gives, law.needs, 30)
    assert trials.counterexample is None
    assert trials.held
    is_found = isinstance(attempt(law.gives, with_needs(law.needs, law.gives)), Proof)
    assert is_found, (
        f"{unicode(law.gives)} holds in exact trials, but the search does not use it; see docs/operators.md"
    )


@pytest.mark.parametrize(
    ("record", "fault", "check_field"),
    [
        (inverse, {"exists": lambda _: []}, check_shape_and_existence),
        (trace, {"shape": "n×n -> n×1"}, check_shape_and_existence),
        (det, {"means": trace}, check_meaning),
        (det, {"linear_in": (0,)}, check_linearity),
        (OPERATORS["vectorisation"], {"transposes_inside": True}, check_transposes),
        (absolute, {"smooth": True}, check_derivatives),
        (inverse, {"differential": lambda d, A: build.neg(build.mul(inverse(A), inverse(A), d(A)))}, check_derivatives),
    ],
)
def test_a_false_field_is_noticed(record, fault, check_field):
    wrong = replace(record, **fault)
    with pytest.raises((AssertionError, InputError)):
        check_field(wrong, next(terms_of(wrong)))


@pytest.mark.parametrize("missing", [field.name for field in fields(Operator)])
def test_a_record_that_lacks_a_field_cannot_be_made(missing):
    with pytest.raises(TypeError, match=missing):
        Operator(**{field.name: getattr(trace, field.name) for field in fields(Operator) if field.name != missing})


def test_a_record_outside_the_table_has_no_force():
    A = build.symbol("A", "n", "n")
    certificate = attempt(equal(trace(A), trace(A)), []).certificate
    with pytest.raises(Rejected, match="not in the table"):
        check(equal(replace(det, means=trace)(A), trace(A)), [], certificate)


def test_a_term_keeps_its_operator_between_processes():
    term = det(build.symbol("A", "n", "n"))
    assert pickle.loads(pickle.dumps(term)) == term


@pytest.mark.parametrize(
    ("code", "check_field"),
    [("np.kron({1:dense}, {0:dense})", check_code), ("np.kron({0:dense}, {1:dense})", check_digits)],
)
def test_wrong_code_is_noticed(code, check_field, monkeypatch):
    record = OPERATORS["Kronecker product"]
    monkeypatch.setitem(vars(record), "code", code)
    with pytest.raises(AssertionError):
        check_field(record, next(terms_of(record)))
