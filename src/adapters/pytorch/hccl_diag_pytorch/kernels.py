"""Intercepts c10d's operators where a Python kernel can redispatch, and unbox the group and the work."""

from __future__ import annotations

import inspect
from typing import Any, Callable

from .c10d import C10dRecorder, storage_of
from .operators import Operator


def are_possible(torch: Any) -> bool:
    return (hasattr(torch._C._distributed_c10d.Work, "unbox") and hasattr(torch._ops.OpOverload, "redispatch")
            and "with_keyset" in inspect.signature(torch.library.Library.impl).parameters)


def attach(recorder: C10dRecorder) -> None:
    torch = recorder.torch
    below = torch._C._dispatch_keyset_full_after(torch._C.DispatchKey.BackendSelect)
    unbox_group, unbox_work = recorder.c10d.ProcessGroup.unbox, recorder.c10d.Work.unbox

    def kernel_of(operator: Operator, redispatch: Callable[..., Any]) -> Callable[..., Any]:
        def kernel(keys: Any, *args: Any) -> Any:
            result, launch = recorder.run(operator, args, unbox_group, redispatch, keys & below)
            if launch is not None:
                recorder.follow(launch, result, unbox_work)
            return result

        return kernel

    def wait_tensor(keys: Any, tensor: Any) -> Any:
        storage = storage_of(tensor)
        ops = recorder.open.writing_to(storage) if storage >= 0 else ()
        return recorder.open.wait(ops, torch.ops._c10d_functional.wait_tensor.default.redispatch, keys & below, tensor)

    for operator, overload in recorder.operators():
        recorder.register("c10d", operator.name, kernel_of(operator, overload.redispatch), with_keyset=True)
    if "_c10d_functional::wait_tensor" in torch._C._dispatch_get_all_op_names():
        recorder.register("_c10d_functional", "wait_tensor", wait_tensor, with_keyset=True)
    recorder.follow_waits()
