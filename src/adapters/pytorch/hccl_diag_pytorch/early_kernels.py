"""Intercepts c10d's operators in the first releases of PyTorch 2, whose kernels see neither the group nor the work.

A call from Python passes a method of its group, which tells both. A call from C++ is DDP's: it is on DDP's group, and
its reducer waits for it as the backward pass ends.
"""

from __future__ import annotations

import sys
import threading
import weakref
from typing import Any, Callable, Iterable, Iterator

from .c10d import C10dRecorder, Launch
from .library import RELEASED, SEEN_COMPLETE
from .open_ops import OpenOp
from .operators import Operator

_METHODS = ("allgather", "_allgather_base", "allgather_coalesced", "allgather_into_tensor_coalesced", "allreduce",
            "allreduce_coalesced", "alltoall", "alltoall_base", "barrier", "broadcast", "gather", "monitored_barrier",
            "recv", "recv_anysource", "reduce", "reduce_scatter", "_reduce_scatter_base",
            "reduce_scatter_tensor_coalesced", "scatter", "send")


def _tensors_among(arguments: Iterable[Any]) -> Iterator[Any]:
    for argument in arguments:
        if isinstance(argument, list):
            yield from _tensors_among(argument)
        elif isinstance(argument, sys.modules["torch"].Tensor):
            yield argument


class _MethodCall(threading.local):
    group: Any = None
    launch: Launch | None = None


class EarlyKernels:
    def __init__(self, recorder: C10dRecorder) -> None:
        self._recorder = recorder
        self._torch = recorder.torch
        self._call = _MethodCall()
        self._ddp_groups: weakref.WeakSet[Any] = weakref.WeakSet()

    def attach(self) -> None:
        recorder, ddp = self._recorder, self._torch.nn.parallel.DistributedDataParallel
        for operator, overload in recorder.operators():
            recorder.register("c10d", operator.name, self._kernel_of(operator, overload))
        for name in _METHODS:
            if hasattr(recorder.c10d.ProcessGroup, name):
                recorder.replace(recorder.c10d.ProcessGroup, name, self._method_of(name))
        make_ddp = ddp.__init__

        def new_ddp(module: Any, *args: Any, **kwargs: Any) -> None:
            make_ddp(module, *args, **kwargs)
            self._ddp_groups.add(module.process_group)

        recorder.replace(ddp, "__init__", new_ddp)
        recorder.follow_waits()

    def _method_of(self, name: str) -> Callable[..., Any]:
        recorder, call = self._recorder, self._call
        original = getattr(recorder.c10d.ProcessGroup, name)

        def method(self: Any, *args: Any, **kwargs: Any) -> Any:
            call.group, call.launch = self, None
            try:
                work = original(self, *args, **kwargs)
                if call.launch is not None:
                    recorder.follow(call.launch, work, lambda unboxed: unboxed)
                return work
            finally:
                call.group = call.launch = None

        # pybind11 knows by the name and the first argument that the method is no override of a subclass.
        method.__code__ = method.__code__.replace(co_name=name)
        return method

    def _kernel_of(self, operator: Operator, overload: Any) -> Callable[..., Any]:
        dispatcher = self._torch._C
        below = dispatcher._dispatch_keyset_full_after(dispatcher.DispatchKey.BackendSelect)
        on_host = self._torch.empty(0, device="cpu")

        def key_of(tensor: Any) -> Any:
            return (dispatcher._dispatch_keys(tensor) & below).highestPriorityTypeId()

        # A release that lacks any of this must fail now, and not in the job's first op.
        key_of(on_host)
        call_at_key = overload._op_dk

        def kernel(*args: Any) -> Any:
            key = key_of(next(_tensors_among(args), on_host))
            result, launch = self._recorder.run(operator, args, self._group_of, call_at_key, key)
            if self._call.group is not None:
                self._call.launch = launch
            elif launch is not None:
                self._end_with_backward(launch.op)
            return result

        return kernel

    def _group_of(self, boxed: Any) -> Any:
        if self._call.group is not None:
            return self._call.group
        if hasattr(self._recorder.c10d.ProcessGroup, "unbox"):
            return self._recorder.c10d.ProcessGroup.unbox(boxed)
        if len(self._ddp_groups) > 1:
            raise LookupError("this PyTorch does not tell on which of DDP's groups an op runs")
        return next(iter(self._ddp_groups), None)

    def _end_with_backward(self, op: OpenOp) -> None:
        """The reducer waits in a callback that it queues later than this one, and before the one that this queues."""
        engine, open_ops = self._torch.autograd.Variable._execution_engine, self._recorder.open

        def before_reducer() -> None:
            open_ops.mark_waiting(op)
            engine.queue_callback(lambda: open_ops.end(op, SEEN_COMPLETE))

        try:
            engine.queue_callback(before_reducer)
        except RuntimeError:
            open_ops.end(op, RELEASED)  # This is no backward pass.
