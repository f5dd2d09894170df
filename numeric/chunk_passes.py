"""A pass over Dask arrays that are chunked by rows, and the digest that shows whether it found the same rows."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from numeric.routines.primitives.arrays import CACHED_ENTRIES, row_ranges

FAN_IN = 8
CHANGING = (
    "{} gave other rows when it was computed again, and a solve takes several passes; "
    "persist it, with its target, or seed what is random in it"
)
Reply = tuple[Any, int, bool]  # An answer; the digest of the rows; and whether float64 cannot hold them.


def is_chunked(value: Any) -> bool:
    return "dask.array" in sys.modules and isinstance(value, sys.modules["dask.array"].Array)


def scrambled(numbers: Any) -> Any:
    numbers = (numbers ^ (numbers >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
    return numbers ^ (numbers >> np.uint64(29))


def row_digests(array: Any, seed: int) -> Any:
    """A number for each row that changes with any of its entries."""
    keys = np.random.default_rng(seed).integers(2**63, size=array.shape[1], dtype=np.uint64) * 2 + 1
    if sparse.issparse(array):
        bits = scrambled(array.data.view(np.uint64))
        return sparse.csr_array((bits, array.indices, array.indptr), array.shape) @ keys
    runs = (array[rows].view(np.uint64) for rows in row_ranges(len(array), CACHED_ENTRIES // 8 // len(keys) + 1))
    return np.concatenate([np.einsum("ij,j->i", bits ^ (bits >> np.uint64(32)), keys) for bits in runs])


def digest_of(arrays: list[Any]) -> int:
    """Of the rows that these matrices make up together, in any order."""
    return int(scrambled(sum(row_digests(array, seed) for seed, array in enumerate(arrays))).sum())


def checked_reply(ask: Callable[..., Reply], name: str, rows: int, *chunks: Any) -> Reply:
    if any(chunk.shape[0] != rows for chunk in chunks):
        raise ValueError(CHANGING.format(name))
    with np.errstate(all="ignore"):
        return ask(*chunks)


def merged_replies(merge: Callable[[list[Any]], Any], replies: list[Reply]) -> Reply:
    answers, digests, finer = zip(*replies, strict=True)
    with np.errstate(all="ignore"):
        return merge(list(answers)), sum(digests) % 2**64, any(finer)


def one_pass(
    ask: Callable[..., Reply], merge: Callable[[list[Any]], Any], arrays: list[Any], name: str, found: dict[str, Any]
) -> Any:
    """Ask each chunk of the arrays, and merge the answers in a tree. `found` keeps what the first pass saw."""
    from dask import delayed

    # Optimising the graphs apart would make a chunk twice where the target is computed from it.
    chunks = (array.to_delayed(optimize_graph=False).ravel() for array in arrays)
    reply, join = delayed(partial(checked_reply, ask, name)), delayed(partial(merged_replies, merge))
    replies = [reply(rows, *parts) for rows, *parts in zip(arrays[0].chunks[0], *chunks, strict=True) if rows]
    while len(replies) > 1:
        replies = [join(replies[i : i + FAN_IN]) for i in range(0, len(replies), FAN_IN)]
    answer, digest, found["finer"] = replies[0].compute()
    if found.setdefault("digest", digest) != digest:
        raise ValueError(CHANGING.format(name))
    return answer
