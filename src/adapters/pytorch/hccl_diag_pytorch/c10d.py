"""Records the ops of PyTorch's process groups.

A kernel on the dispatch key BackendSelect lies above every backend and below every caller, DDP's reducer in C++
included. Operators other than c10d's never meet it.
"""

from __future__ import annotations

import functools
import weakref
from typing import Any, Callable, NamedTuple, Sequence

from . import warn_once
from .library import BLOCKING, COMPLETED, FAILED, LAUNCH_ONLY, LAUNCHED, RELEASED, Library
from .open_ops import OpenOp, OpenOps
from .operators import DATA_TYPES, KINDS, OTHER_TYPE, Operator, tensors_in


class Comm(NamedTuple):
    handle: int  # 0 for a group that is not recorded.
    ranks: int
    without_future: set[str]  # The operators for which its backend has no future.


def label_of(description: object) -> str:
    """A group's `group_desc`, unless that is a placeholder."""
    return "" if description in (None, "undefined", "default_pg") else str(description)


def _storage_of(argument: Any) -> int:
    try:
        return int(tensors_in(argument)[0].untyped_storage()._cdata)
    except (AttributeError, IndexError, RuntimeError):
        return -1  # No functional collective has such an argument.


class C10dRecorder:
    def __init__(self, torch: Any, library: Library, note_progress: Callable[[], None]) -> None:
        self._torch = torch
        self._c10d = torch._C._distributed_c10d
        self._library = library
        self._note_progress = note_progress
        self._open = OpenOps(library, getattr(self._c10d, "_get_work_registry_size", int))
        self._comms: weakref.WeakKeyDictionary[Any, Comm] = weakref.WeakKeyDictionary()
        self._data_types = {getattr(torch, name): code for name, code in DATA_TYPES.items() if hasattr(torch, name)}
        self._registrations: list[Any] = []
        self._own_wait = self._c10d.Work.wait
        self._is_recording = True

    def attach(self) -> None:
        self._unbox_group, self._unbox_work = self._c10d.ProcessGroup.unbox, self._c10d.Work.unbox
        names = set(self._torch._C._dispatch_get_all_op_names())
        for name in KINDS:
            if "c10d::" + name in names:
                self._intercept("c10d", name, self._op_kernel)
        if "_c10d_functional::wait_tensor" in names:
            self._intercept("_c10d_functional", "wait_tensor", self._wait_tensor_kernel)

        own_wait, open_ops = self._own_wait, self._open

        # pybind11 knows by this name and first argument that the method is no override of a subclass.
        @functools.wraps(own_wait)
        def wait(self: Any, *args: Any, **kwargs: Any) -> Any:
            ops = open_ops.of_work(self)
            return open_ops.wait(ops, own_wait, self, *args, **kwargs) if ops else own_wait(self, *args, **kwargs)

        self._c10d.Work.wait = wait

    def detach(self) -> None:
        """Afterwards no op runs any Python."""
        self._is_recording = False
        self._c10d.Work.wait = self._own_wait
        self._registrations.clear()

    def finish(self) -> None:
        self._open.finish()
        self.detach()

    def _intercept(self, namespace: str, name: str, make_kernel: Callable[[str, Any, Any], Any]) -> None:
        dispatcher = self._torch._C
        below = dispatcher._dispatch_keyset_full_after(dispatcher.DispatchKey.BackendSelect)
        overload = getattr(getattr(self._torch.ops, namespace), name).default
        registration = self._torch.library.Library(namespace, "IMPL")
        registration.impl(name, make_kernel(name, overload, below), "BackendSelect", with_keyset=True)
        self._registrations.append(registration)

    def _op_kernel(self, name: str, overload: Any, below: Any) -> Callable[..., Any]:
        operator = Operator(name, [argument.name for argument in overload._schema.arguments])
        redispatch = overload.redispatch

        def kernel(keys: Any, *args: Any) -> Any:
            begun = None
            try:
                begun = self._begin(operator, args) if self._is_recording else None
            except Exception as error:
                self._give_up(error)
            if begun is None:
                return redispatch(keys & below, *args)
            try:
                result = redispatch(keys & below, *args)
            except BaseException:
                self._open.end(begun[0], FAILED)
                raise
            try:
                self._launched(operator, args, result, *begun)
            except Exception as error:
                self._open.end(begun[0], RELEASED)
                self._give_up(error)
            return result

        return kernel

    def _wait_tensor_kernel(self, _: str, overload: Any, below: Any) -> Callable[..., Any]:
        def kernel(keys: Any, tensor: Any) -> Any:
            storage = _storage_of(tensor)
            ops = self._open.writing_to(storage) if storage >= 0 else ()
            return self._open.wait(ops, overload.redispatch, keys & below, tensor)

        return kernel

    def _give_up(self, error: Exception) -> None:
        self._is_recording = False
        warn_once("no further op of PyTorch will be recorded", repr(error))

    def _begin(self, operator: Operator, args: Sequence[Any]) -> tuple[OpenOp, Comm, bool] | None:
        group = self._unbox_group(args[operator.group])
        comm = self._comms.get(group) or self._add_group(group)
        blocks = tensors_in(args[operator.block])
        if not comm.handle or not blocks or blocks[0].is_meta:
            return None
        self._note_progress()
        self._open.sweep()
        # On an accelerator, neither a future nor a wait says when the card ran the op.
        is_on_host = blocks[0].is_cpu or operator.is_blocking
        flags = BLOCKING if operator.is_blocking else 0 if is_on_host else LAUNCH_ONLY
        kind, count, size = operator.kind_and_count(args, comm.ranks)
        details = operator.details(args)
        data_type = self._data_types.get(blocks[0].dtype, OTHER_TYPE) if size else OTHER_TYPE
        op = OpenOp(comm.handle, self._library.begin_op(comm.handle, kind, flags, data_type, *details, count, size))
        if operator.name == "recv_any_source_":
            op.unknown_sender = details[3], size
        return op, comm, is_on_host

    def _launched(self, operator: Operator, args: Sequence[Any], result: Any, op: OpenOp, comm: Comm,
                  is_on_host: bool) -> None:
        if not is_on_host:
            self._library.mark_op(op.comm, op.token, LAUNCHED)
            return
        boxed = result[-1] if isinstance(result, tuple) else result
        work = None if boxed is None else self._unbox_work(boxed)
        if work is None:
            op.unknown_sender = None
            self._open.end(op, COMPLETED)
            return
        future = None
        if operator.name not in comm.without_future:
            try:
                future = work.get_future()
            except RuntimeError:
                comm.without_future.add(operator.name)
        self._open.follow(op, work, future, _storage_of(args[0]))

    def _add_group(self, group: Any) -> Comm:
        distributed = self._torch.distributed
        try:
            members = distributed.get_process_group_ranks(group)
            is_real = distributed.get_backend(group) != "fake"
        except (KeyError, RuntimeError, ValueError):
            # The job made it by hand, so nothing says which ranks it has.
            members, is_real = [], False
        handle = 0
        if is_real:
            label = label_of(getattr(group, "group_desc", None))
            name = f"group_name_{group.group_name}" + (f" ({label})" if label else "")
            handle = self._library.create_comm(name, group.rank(), members)
            weakref.finalize(group, self._library.destroy_comm, handle).atexit = False
        comm = self._comms[group] = Comm(handle, len(members), set())
        return comm
