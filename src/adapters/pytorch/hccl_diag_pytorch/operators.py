"""What the arguments of each c10d operator say about its op."""

from __future__ import annotations

from typing import Any, Sequence

from .library import NO_RANK, NO_TAG

# The values of HcclDiagOpKind.
BROADCAST, ALL_REDUCE, REDUCE, SEND, RECEIVE, ALL_GATHER, REDUCE_SCATTER, ALL_TO_ALL_V = range(1, 9)
ALL_TO_ALL, GATHER, SCATTER, ALL_GATHER_V, REDUCE_SCATTER_V, BARRIER = 10, 11, 12, 16, 17, 103

# Each operator's kind, and which of its arguments holds one rank's block.
KINDS = {
    "broadcast_": (BROADCAST, 0),
    "allreduce_": (ALL_REDUCE, 0),
    "allreduce_coalesced_": (ALL_REDUCE, 0),
    "reduce_": (REDUCE, 0),
    "send": (SEND, 0),
    "recv_": (RECEIVE, 0),
    "recv_any_source_": (RECEIVE, 0),
    "allgather_": (ALL_GATHER, 1),
    "_allgather_base_": (ALL_GATHER, 1),
    "allgather_coalesced_": (ALL_GATHER, 1),
    "allgather_into_tensor_coalesced_": (ALL_GATHER, 1),
    "reduce_scatter_": (REDUCE_SCATTER, 0),
    "_reduce_scatter_base_": (REDUCE_SCATTER, 0),
    "reduce_scatter_tensor_coalesced_": (REDUCE_SCATTER, 0),
    "alltoall_": (ALL_TO_ALL_V, 1),
    "alltoall_base_": (ALL_TO_ALL, 1),
    "gather_": (GATHER, 1),
    "gather_into_tensor_": (GATHER, 1),
    "scatter_": (SCATTER, 0),
    "barrier": (BARRIER, 0),
    "monitored_barrier_": (BARRIER, 0),
}

# The values of HcclDiagDataType.
DATA_TYPES = {"int8": 0, "int16": 1, "int32": 2, "float16": 3, "float32": 4, "int64": 5, "uint64": 6, "uint8": 7,
              "uint16": 8, "uint32": 9, "float64": 10, "bfloat16": 11, "float8_e4m3fn": 15, "float8_e5m2": 16}
OTHER_TYPE = 255

# From c10d's RedOpType to HcclDiagReduceOp.
_REDUCTIONS = {0: 0, 2: 1, 4: 2, 3: 3}
_OTHER_REDUCE, _NO_REDUCE = 254, 255


def tensors_in(argument: Any) -> Sequence[Any]:
    return argument if isinstance(argument, list) else (argument,)


def _is_uneven(blocks: Sequence[Any]) -> bool:
    return len({block.numel() for block in blocks}) > 1


class Operator:
    """Finds arguments by their names in the schema, because their places differ between releases."""

    def __init__(self, name: str, argument_names: Sequence[str]) -> None:
        places = {argument: place for place, argument in enumerate(argument_names)}
        self.name = name
        self.kind, self.block = KINDS[name]
        self.group = places["process_group"]
        self.is_blocking = name == "monitored_barrier_"
        self._root = places.get("root_rank")
        self._peer = places.get("dst", places.get("src"))
        self._tag = places.get("tag")
        self._reduce = places.get("reduce_op")
        self._splits = places.get("input_split_sizes")

    def kind_and_count(self, args: Sequence[Any], ranks: int) -> tuple[int, int, int]:
        """The op's kind, and the elements and bytes that it counts."""
        kind, tensors = self.kind, tensors_in(args[self.block])
        if kind == BARRIER:
            return kind, 0, 0
        if self.name == "allgather_" and _is_uneven(args[0][0]):
            kind = ALL_GATHER_V
        elif self.name == "reduce_scatter_" and _is_uneven(args[1][0]):
            kind, tensors = REDUCE_SCATTER_V, args[1][0]
        elif self._splits is not None and (args[self._splits] or args[self._splits - 1]):
            kind = ALL_TO_ALL_V
        count = size = 0
        for tensor in tensors:
            elements = tensor.numel()
            count += elements
            size += elements * tensor.element_size()
        return (kind, count // ranks, size // ranks) if kind == ALL_TO_ALL else (kind, count, size)

    def details(self, args: Sequence[Any]) -> tuple[int, int, int, int]:
        """The op's reduction, root, peer and tag."""
        reduce = _NO_REDUCE
        if self._reduce is not None:
            try:
                reduce = _REDUCTIONS.get(args[self._reduce].op(), _OTHER_REDUCE)
            except AttributeError:
                reduce, self._reduce = _NO_REDUCE, None  # This release does not tell.
        return (reduce,
                NO_RANK if self._root is None else args[self._root] & NO_RANK,
                NO_RANK if self._peer is None else args[self._peer] & NO_RANK,
                NO_TAG if self._tag is None else args[self._tag] & 0x7FFFFFFF)
