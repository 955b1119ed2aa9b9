"""The calls of <hccl_diag/api.h>, through ctypes."""

from __future__ import annotations

import ctypes
import os
import struct
from ctypes import byref, c_char_p, c_uint32, c_uint64, c_void_p
from typing import Any, Sequence

NO_RANK = 0xFFFFFFFF
NO_TAG = -1

BLOCKING, LAUNCH_ONLY = 1, 2
LAUNCHED, WAITING = 1, 2
COMPLETED, FAILED, SEEN_COMPLETE, RELEASED = 0, 1, 3, 4
SAMPLED, GARBAGE_COLLECTION, RAISED, RETURNED = 0, 1, 2, 3

_CAPTURE_ONLY = 1
_LONGEST_NAME = 127

# Packing a struct into bytes takes a fifth of the time that a ctypes.Structure does.
_COMM = struct.Struct("IIPIIIIPII")
_GROUP = struct.Struct("IIPPP")
_OP = struct.Struct("IIIIIIIiQQP")
_OP_END = struct.Struct("IIIiQ")
_SAMPLE = struct.Struct("IIIIQ")


def _encoded(text: str) -> bytes:
    return text.encode(errors="replace")


def _c_name(name: str) -> ctypes.Array[ctypes.c_char]:
    return ctypes.create_string_buffer(_encoded(name)[:_LONGEST_NAME])


class Library:
    """No call releases the GIL: taking it back could cost the job a whole switch interval."""

    def __init__(self) -> None:
        library = ctypes.PyDLL(os.path.join(os.path.dirname(__file__), "..", "..", "..", "libhccl_diag.so"))

        def bind(name: str, *arguments: Any) -> Any:
            function = library["hccl_diag_" + name]
            function.argtypes = arguments
            return function

        self._process = bind("process", c_void_p)
        self._describe_group = bind("describe_group", c_char_p)
        self._comm_create = bind("comm_create", c_char_p, c_void_p)
        self._op_begin = bind("op_begin", c_void_p, c_char_p, c_void_p)
        self._op_end = bind("op_end", c_void_p, c_uint64, c_char_p)
        self._stack = bind("stack", c_uint32, c_char_p, c_char_p, c_uint32, c_void_p)
        self._sample = bind("sample", c_void_p, c_char_p)
        self.destroy_comm = bind("comm_destroy", c_void_p)
        self.mark_op = bind("op_mark", c_void_p, c_uint64, c_uint32)
        self.step = bind("step", c_void_p, c_uint64)

    def open_process(self) -> int:
        handle = c_void_p()
        result = self._process(byref(handle))
        if not handle.value:
            raise OSError(f"hccl_diag_process failed with {result}")
        return handle.value

    def describe_group(self, name: str, label: str, members: Sequence[int]) -> None:
        parts: Sequence[Any] = (_c_name(name), _c_name(label), (c_uint32 * len(members))(*members))
        self._describe_group(_GROUP.pack(_GROUP.size, len(members), *map(ctypes.addressof, parts)))

    def create_comm(self, name: str, rank: int, members: Sequence[int]) -> int:
        """Returns 0 if the library refuses it."""
        text, ranks, handle = _c_name(name), (c_uint32 * len(members))(*members), c_void_p()
        self._comm_create(_COMM.pack(_COMM.size, _CAPTURE_ONLY, ctypes.addressof(text), rank, len(members), 0, NO_RANK,
                                     ctypes.addressof(ranks), 0, 0), byref(handle))
        return handle.value or 0

    def begin_op(self, comm: int, kind: int, flags: int, data_type: int, reduce: int, root: int, peer: int, tag: int,
                 count: int, size: int) -> int:
        token = c_uint64()
        self._op_begin(comm, _OP.pack(_OP.size, kind, flags, data_type, reduce, root, peer, tag, count, size, 0),
                       byref(token))
        return token.value

    def end_op(self, comm: int, token: int, outcome: int, peer: int = NO_RANK, tag: int = NO_TAG,
               size: int = 0) -> None:
        self._op_end(comm, token, _OP_END.pack(_OP_END.size, outcome, peer, tag, size))

    def add_frame(self, callers: int, function: str, file: str, line: int) -> int:
        """Returns `callers` once the library's table is full."""
        stack = c_uint32()
        self._stack(callers, _encoded(function), _encoded(file), line, byref(stack))
        return stack.value

    def report(self, process: int, kind: int, thread: int, stack: int, duration_ns: int) -> None:
        self._sample(process, _SAMPLE.pack(_SAMPLE.size, kind, thread, stack, duration_ns))
