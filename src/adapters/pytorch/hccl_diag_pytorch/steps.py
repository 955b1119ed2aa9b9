"""Tells training steps from optimiser steps."""

from __future__ import annotations

from typing import Callable


class StepCounter:
    """Calls `begin(n)` as training step n begins, so N steps lie between N + 1 calls.

    A training step may run several optimisers: one for each pipeline stage, or one inside another. It ends when the
    one that stepped first steps again. If another steps twice before that, it takes over.
    """

    def __init__(self, begin: Callable[[int], object]) -> None:
        self._begin = begin
        self._next = 0
        self._leader: int | None = None
        self._others: set[int] = set()

    @property
    def steps_begun(self) -> int:
        return self._next

    def start(self) -> None:
        """Begins step 0, unless that has happened."""
        if self._next == 0:
            self._advance()

    def optimizer_stepped(self, optimizer: int) -> None:
        if self._leader in (None, optimizer) or optimizer in self._others:
            self._leader = optimizer
            self._others.clear()
            self._next = max(self._next, 1)
            self._advance()
        else:
            self._others.add(optimizer)

    def _advance(self) -> None:
        self._begin(self._next)
        self._next += 1
