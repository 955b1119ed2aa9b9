"""Predicts how the pipes of an Ascend AI core overlap, from a kernel described with msKPP's interface."""

from . import _engine
from ._chip import Chip, Core
from ._engine import *  # noqa: F401, F403

__all__ = ["Chip", "Core"]
__all__ += _engine.__all__
