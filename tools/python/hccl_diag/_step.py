"""Marks steps from inside a job. Importing this module must cost the job next to nothing."""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_calls = 0
_mark_step: "Callable[[int], int] | None" = None


def step() -> None:
    """Marks the beginning of a step. Call it on every rank, at the top of the loop.

    From the first call on, PyTorch's optimisers mark no more steps, so none is counted twice. In a process that is not
    being recorded, it does nothing.
    """
    global _calls, _mark_step
    if not os.environ.get("HCCL_DIAG_OUTPUT"):
        return
    earlier_calls, _calls = _calls, _calls + 1
    begun_by_optimizers = getattr(sys.modules.get("hccl_diag_pytorch"), "job_stepped", int)()
    if begun_by_optimizers > 0 and earlier_calls == 0:
        return  # The step that an optimiser began last is the one that this call stands for.
    _mark_step = _mark_step or _find_in_loaded_library()
    if _mark_step is not None:
        _mark_step(max(begun_by_optimizers - 1, 0) + earlier_calls)


def _find_in_loaded_library() -> "Callable[[int], int] | None":
    """Never loads the library: only the copy that the job is using has its capture, wherever that was installed."""
    try:
        import ctypes

        # A call through PyDLL keeps the GIL. Taking it back could cost the job a whole switch interval.
        function = ctypes.PyDLL("libhccl_diag.so.0", mode=os.RTLD_NOLOAD).hccl_diag_process_step
    except (AttributeError, ImportError, OSError):
        return None
    function.argtypes = [ctypes.c_uint64]
    return function
