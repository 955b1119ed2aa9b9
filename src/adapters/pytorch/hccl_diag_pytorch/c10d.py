"""Turns calls of c10d's operators into ops. kernels.py and early_kernels.py intercept those calls."""

from __future__ import annotations

import ctypes
import functools
import sys
import weakref
from typing import Any, Callable, NamedTuple, Sequence

from . import warn_once
from .library import BLOCKING, COMPLETED, FAILED, LAUNCH_ONLY, LAUNCHED, RELEASED, Library
from .open_ops import OpenOp, OpenOps
from .operators import DATA_TYPES, KINDS, OTHER_TYPE, Operator, tensors_in

_TIMEOUT_AT_EXIT_S = 10
_TIMEOUT_AFTER_EXCEPTION_S = 0.2


class Comm(NamedTuple):
    handle: int  # 0 for a group that is not recorded.
    ranks: int
    without_future: set[str]  # The operators for which its backend has no future.


class Launch(NamedTuple):
    """An op that has begun, and whose end can be followed."""

    op: OpenOp
    comm: Comm
    operator: Operator
    storage: int


def label_of(description: object) -> str:
    """A group's `group_desc`, unless that is a placeholder."""
    return "" if description in (None, "undefined", "default_pg") else str(description)


def storage_of(argument: Any) -> int:
    try:
        return int(tensors_in(argument)[0].untyped_storage()._cdata)
    except (AttributeError, IndexError, RuntimeError):
        return -1  # No functional collective has such an argument.


class C10dRecorder:
    """A fault of its own ends the recording with a warning, and never reaches the job."""

    def __init__(self, torch: Any, library: Library, note_progress: Callable[[], None]) -> None:
        self.torch = torch
        self.c10d = torch._C._distributed_c10d
        self.open = OpenOps(library, getattr(self.c10d, "_get_work_registry_size", int))
        self._library = library
        self._note_progress = note_progress
        self._comms: weakref.WeakKeyDictionary[Any, Comm] = weakref.WeakKeyDictionary()
        self._data_types = {getattr(torch, name): code for name, code in DATA_TYPES.items() if hasattr(torch, name)}
        self._registrations: list[Any] = []
        self._replaced: list[tuple[Any, str, Any]] = []
        self._is_recording = True

    def operators(self) -> list[tuple[Operator, Any]]:
        """Those that this release has, each with its overload."""
        names = set(self.torch._C._dispatch_get_all_op_names())
        overloads = {name: getattr(self.torch.ops.c10d, name).default for name in KINDS if "c10d::" + name in names}
        return [(Operator(name, [argument.name for argument in overload._schema.arguments]), overload)
                for name, overload in overloads.items()]

    def register(self, namespace: str, name: str, kernel: Callable[..., Any], **options: bool) -> None:
        """BackendSelect lies above every backend and below every caller, DDP's reducer in C++ included."""
        self._registrations.append(self.torch.library.Library(namespace, "IMPL"))
        self._registrations[-1].impl(name, kernel, "BackendSelect", **options)

    def replace(self, owner: type, name: str, method: Callable[..., Any]) -> None:
        original = vars(owner)[name]
        self._replaced.append((owner, name, original))
        setattr(owner, name, functools.wraps(original)(method))

    def follow_waits(self) -> None:
        own_wait, open_ops = self.c10d.Work.wait, self.open

        # pybind11 knows by this name and first argument that the method is no override of a subclass.
        def wait(self: Any, *args: Any, **kwargs: Any) -> Any:
            ops = open_ops.take_op_of(self)
            return open_ops.wait(ops, own_wait, self, *args, **kwargs) if ops else own_wait(self, *args, **kwargs)

        self.replace(self.c10d.Work, "wait", wait)

    def detach(self) -> None:
        """Afterwards no op runs any Python."""
        self._is_recording = False
        self._registrations.clear()
        while self._replaced:
            setattr(*self._replaced.pop())

    def finish(self) -> None:
        """Python ends a thread that calls back once it is finalised, and a group's destructor would wait for that
        thread for ever. So ops that the job left running get time to end, and failing that no group is destroyed."""
        self._is_recording = False
        has_raised = getattr(sys, "last_traceback", None) is not None
        if not self.open.await_callbacks(_TIMEOUT_AFTER_EXCEPTION_S if has_raised else _TIMEOUT_AT_EXIT_S):
            for group in list(self._comms):
                ctypes.pythonapi.Py_IncRef(ctypes.py_object(group))

    def _give_up(self, cause: object) -> None:
        self._is_recording = False
        warn_once("no further op of PyTorch will be recorded", cause)

    def run(self, operator: Operator, args: Sequence[Any], unbox_group: Callable[[Any], Any],
            backend: Callable[..., Any], key: Any) -> tuple[Any, Launch | None]:
        """Returns `backend(key, *args)`, and what to pass to `follow` if the op is still open."""
        op = None
        try:
            group = unbox_group(args[operator.group]) if self._is_recording else None
            if group is not None:
                comm = self._comms.get(group) or self._add_group(group)
                op, flags = self._begin(operator, comm, args)
        except Exception as error:
            self._give_up(repr(error))
        if op is None:
            return backend(key, *args), None
        try:
            result = backend(key, *args)
        except BaseException:
            self.open.end(op, FAILED)
            raise
        if flags == LAUNCH_ONLY:
            self._library.mark_op(op.comm, op.token, LAUNCHED)
            return result, None
        return result, Launch(op, comm, operator, storage_of(args[0]))

    def follow(self, launch: Launch, result: Any, unbox_work: Callable[[Any], Any]) -> None:
        op, comm, operator, storage = launch
        try:
            boxed = result[-1] if isinstance(result, tuple) else result
            work = None if boxed is None else unbox_work(boxed)
            if work is None:
                op.unknown_sender = None
                self.open.end(op, COMPLETED)
                return
            future = None
            if operator.name not in comm.without_future:
                try:
                    future = work.get_future()
                except RuntimeError:
                    comm.without_future.add(operator.name)
            self.open.follow(op, work, future, storage)
        except Exception as error:
            self.open.end(op, RELEASED)
            self._give_up(repr(error))

    def _begin(self, operator: Operator, comm: Comm, args: Sequence[Any]) -> tuple[OpenOp | None, int]:
        blocks = tensors_in(args[operator.block])
        if not comm.handle or not blocks or blocks[0].is_meta:
            return None, 0
        self._note_progress()
        self.open.sweep()
        # On an accelerator, neither a future nor a wait says when the card ran the op.
        flags = BLOCKING if operator.is_blocking else 0 if blocks[0].is_cpu else LAUNCH_ONLY
        kind, count, size = operator.kind_and_count(args, comm.ranks)
        details = operator.details(args)
        data_type = self._data_types.get(blocks[0].dtype, OTHER_TYPE) if size else OTHER_TYPE
        op = OpenOp(comm.handle, self._library.begin_op(comm.handle, kind, flags, data_type, *details, count, size))
        if operator.name == "recv_any_source_":
            op.unknown_sender = details[3], size
        return op, flags

    def _add_group(self, group: Any) -> Comm:
        distributed = self.torch.distributed
        # Nothing says which ranks a group has that the job made by hand.
        number = distributed.distributed_c10d._world.pg_names.get(group)
        handle, members = 0, []
        if number is not None and distributed.get_backend(group) != "fake":
            members = distributed.get_process_group_ranks(group)
            label = label_of(getattr(group, "group_desc", None))
            name = f"group_name_{number}" + (f" ({label})" if label else "")
            handle = self._library.create_comm(name, group.rank(), members)
            weakref.finalize(group, self._library.destroy_comm, handle).atexit = False
        comm = self._comms[group] = Comm(handle, len(members), set())
        return comm
