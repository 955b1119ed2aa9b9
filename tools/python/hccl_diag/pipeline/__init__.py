"""Predicts how the pipes of an Ascend AI core overlap, from a kernel described with msKPP's interface."""

from . import _instructions
from ._chip import Chip, Core
from ._errors import ModelError
from ._instructions import *  # noqa: F401, F403
from ._tensor import Tensor

__all__ = ["Chip", "Core", "ModelError", "Tensor"]
__all__ += _instructions.__all__
