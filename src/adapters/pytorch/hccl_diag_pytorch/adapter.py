"""Hooks into PyTorch. A process becomes a rank when it makes a process group, so launchers and workers never do."""

from __future__ import annotations

import atexit
import functools
import inspect
import os
import sys
from types import CodeType
from typing import Any, Mapping

import hccl_diag_pytorch

from . import kernels, warn_once
from .c10d import C10dRecorder, label_of
from .early_kernels import EarlyKernels
from .library import Library
from .sampler import Sampler
from .steps import StepCounter


class Rank:
    """All that is recorded of one process."""

    def __init__(self, torch: Any) -> None:
        self._torch = torch
        self._library = Library()
        process = self._library.open_process()
        self._steps = StepCounter(functools.partial(self._library.step, process))
        self._sampler = Sampler(self._library, process, os.path.dirname(torch.__file__))
        self._ops: C10dRecorder | None = None
        self._has_chosen_ops = False
        _hide_from_dynamo(torch)
        self._sampler.start()

    def add_group(self, arguments: Mapping[str, Any]) -> None:
        """`arguments` are those of the group that PyTorch is about to make."""
        backend = str(arguments["backend"]).lower()
        if "hccl" in backend or (backend == "undefined" and "torch_npu" in sys.modules):
            # The HCCL wrapper records these ops. A kernel cannot tell groups apart without running Python for each.
            self._stop_ops()
            self._library.describe_group(f"group_name_{arguments['group_name']}", label_of(arguments.get("group_desc")),
                                         arguments["global_ranks_in_group"] or range(arguments["group_size"]))
        elif not self._has_chosen_ops:
            self._has_chosen_ops = True
            self._ops = C10dRecorder(self._torch, self._library, self._note_progress)
            try:
                if kernels.are_possible(self._torch):
                    kernels.attach(self._ops)
                else:
                    EarlyKernels(self._ops).attach()
            except Exception as error:
                self._stop_ops()
                warn_once(f"the ops of PyTorch {self._torch.__version__} will not be recorded", repr(error))

    def begin_training(self) -> None:
        if not hccl_diag_pytorch.job_marks_steps:
            self._steps.start()

    def optimizer_stepped(self, optimizer: object) -> None:
        self._note_step()
        if not hccl_diag_pytorch.job_marks_steps:
            self._steps.optimizer_stepped(id(optimizer))

    def job_stepped(self) -> int:
        self._note_step()
        return self._steps.steps_begun

    def finish(self) -> None:
        self._sampler.finish()
        if self._ops is not None:
            self._ops.finish()

    def abandon(self) -> None:
        self._sampler.abandon()
        self._stop_ops()

    def _note_step(self) -> None:
        self._sampler.follow_this_thread()
        self._note_progress()
        if self._ops is not None:
            self._ops.open.end_finished()

    def _note_progress(self) -> None:
        self._sampler.has_progressed = True

    def _stop_ops(self) -> None:
        if self._ops is not None:
            self._ops.detach()
        self._ops, self._has_chosen_ops = None, True


class Adapter:
    def __init__(self, torch: Any) -> None:
        self._torch = torch
        self._rank: Rank | None = None
        self._has_optimizer = False
        self._has_hooked_steps = False
        self._has_failed = False
        self._is_compiling: Any = (getattr(getattr(torch, "compiler", None), "is_compiling", None)
                                   or getattr(torch._utils, "is_compiling", bool))

    def attach(self) -> None:
        if not self._torch.distributed.is_available():
            return
        c10d, optimizer = self._torch.distributed.distributed_c10d, self._torch.optim.Optimizer
        make_group, make_optimizer = c10d._new_process_group_helper, optimizer.__init__

        @functools.wraps(make_group)
        def new_process_group(*args: Any, **kwargs: Any) -> Any:
            try:
                self._add_group(inspect.signature(make_group).bind(*args, **kwargs).arguments)
            except Exception as error:
                self._has_failed = self._rank is None
                warn_once("PyTorch will not be recorded", repr(error))
            return make_group(*args, **kwargs)

        @functools.wraps(make_optimizer)
        def new_optimizer(*args: Any, **kwargs: Any) -> None:
            make_optimizer(*args, **kwargs)
            if not self._is_compiling():
                self._has_optimizer = True
                if self._rank is not None:
                    self._rank.begin_training()

        c10d._new_process_group_helper = new_process_group
        optimizer.__init__ = new_optimizer
        hccl_diag_pytorch.on_job_step = self._on_job_step
        os.register_at_fork(after_in_child=self._after_fork)
        atexit.register(self._at_exit)

    def _add_group(self, arguments: Mapping[str, Any]) -> None:
        if self._has_failed or str(arguments["backend"]) == "fake":
            return
        if self._rank is None:
            self._rank = Rank(self._torch)
            if self._has_optimizer:
                self._rank.begin_training()
        self._rank.add_group(arguments)
        if not self._has_hooked_steps:
            self._has_hooked_steps = True
            sys.modules["torch.optim.optimizer"].register_optimizer_step_post_hook(self._after_step)

    def _after_step(self, optimizer: object, *_: object) -> None:
        # torch.compile traces hooks, and cannot put a call of ours into its graph.
        if not self._is_compiling() and self._rank is not None:
            self._rank.optimizer_stepped(optimizer)

    def _on_job_step(self) -> int:
        return 0 if self._rank is None else self._rank.job_stepped()

    def _after_fork(self) -> None:
        rank, self._rank = self._rank, None
        if rank is not None:
            rank.abandon()

    def _at_exit(self) -> None:
        rank, self._rank = self._rank, None
        if rank is not None:
            rank.finish()


def _hide_from_dynamo(torch: Any) -> None:
    """Inside torch.compile, PyTorch would try to compile any Python function that it calls, kernels included."""
    frames = getattr(getattr(torch._C, "_dynamo", None), "eval_frame", None)

    def hide(code: CodeType) -> None:
        if hasattr(frames, "set_code_exec_strategy"):
            skip = getattr(frames, "_FrameAction").SKIP
            getattr(frames, "set_code_exec_strategy")(code, getattr(frames, "_FrameExecStrategy")(skip, skip))
        elif hasattr(frames, "skip_code"):
            getattr(frames, "skip_code")(code)
        for constant in code.co_consts:
            if isinstance(constant, CodeType):
                hide(constant)

    for name, module in list(sys.modules.items()):
        if name.startswith(f"{__package__}."):
            for value in vars(module).values():
                if getattr(value, "__module__", None) == name:
                    for member in vars(value).values() if isinstance(value, type) else [value]:
                        if inspect.isfunction(member):
                            hide(member.__code__)
