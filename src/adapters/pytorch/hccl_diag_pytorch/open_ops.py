"""Follows ops on the host from their launch to their end."""

from __future__ import annotations

import sys
from resource import RUSAGE_THREAD, getrusage
from threading import get_ident
from time import monotonic, sleep
from typing import Any, Callable, Sequence

from .library import COMPLETED, FAILED, RELEASED, SEEN_COMPLETE, WAITING, Library

_SWEEP_PERIOD_S = 0.05


class OpenOp:
    __slots__ = ("comm", "token", "thread", "work", "storage", "future", "unknown_sender")

    def __init__(self, comm: int, token: int) -> None:
        self.comm = comm
        self.token = token  # 0 once it has ended, which makes the library ignore any further call.
        self.thread = get_ident()
        self.work: Any = None
        self.storage = 0
        self.future: Any = None
        self.unknown_sender: tuple[int, int] | None = None  # The tag and bytes of a receive from anyone.


class OpenOps:
    """An op ends when its future does. Gloo has none for some, and their end shows only in a wait.

    Any thread may call. Each change is one operation on a dict or set, which the GIL keeps whole.
    """

    def __init__(self, library: Library, works_held_by_torch: Callable[[], int]) -> None:
        self._library = library
        self._works_held_by_torch = works_held_by_torch
        self._ops: dict[OpenOp, None] = {}
        self._by_work: dict[int, OpenOp] = {}
        self._awaited_callbacks: set[OpenOp] = set()
        self._next_sweep = 0.0

    def follow(self, op: OpenOp, work: Any, future: Any, storage: int) -> None:
        """Holding `work` makes PyTorch hand the job this very object. `storage` is where the op's result goes."""
        op.work, op.storage, op.future = work, storage, future
        self._ops[op] = None
        self._by_work[id(work)] = op
        if future is not None:
            self._awaited_callbacks.add(op)
            future.add_done_callback(lambda done: self._call_back(op, done))

    def take_op_of(self, work: Any) -> Sequence[OpenOp]:
        op = self._by_work.pop(id(work), None)
        return () if op is None else (op,)

    def writing_to(self, storage: int) -> Sequence[OpenOp]:
        return [op for op in list(self._ops) if op.storage == storage]

    def mark_waiting(self, op: OpenOp) -> None:
        self._library.mark_op(op.comm, op.token, WAITING)

    def wait(self, ops: Sequence[OpenOp], wait: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        """Runs the job's own `wait`, which returns when `ops` have ended."""
        for op in ops:
            self.mark_waiting(op)
        sleeps = getrusage(RUSAGE_THREAD).ru_nvcsw
        outcome = FAILED
        try:
            result = wait(*args, **kwargs)
            # A thread that never slept found the op complete, and does not know since when.
            outcome = SEEN_COMPLETE if getrusage(RUSAGE_THREAD).ru_nvcsw == sleeps else COMPLETED
            return result
        finally:
            for op in ops:
                self.end(op, outcome)

    def end(self, op: OpenOp, outcome: int) -> None:
        token, op.token = op.token, 0
        if not token:
            return
        if op.unknown_sender is not None and outcome in (COMPLETED, SEEN_COMPLETE):
            self._library.end_op(op.comm, token, outcome, op.work._source_rank(), *op.unknown_sender)
        else:
            self._library.end_op(op.comm, token, outcome)
        self._by_work.pop(id(op.work), None)
        self._ops.pop(op, None)
        op.work = op.future = None

    def end_finished(self) -> None:
        """Ends the ops whose callbacks still wait for the GIL, which the job's next call may hold for long."""
        for op in list(self._ops):
            if (future := op.future) is not None and future.done():
                self._on_done(op, future)

    def sweep(self) -> None:
        """Lets go of this thread's ops for which nobody can wait any more, and so of their tensors."""
        if not self._ops or (now := monotonic()) < self._next_sweep:
            return
        self._next_sweep = now + _SWEEP_PERIOD_S
        thread = get_ident()
        unheld = OpenOp(0, 0)
        unheld.work = object()
        for op in list(self._ops):
            if op.future is not None or op.thread != thread:
                continue
            if op.work is not None and sys.getrefcount(op.work) <= sys.getrefcount(unheld.work):
                self._by_work.pop(id(op.work), None)
                op.work = op.unknown_sender = None
            # PyTorch itself holds the work of a functional collective, until the job waits for its tensor.
            if op.work is None and self._works_held_by_torch() == 0:
                self.end(op, RELEASED)

    def await_callbacks(self, seconds: float) -> bool:
        """Returns whether all futures have called back."""
        deadline = monotonic() + seconds
        while self._awaited_callbacks:
            if monotonic() >= deadline:
                return False
            sleep(0.005)
        return True

    def _call_back(self, op: OpenOp, future: Any) -> None:
        """Runs on a thread of the backend."""
        self._on_done(op, future)
        self._awaited_callbacks.discard(op)

    def _on_done(self, op: OpenOp, future: Any) -> None:
        try:
            future.value()
        except Exception:
            self.end(op, FAILED)
        else:
            self.end(op, COMPLETED)
