"""Flags and computations, with msKPP's names and keywords."""

from __future__ import annotations

from collections.abc import Sequence
from sys import _getframe

from . import _engine
from ._errors import checked_bool
from ._tensor import Tensor, tensor_of

__all__ = [
    "Instruction", "set_flag", "wait_flag", "mmad", "vabs", "vcmp", "vcopy", "vexp", "vgather", "vgatherb", "vln",
    "vnot", "vrec", "vrelu", "vrsqrt", "vshl", "vshr", "vsqrt", "vtranspose", "vconv", "vconv_deq", "vconv_vdeq",
    "vcadd", "vcgadd", "vcgmax", "vcgmin", "vcmax", "vcmin", "vcpadd", "vbrcb", "vector_dup", "vadd", "vaddrelu",
    "vand", "vcmpv", "vdiv", "vmadd", "vmaddrelu", "vmax", "vmin", "vmul", "vor", "vsel", "vsub", "vsubrelu",
    "vmrgsort", "vaddreluconv", "vsubreluconv", "vbitsort", "vmulconv", "vmla", "vadds", "vcmpvs", "vlrelu", "vmaxs",
    "vmins", "vmuls", "vaxpy", "vreduce", "vreducev2",
]


def set_flag(pipe_src: str, pipe_dst: str, event_id: int) -> None:
    """Queues the setting of a flag on `pipe_src`."""
    _engine.set_flag(pipe_src, pipe_dst, event_id, _getframe(1))


def wait_flag(pipe_src: str, pipe_dst: str, event_id: int) -> None:
    """Makes `pipe_dst` wait for the `set_flag` that has the same arguments."""
    _engine.wait_flag(pipe_src, pipe_dst, event_id, _getframe(1))


class Instruction:
    """A computation that has been constructed. Calling it records it, and returns a tuple of its output."""

    def __call__(self) -> tuple[Tensor]:
        raise NotImplementedError


class _MmadInstruction(Instruction):
    def __init__(self, pending: _engine.PendingMmad) -> None:
        self._pending = pending

    def __call__(self) -> tuple[Tensor]:
        return (tensor_of(_engine.record_mmad(self._pending, _getframe(1))),)


class _VectorInstruction(Instruction):
    def __init__(self, pending: _engine.PendingVector, output: Tensor) -> None:
        self._pending = pending
        self._output = output

    def __call__(self) -> tuple[Tensor]:
        _engine.record_vector(self._pending, _getframe(1))
        return (self._output,)


def mmad(x: Tensor, y: Tensor, b: Tensor, is_inited: bool = False) -> Instruction:
    """Computes x times y plus b into a new tensor in L0C. With `is_inited`, b is valid from cycle 0."""
    return _MmadInstruction(_engine.construct_mmad(x, y, b, checked_bool(is_inited, "is_inited"), _getframe(1)))


class _VectorFunction:
    """A function such as `vadd`. There is a subclass for each `Signature` of vector_instructions.hpp.

    In each of them the last tensor is the output. A `y` that is typed as an object is a scalar, and is ignored.
    """

    def __init__(self, name: str) -> None:
        self.__name__ = name
        self._instruction = _engine.find_vector_instruction(name)

    def _construct(self, x: Tensor, y: object, output: Tensor, last_argument: object = None) -> Instruction:
        pending = _engine.construct_vector(self._instruction, x, y, output, last_argument, _getframe(2))
        return _VectorInstruction(pending, output)


class _Unary(_VectorFunction):
    def __call__(self, x: Tensor, y: Tensor) -> Instruction:
        return self._construct(x, None, y)


class _Convert(_VectorFunction):
    def __call__(self, x: Tensor, y: Tensor, dtype: str) -> Instruction:
        return self._construct(x, None, y, dtype)


class _Reduce(_VectorFunction):
    def __call__(self, x: Tensor, y: Tensor, reduce_num: int) -> Instruction:
        return self._construct(x, None, y, reduce_num)


class _Broadcast(_VectorFunction):
    def __call__(self, x: Tensor, y: Tensor, broadcast_num: int) -> Instruction:
        return self._construct(x, None, y, broadcast_num)


class _Fill(_VectorFunction):
    def __call__(self, x: Tensor, y: Tensor, fill_shape: Sequence[int]) -> Instruction:
        return self._construct(x, None, y, fill_shape)


class _Binary(_VectorFunction):
    def __call__(self, x: Tensor, y: Tensor, z: Tensor) -> Instruction:
        return self._construct(x, y, z)


class _BinaryConvert(_VectorFunction):
    def __call__(self, x: Tensor, y: Tensor, z: Tensor, dtype: str) -> Instruction:
        return self._construct(x, y, z, dtype)


class _BinaryMix(_VectorFunction):
    def __call__(self, x: Tensor, y: Tensor, z: Tensor, if_mix: bool = False) -> Instruction:
        return self._construct(x, y, z, checked_bool(if_mix, "if_mix"))


class _Scalar(_VectorFunction):
    def __call__(self, x: Tensor, y: object, z: Tensor) -> Instruction:
        return self._construct(x, y, z)


class _ScalarMix(_VectorFunction):
    def __call__(self, x: Tensor, y: object, z: Tensor, if_mix: bool = False) -> Instruction:
        return self._construct(x, y, z, checked_bool(if_mix, "if_mix"))


class _Compress(_VectorFunction):
    def __call__(self, x: Tensor, y: object, z: Tensor, reserve_num: int) -> Instruction:
        return self._construct(x, y, z, reserve_num)


vabs, vcmp, vcopy, vexp, vgather = map(_Unary, ("vabs", "vcmp", "vcopy", "vexp", "vgather"))
vgatherb, vln, vnot, vrec, vrelu = map(_Unary, ("vgatherb", "vln", "vnot", "vrec", "vrelu"))
vrsqrt, vshl, vshr, vsqrt, vtranspose = map(_Unary, ("vrsqrt", "vshl", "vshr", "vsqrt", "vtranspose"))
vconv, vconv_deq, vconv_vdeq = map(_Convert, ("vconv", "vconv_deq", "vconv_vdeq"))
vcadd, vcgadd, vcgmax, vcgmin = map(_Reduce, ("vcadd", "vcgadd", "vcgmax", "vcgmin"))
vcmax, vcmin, vcpadd = map(_Reduce, ("vcmax", "vcmin", "vcpadd"))
vbrcb = _Broadcast("vbrcb")
vector_dup = _Fill("vector_dup")
vadd, vaddrelu, vand, vcmpv = map(_Binary, ("vadd", "vaddrelu", "vand", "vcmpv"))
vdiv, vmadd, vmaddrelu, vmax = map(_Binary, ("vdiv", "vmadd", "vmaddrelu", "vmax"))
vmin, vmul, vor, vsel = map(_Binary, ("vmin", "vmul", "vor", "vsel"))
vsub, vsubrelu, vmrgsort, vaddreluconv = map(_Binary, ("vsub", "vsubrelu", "vmrgsort", "vaddreluconv"))
vsubreluconv, vbitsort = map(_Binary, ("vsubreluconv", "vbitsort"))
vmulconv = _BinaryConvert("vmulconv")
vmla = _BinaryMix("vmla")
vadds, vcmpvs, vlrelu, vmaxs, vmins, vmuls = map(_Scalar, ("vadds", "vcmpvs", "vlrelu", "vmaxs", "vmins", "vmuls"))
vaxpy = _ScalarMix("vaxpy")
vreduce, vreducev2 = map(_Compress, ("vreduce", "vreducev2"))
