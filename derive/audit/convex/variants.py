"""Objectives that are often taken for a given one, and that no change of the data gives."""

from collections.abc import Callable, Iterator
from copy import copy

from derive import operators as ops
from derive.audit.convex.contract import ConvexContract
from derive.exact.evaluating.inspection import plain
from derive.notation import unicode
from derive.terms import ONE, Term, build
from derive.terms.binding import transform


def variants(contract: ConvexContract) -> Iterator[tuple[str, ConvexContract]]:
    """Each with what a function that solves it does."""
    weights, *others = contract.results
    for intercept in (unknown for unknown in others if unknown.is_scalar):
        if changed := _with_penalty(contract, weights, ops.power(intercept, 2)):
            yield f"penalises {unicode(intercept)} too", changed
    if changed := _edited(contract, lambda node: ops.power(node, 2) if node.op is ops.larger else node):
        yield "squares the hinge", changed


def with_first_free(contract: ConvexContract) -> ConvexContract:
    """The first weight is left out of the penalty, if there is one."""
    weights = contract.results[0]
    first = build.row(weights, build.unit(ONE, weights.shape.rows))
    return _with_penalty(contract, weights, build.neg(ops.power(first, 2))) or contract


def _with_penalty(contract: ConvexContract, weights: Term, extra: Term) -> ConvexContract | None:
    squares = (ops.squared_norm(weights), build.mul(build.transpose(weights), weights))
    return _edited(contract, lambda node: build.add(node, extra) if node in squares and node.is_scalar else node)


def _edited(contract: ConvexContract, change: Callable[[Term], Term]) -> ConvexContract | None:
    other = copy(contract)
    other.cost = plain(transform(contract.cost, change))
    return other if other.cost != contract.cost else None
