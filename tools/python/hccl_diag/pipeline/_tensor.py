"""Tensors, and transfers between them."""

from __future__ import annotations

from collections.abc import Sequence
from sys import _getframe

from . import _engine
from ._errors import ModelTypeError, checked_bool


class Tensor:
    """Data in one memory. What it lacks of dtype, size and format comes from the first instruction that writes it."""

    def __init__(
        self,
        mem_type: str,
        dtype: str | None = None,
        size: Sequence[int] | None = None,
        format: str | None = None,
        is_inited: bool = False,
    ) -> None:
        valid = checked_bool(is_inited, "is_inited")
        self._engine_tensor = _engine.new_tensor(mem_type, dtype, size, format, valid, _getframe(1))

    @property
    def mem_type(self) -> str:
        return _engine.describe_tensor(self)[0]

    @property
    def dtype(self) -> str | None:
        return _engine.describe_tensor(self)[1]

    @dtype.setter
    def dtype(self, dtype: str | None) -> None:
        _engine.set_layout(self, dtype, self.size, self.format)

    @property
    def size(self) -> list[int] | None:
        """A copy, so changing an item of it has no effect on the tensor."""
        return _engine.describe_tensor(self)[2]

    @size.setter
    def size(self, size: list[int] | None) -> None:
        _engine.set_layout(self, self.dtype, size, self.format)

    @property
    def format(self) -> str | None:
        return _engine.describe_tensor(self)[3]

    @format.setter
    def format(self, format: str | None) -> None:
        _engine.set_layout(self, self.dtype, self.size, format)

    def load(
        self,
        src: Tensor | None = None,
        repeat: int = 1,
        set_value: int = -1,
        expect_value: int = -1,
        *,
        tensor: Tensor | None = None,
    ) -> None:
        """Records a transfer into this tensor. `tensor` is msKPP's keyword for `src`."""
        if tensor is not None:
            if src is not None:
                raise ModelTypeError("load takes its source as src or as tensor, not as both")
            src = tensor
        _engine.load(self, src, repeat, set_value, expect_value, _getframe(1))

    def set_valid(self) -> None:
        """Makes the tensor valid from cycle 0, wherever the call stands in the program."""
        _engine.set_valid(self, True)

    def set_invalid(self) -> None:
        _engine.set_valid(self, False)

    def is_valid(self) -> bool:
        return _engine.is_valid(self)

    def __getitem__(self, key: slice | tuple[slice | int, ...]) -> Tensor:
        return tensor_of(_engine.slice_tensor(self, key))

    def __copy__(self, memo: object = None) -> Tensor:
        """Returns another buffer of the same description."""
        # Frame 1 is that of the module `copy`, so the program's line is in frame 2.
        frame = _getframe(1).f_back or _getframe(1)
        return tensor_of(_engine.new_tensor(*_engine.describe_tensor(self), self.is_valid(), frame))

    __deepcopy__ = __copy__

    def __repr__(self) -> str:
        return f"Tensor{_engine.describe_tensor(self)!r}"


def tensor_of(data: _engine.TensorData) -> Tensor:
    """Wraps a tensor that the engine has made."""
    tensor = Tensor.__new__(Tensor)
    tensor._engine_tensor = data
    return tensor
