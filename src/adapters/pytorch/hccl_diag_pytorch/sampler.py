"""Records where the training thread spends its time, and Python's garbage collections."""

from __future__ import annotations

import _thread
import gc
import itertools
import operator
import os
import random
import signal
import sys
import threading
import traceback
from time import monotonic_ns
from types import FrameType
from typing import Any, Iterable

from . import warn_once
from .library import GARBAGE_COLLECTION, RAISED, RETURNED, SAMPLED, Library

# With cold caches a sample takes up to 0.2 ms, which at this period is 0.4% of a core.
_PERIOD_S = 0.05
# The period grows to a hundredth of the time since the job last made progress, so that a long hang writes little.
_IDLE_SHARE = 0.01
# With the random part added, this keeps the library's promise of two samples a second.
_LONGEST_PERIOD_S = 0.3
# The young generation is collected thousands of times a second, each time for less than this.
_SHORTEST_COLLECTION_NS = 500_000
_DEEPEST_STACK = 64

_OWN_FOLDER = os.path.dirname(__file__) + os.sep

if sys.version_info[:2] == (3, 11):
    def _current_frames() -> dict[int, FrameType]:
        """Python 3.11 can deadlock if it collects garbage inside sys._current_frames.

        So the collector is switched off around that call. No bytecode runs in between, and so no other thread.
        """
        call = getattr(operator, "call")
        before, after = itertools.tee(map(call, [gc.isenabled]))
        calls = itertools.compress([gc.disable, sys._current_frames, gc.enable], itertools.chain(before, [1], after))
        return next(result for result in list(map(call, calls)) if result is not None)
else:
    _current_frames = sys._current_frames


def _only_passes_on(function: str) -> bool:
    return function.startswith(("_", "wrap", "decorate")) and not function.endswith("__") or function == "inner"


class StackTable:
    """Gives each distinct stack the library's id. Of PyTorch's own frames it keeps those that the job called."""

    def __init__(self, library: Library, torch_folder: str) -> None:
        self._library = library
        self._folded = (torch_folder + os.sep, "<frozen importlib")
        self._known: dict[tuple[int, str, str, int], int] = {}

    def id_of(self, frames: Iterable[tuple[FrameType, int | None]]) -> int:
        """`frames` are outermost first, each with its line, or with None for the line that it is at."""
        kept = []
        has_entry = False
        for frame, line in frames:
            code = frame.f_code
            file = code.co_filename
            is_folded = file.startswith(self._folded)
            if file.startswith(_OWN_FOLDER) or (is_folded and (has_entry or _only_passes_on(code.co_name))):
                continue
            has_entry = is_folded
            kept.append((code.co_name, file, line or frame.f_lineno or 0))

        stack = 0
        for function, file, line in kept[-_DEEPEST_STACK:]:
            key = stack, function, file, line
            deeper = self._known.get(key)
            if deeper is None:
                deeper = self._library.add_frame(*key)
                if deeper == stack:
                    break
                self._known[key] = deeper
            stack = deeper
        return stack


class Sampler:
    """Samples from a thread of its own, which holds the GIL while it reads frames, as any Python code does."""

    def __init__(self, library: Library, process: int, torch_folder: str) -> None:
        self.has_progressed = False  # The job's threads set it at each op and step.
        self._library = library
        self._process = process
        self._stacks = StackTable(library, torch_folder)
        self._collection_began = monotonic_ns()
        self._stop = _thread.allocate_lock()
        self._running = _thread.allocate_lock()
        self.follow_this_thread()

    def follow_this_thread(self) -> None:
        self._thread = threading.get_ident(), threading.get_native_id()

    def start(self) -> None:
        self._stop.acquire()
        # A thread of `threading` would be seen, and perhaps joined, by a job that lists its threads.
        _thread.start_new_thread(self._run, ())
        gc.callbacks.append(self._on_collection)

    def finish(self) -> None:
        """Ends the thread before the interpreter is taken apart, and records how the program ended."""
        self.abandon()
        self._stop.release()
        self._running.acquire(timeout=1)
        uncaught = getattr(sys, "last_traceback", None)
        stack = self._stacks.id_of(traceback.walk_tb(uncaught))
        self._library.report(self._process, RAISED if uncaught else RETURNED, self._thread[1], stack, 0)

    def abandon(self) -> None:
        """This is all that the child of a fork needs, since it has no copy of the thread."""
        if self._on_collection in gc.callbacks:
            gc.callbacks.remove(self._on_collection)

    def _run(self) -> None:
        with self._running:
            try:
                signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
                self._sample_until_stopped()
            except Exception as error:
                warn_once("Python stacks will not be recorded", repr(error))

    def _sample_until_stopped(self) -> None:
        # An uneven period cannot fall into step with the job's loop. The job's own random numbers stay untouched.
        dice = random.Random()
        sampled = progressed = monotonic_ns()
        while True:
            period = min(max(_PERIOD_S, (sampled - progressed) * 1e-9 * _IDLE_SHARE), _LONGEST_PERIOD_S)
            if self._stop.acquire(timeout=period * (0.5 + dice.random())):
                return
            before, sampled = sampled, monotonic_ns()
            self._sample(sampled - before)
            if self.has_progressed:
                self.has_progressed, progressed = False, sampled

    def _sample(self, duration_ns: int) -> None:
        ident, thread = self._thread
        frame = _current_frames().get(ident)
        if frame is None:
            main = threading.main_thread()
            self._thread = main.ident or 0, main.native_id or 0
        frames = []
        while frame is not None:
            frames.append((frame, None))
            frame = frame.f_back
        self._library.report(self._process, SAMPLED, thread, self._stacks.id_of(reversed(frames)), duration_ns)

    def _on_collection(self, phase: str, _: dict[str, Any]) -> None:
        """A collection on any thread holds the GIL, and so stops the training thread."""
        now = monotonic_ns()
        if phase == "start":
            self._collection_began = now
        elif now - self._collection_began >= _SHORTEST_COLLECTION_NS:
            self._library.report(self._process, GARBAGE_COLLECTION, self._thread[1], 0, now - self._collection_began)
