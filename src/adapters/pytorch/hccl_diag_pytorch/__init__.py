"""Records an unmodified PyTorch job. This module only waits for `import torch`; adapter.py does the rest."""

from __future__ import annotations

import sys

TYPE_CHECKING = False  # Importing `typing` would slow the start of every Python of the job.
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any, Callable

_has_warned = False

job_marks_steps = False
"""The job has called `hccl_diag.step()`, so optimisers mark no more steps."""
on_job_step: Callable[[], int] | None = None
"""The adapter's part of `job_stepped`, once PyTorch is imported."""


def job_stepped() -> int:
    """`hccl_diag.step()` calls this. Returns how many steps the optimisers had begun before the job took over."""
    global job_marks_steps
    job_marks_steps = True
    return 0 if on_job_step is None else on_job_step()


def warn_once(loss: str, cause: object) -> None:
    """Says what will be missing from the capture. A process warns only once."""
    global _has_warned
    if _has_warned:
        return
    _has_warned = True
    try:
        sys.stderr.write(f"hccl-diag: {loss}: {cause}; the job goes on\n")
    except (AttributeError, OSError, ValueError):
        pass  # The job has closed its standard error.


def attach_after_import() -> None:
    sys.meta_path.insert(0, _TorchFinder())


class _TorchFinder:
    """Lets the other finders find `torch`, and attaches the adapter once that module has run."""

    def find_spec(self, name: str, path: Any = None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name != "torch" or self._is_searching:
            return None
        from importlib.util import find_spec

        self._is_searching = True
        try:
            spec = None if name in sys.modules else find_spec(name)
            if spec is not None and spec.origin is not None:
                self._follow(spec.loader)
            return spec
        finally:
            self._is_searching = False

    _is_searching = False

    def _follow(self, loader: Any) -> None:
        def exec_module(module: ModuleType) -> None:
            execute(module)
            if module.__name__ == "torch" and self in sys.meta_path:
                sys.meta_path.remove(self)
                _attach(module)

        try:
            execute = loader.exec_module
            loader.exec_module = exec_module
        except AttributeError as error:
            warn_once("PyTorch will not be recorded", error)


def _attach(torch: ModuleType) -> None:
    try:
        from .adapter import Adapter

        Adapter(torch).attach()
    except Exception as error:
        warn_once("PyTorch will not be recorded", repr(error))
