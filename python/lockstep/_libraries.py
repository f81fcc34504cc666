"""What differs between the array libraries. None but NumPy is imported before its user has."""

from __future__ import annotations

import functools
import sys
from typing import Any

import numpy
from numpy.typing import NDArray

from . import _core
from ._errors import InputError

LEGACY_STREAM = 1  # DLPack's number for CUDA's default stream.

# Stages take these types as others that hold their values exactly.
_STAND_INS = {"bool": "uint8", "float16": "float32", "bfloat16": "float32"}


@functools.cache
def _name_of(dtype: Any) -> str:
    return str(getattr(dtype, "name", dtype)).removeprefix("torch.")


class Library:
    """NumPy, and all that it can make an array of. The other libraries override this."""

    def gpu_of(self, array: Any) -> int | None:
        return None

    def stream_on(self, gpu: int) -> int:
        """The stream on which the library would now queue its own work."""
        return LEGACY_STREAM

    def type_of(self, array: Any) -> str:
        return _name_of(getattr(array, "dtype", "float64"))

    def is_differentiated(self, array: Any) -> bool:
        """Whether the library is following what is made of the array, for a derivative or vmap."""
        return False

    def lend(self, array: Any, stream: int | None = None) -> _core.Operand:
        """Offers a dense array to the library's current stream, or else to `stream`."""
        return _core.Operand(self.to_host(array))

    def empty(self, spec: _core.Spec, like: Any, venue: _core.Venue) -> Any:
        return numpy.empty(spec.shape, spec.dtype)

    def writable(self, array: Any) -> Any:
        """What the compiled module takes as the place for a result."""
        return array

    def finish(self, array: Any, like: Any, mark: _core.Mark) -> Any:
        """Turns what `empty` gave into the result, once its work is queued."""
        return array

    def to_host(self, array: Any) -> NDArray[Any]:
        """The values as a dense NumPy array of a type that stages take. It may be no copy."""
        if type(array).__name__ == "MaskedArray":
            raise InputError("a mask would be ignored; give array.filled(numpy.nan)")
        values = numpy.asarray(array)
        kind = values.dtype
        if kind.char not in "fdFD" or not kind.isnative:
            if kind.kind not in "biufc" and kind.name not in _STAND_INS or kind.char in "gG":
                raise InputError(
                    f"expected an array of numbers, not {type(array).__name__} of {kind}"
                )
            values = values.astype(_STAND_INS.get(kind.name, kind.name), copy=False)
        return values if values.flags.c_contiguous and values.flags.aligned else values.copy()

    def from_host(self, values: NDArray[Any], like: Any) -> Any:
        """The values in this library, on the device of `like`."""
        return values

    def imitate(self, values: NDArray[Any], like: Any) -> Any:
        """A new array with those values, and the device, type and strides of `like`."""
        return _with_strides(numpy, values, like)

    def copy(self, array: Any) -> Any:
        return self.to_host(array).copy()

    def poison(self, like: Any, sizes: list[int]) -> None:
        """Leaves NaN in the memory that the next arrays of that many bytes are likely to get."""
        _ = [numpy.full(size, 255, numpy.uint8) for size in sizes]


def _with_strides(module: Any, values: Any, like: Any) -> Any:
    if 0 in like.shape or any(stride <= 0 or stride % like.itemsize for stride in like.strides):
        return values.astype(like.dtype)
    reach = sum((size - 1) * stride for size, stride in zip(like.shape, like.strides, strict=True))
    memory = module.zeros(reach // like.itemsize + 1, like.dtype)
    array = module.lib.stride_tricks.as_strided(memory, like.shape, like.strides)
    array[...] = values
    return array


class _Torch(Library):
    def __init__(self) -> None:
        self.torch = sys.modules["torch"]

    def gpu_of(self, array: Any) -> int | None:
        if array.is_cuda:
            return int(array.get_device())
        if not array.is_cpu:
            raise InputError(f"the tensor is on {array.device}, not on the CPU or a CUDA GPU")
        return None

    def stream_on(self, gpu: int) -> int:
        # Triton launches by this call too. The public one takes a fifth of a small stage's time.
        return int(self.torch._C._cuda_getCurrentRawStream(gpu)) or LEGACY_STREAM

    def is_differentiated(self, array: Any) -> bool:
        torch = self.torch
        return bool(
            (array.requires_grad and torch.is_grad_enabled())
            or torch._C._functorch.is_functorch_wrapped_tensor(array)
            or torch.autograd.forward_ad.unpack_dual(array).tangent is not None
        )

    def _dense(self, array: Any) -> Any:
        if array.layout != self.torch.strided:
            raise InputError("the tensor is sparse; give tensor.to_dense()")
        if array.requires_grad or array.is_conj() or array.is_neg():
            array = array.detach().resolve_conj().resolve_neg()
        if stand_in := _STAND_INS.get(self.type_of(array)):
            array = array.to(getattr(self.torch, stand_in))
        return array.contiguous()

    def lend(self, array: Any, stream: int | None = None) -> _core.Operand:
        if self.is_differentiated(array):
            raise InputError(
                "the tensor requires a gradient, which only an operator without out can give, and "
                "only for its input; give tensor.detach()"
            )
        array = self._dense(array)
        if not array.is_cuda:
            return _core.Operand(self.torch.to_dlpack(array))
        if stream:
            return _core.Operand(array.__dlpack__(stream=stream), stream, hold=True)
        return _core.Operand(self.torch.to_dlpack(array), self.stream_on(array.get_device()))

    def empty(self, spec: _core.Spec, like: Any, venue: _core.Venue) -> Any:
        return like.new_empty(spec.shape, dtype=getattr(self.torch, spec.dtype))

    def writable(self, array: Any) -> Any:
        if array.requires_grad or array.is_conj() or array.is_neg():
            raise InputError("out must neither require a gradient nor be a conjugate view")
        if not array.is_inference():
            self.torch.autograd.graph.increment_version(array)
        return self.torch.to_dlpack(array)

    def to_host(self, array: Any) -> NDArray[Any]:
        return super().to_host(self._dense(array).cpu().numpy())

    def from_host(self, values: NDArray[Any], like: Any) -> Any:
        return self.torch.from_numpy(values).to(like.device)

    def imitate(self, values: NDArray[Any], like: Any) -> Any:
        if 0 in like.stride():
            array = self.torch.tensor(values, dtype=like.dtype, device=like.device)
        else:
            array = like.new_empty_strided(like.shape, like.stride())
            array.copy_(self.torch.from_numpy(values))
        return array.requires_grad_(like.requires_grad)

    def copy(self, array: Any) -> Any:
        return array.clone()

    def poison(self, like: Any, sizes: list[int]) -> None:
        _ = [like.new_full([size], 255, dtype=self.torch.uint8) for size in sizes]


class _CuPy(Library):
    def __init__(self) -> None:
        self.cupy = sys.modules["cupy"]

    def gpu_of(self, array: Any) -> int | None:
        return int(array.data.device_id)

    def stream_on(self, gpu: int) -> int:
        return int(self.cupy.cuda.get_current_stream(gpu).ptr) or LEGACY_STREAM

    def lend(self, array: Any, stream: int | None = None) -> _core.Operand:
        stand_in = _STAND_INS.get(self.type_of(array))
        if stand_in or not array.flags.c_contiguous:
            with array.device:
                array = array.astype(stand_in or array.dtype, order="C")
        if stream:
            with array.device:
                return _core.Operand(array.__dlpack__(stream=stream), stream, hold=True)
        return _core.Operand(self.writable(array), self.stream_on(array.data.device_id))

    def empty(self, spec: _core.Spec, like: Any, venue: _core.Venue) -> Any:
        if like.data.device_id == self.cupy.cuda.runtime.getDevice():
            return self.cupy.ndarray(spec.shape, spec.dtype)
        with like.device:
            return self.cupy.ndarray(spec.shape, spec.dtype)

    def writable(self, array: Any) -> Any:
        return array.__dlpack__(stream=-1)  # -1 asks for no synchronisation.

    def to_host(self, array: Any) -> NDArray[Any]:
        return super().to_host(array.get())

    def from_host(self, values: NDArray[Any], like: Any) -> Any:
        with like.device:
            return self.cupy.asarray(values, blocking=True)

    def imitate(self, values: NDArray[Any], like: Any) -> Any:
        with like.device:
            return _with_strides(self.cupy, self.cupy.asarray(values), like)

    def copy(self, array: Any) -> Any:
        with array.device:
            return array.copy()

    def poison(self, like: Any, sizes: list[int]) -> None:
        with like.device:
            _ = [self.cupy.full(size, 255, numpy.uint8) for size in sizes]


class _Queued:
    """Offers a result by DLPack, and makes its consumer's stream wait for the work."""

    def __init__(self, buffer: Any, mark: _core.Mark) -> None:
        self.buffer = buffer
        self.mark = mark

    def __dlpack_device__(self) -> Any:
        return self.buffer.__dlpack_device__()

    def __dlpack__(self, *, stream: int | None = None, **options: Any) -> Any:
        if stream != -1:
            self.mark.precede(stream or LEGACY_STREAM)
        return self.buffer.__dlpack__(**options)


class _DLPack(Library):
    """Any library with DLPack on a GPU. It names no stream, so the work goes on the default one."""

    def gpu_of(self, array: Any) -> int | None:
        kind, ordinal = array.__dlpack_device__()
        return int(ordinal) if kind in (2, 13) else None  # CUDA, and its managed memory.

    def lend(self, array: Any, stream: int | None = None) -> _core.Operand:
        if self.gpu_of(array) is None:
            return super().lend(array)
        stream = stream or LEGACY_STREAM
        return _core.Operand(array.__dlpack__(stream=stream), stream, hold=True)

    def empty(self, spec: _core.Spec, like: Any, venue: _core.Venue) -> Any:
        if self.gpu_of(like) is None:
            return super().empty(spec, like, venue)
        return _core.lend_memory(spec, venue)

    def finish(self, array: Any, like: Any, mark: _core.Mark) -> Any:
        if isinstance(array, numpy.ndarray):
            return self.from_host(array, like)
        if hasattr(like, "__array_namespace__"):
            return like.__array_namespace__().from_dlpack(_Queued(array, mark))
        return _Queued(array, mark)


class _Jax(_DLPack):
    def __init__(self) -> None:
        self.jax = sys.modules["jax"]

    def gpu_of(self, array: Any) -> int | None:
        if isinstance(array, self.jax.core.Tracer):
            raise InputError("a stage cannot be traced by JAX; call it outside jit, grad and vmap")
        if len(array.devices()) > 1:
            raise InputError("the array is spread over several devices; put it on one")
        return super().gpu_of(array)

    def lend(self, array: Any, stream: int | None = None) -> _core.Operand:
        stand_in = _STAND_INS.get(self.type_of(array))
        return super().lend(array.astype(stand_in) if stand_in else array, stream)

    def writable(self, array: Any) -> Any:
        if isinstance(array, self.jax.Array):
            raise InputError("JAX's arrays cannot be written to, so there can be no out")
        return array

    def from_host(self, values: NDArray[Any], like: Any) -> Any:
        return self.jax.device_put(values, like.sharding)

    def imitate(self, values: NDArray[Any], like: Any) -> Any:
        return self.from_host(values.astype(like.dtype), like)

    def copy(self, array: Any) -> Any:
        return array


class _Numba(_DLPack):
    """Numba's device arrays, which checks and taps take through the host."""

    def gpu_of(self, array: Any) -> int | None:
        raise InputError("a stage cannot take Numba's array; cupy.asarray gives one with no copy")

    def to_host(self, array: Any) -> NDArray[Any]:
        return super().to_host(array.copy_to_host())

    def from_host(self, values: NDArray[Any], like: Any) -> Any:
        return sys.modules["numba.cuda"].to_device(values)

    def imitate(self, values: NDArray[Any], like: Any) -> Any:
        return self.from_host(values.astype(like.dtype), like)


NUMPY = Library()
_BY_PACKAGE = {"torch": _Torch, "cupy": _CuPy, "jax": _Jax, "jaxlib": _Jax, "numba": _Numba}
_by_class: dict[type[Library], Library] = {Library: NUMPY}
_by_type: dict[type, Library] = {}


def library_of(array: Any) -> Library:
    kind = type(array)
    if library := _by_type.get(kind):
        return library
    packages = [base.__module__.partition(".")[0] for base in kind.__mro__]
    found: type[Library] = next(
        (_BY_PACKAGE[name] for name in packages if name in _BY_PACKAGE), Library
    )
    if found is Library and "numpy" not in packages and hasattr(array, "__dlpack_device__"):
        found = _DLPack
    return _by_type.setdefault(kind, _by_class.setdefault(found, found()))


def is_array(value: Any) -> bool:
    """Whether it is any library's array, and so neither a number nor a list."""
    return isinstance(value, numpy.ndarray) or (
        hasattr(value, "shape")
        and library_of(value) is not NUMPY
        and not library_of(value).type_of(value).startswith("key")  # That is JAX's random state.
    )
