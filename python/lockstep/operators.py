"""Linear operators with exact adjoints, for solvers and networks of your own."""

from __future__ import annotations

import math
import warnings
from collections.abc import Sequence
from typing import Any, Literal

import numpy

from . import _core
from ._array import Array, host_operand, operand_of, values_of
from ._errors import InputError, LockstepWarning
from ._libraries import library_of
from ._local import Call, spellings

__all__ = ["Convolution", "Encoding", "Nufft", "Operator", "Projector"]


def _snapshot(array: Any) -> Any:
    values = values_of(array)
    copied = library_of(values).copy(values)
    return array.with_values(copied) if isinstance(array, Array) else copied


def _spec_of(array: Any) -> _core.Spec:
    return operand_of(array, lambda values: library_of(values).lend(values)).spec


class Operator:
    """A linear map, which runs where its input lives and keeps its geometry between calls.

    Further first axes of an input are a batch. Tensors that require a gradient get one. With
    `shape`, `dtype`, `matvec` and `rmatvec` it is a linear operator to SciPy and CuPy.
    """

    #: The type in which SciPy is to work.
    dtype: numpy.dtype[Any] = numpy.dtype(numpy.float64)

    def __init__(self, operands: dict[str, Any], *recipe: Any) -> None:
        self._operands = {
            port: _snapshot(array) for port, array in operands.items() if array is not None
        }
        self._recipe = recipe
        self._prepare()

    def _prepare(self) -> None:
        self._placed: dict[int | None, dict[str, Any]] = {}
        specs = {port: _spec_of(array) for port, array in self._operands.items()}
        self._compiled = self._compile(specs, *self._recipe)
        #: The shapes that `forward` takes and gives.
        self.domain_shape = tuple(self._compiled.input(False).shape)
        self.range_shape = tuple(self._compiled.input(True).shape)
        #: The shape of its matrix.
        self.shape = (math.prod(self.range_shape), math.prod(self.domain_shape))

    def _compile(self, specs: dict[str, _core.Spec], *recipe: Any) -> _core.Operator:
        raise NotImplementedError

    def __getstate__(self) -> tuple[dict[str, Any], tuple[Any, ...]]:
        return self._operands, self._recipe

    def __setstate__(self, state: tuple[dict[str, Any], tuple[Any, ...]]) -> None:
        self._operands, self._recipe = state
        self._prepare()

    def _operands_for(self, call: Call) -> dict[str, _core.Operand]:
        if (placed := self._placed.get(call.gpu)) is None:
            placed = {}
            for port, array in self._operands.items():
                values = values_of(array)
                if (library := library_of(values)).gpu_of(values) != call.gpu:
                    values = library.to_host(values)
                    if call.gpu is not None:
                        values = call.library.from_host(values, call.like)
                placed[port] = array.with_values(values) if isinstance(array, Array) else values
            placed = self._placed.setdefault(call.gpu, placed)
        return {port: call.operand(array) for port, array in placed.items()}

    def _apply(self, array: Any, adjoint: bool, out: Any) -> Any:
        values = values_of(array)
        if out is not None or not library_of(values).is_differentiated(values):
            return self._run(array, adjoint, out)
        from ._autograd import Linear

        return Linear.apply(values, self, adjoint)

    def _run(self, array: Any, adjoint: bool, out: Any) -> Any:
        call = Call(array, out)
        operands = self._operands_for(call)
        mark = self._compiled.apply(
            adjoint, call.operand(array), operands, call.venue, call.allocate
        )
        return call.results(mark, isinstance(array, Array))[0]

    def forward(self, x: Any, *, out: Any = None) -> Any:
        """Applies it to an array whose shape ends in `domain_shape`."""
        return self._apply(x, False, out)

    def adjoint(self, y: Any, *, out: Any = None) -> Any:
        """Applies its conjugate transpose to an array whose shape ends in `range_shape`."""
        return self._apply(y, True, out)

    __call__ = forward

    def matvec(self, x: Any) -> Any:
        """`forward` on a flat vector."""
        return self.forward(x.reshape(self.domain_shape)).reshape(-1)

    def rmatvec(self, y: Any) -> Any:
        """`adjoint` on a flat vector."""
        return self.adjoint(y.reshape(self.range_shape)).reshape(-1)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} from {self.domain_shape} to {self.range_shape}>"


class Projector(Operator):
    """The stages `project` and `project_adjoint`, from a volume to a scan.

    shape
        That of the volume, (z, y, x), or of a slice, (y, x), whose scan is (angle, column).
    views
        The angles in radians, or a scan as an Array, whose shape and geometry it then has.
    vectors
        Twelve numbers for each view, for a scan that is not circular.
    geometry
        The parameters of `project`, such as columns, center, voxel, beam, pixel, source_distance,
        detector_distance and detector_shape.
    """

    def __init__(
        self, shape: Sequence[int], views: Any = None, *, vectors: Any = None, **geometry: Any
    ) -> None:
        scan, angles = None, []
        if isinstance(views, Array) and views.ndim > 1:
            flat = views.axes == ("angle", "column")
            axes = ("angle", "row", "column") if flat else views.axes
            spacing = (0, *views.spacing[1:] * 2) if flat else views.spacing
            extents = (views.shape[0], 1, views.shape[1]) if flat else views.shape
            scan = (extents, axes, spacing, dict(views.attributes))
        elif views is not None:
            given = library_of(values_of(views)).to_host(values_of(views))
            if given.ndim != 1 or not given.size or not numpy.isfinite(given).all():
                raise InputError("views must be a list of angles in radians, or a scan as an Array")
            angles = given.tolist()
            if (turns := numpy.ptp(given) / math.tau) > 4:
                message = f"the angles span {turns:.0f} turns; are they in degrees, not radians?"
                warnings.warn(message, LockstepWarning, stacklevel=2)
        super().__init__({"vectors": vectors}, tuple(shape), angles, scan, spellings(geometry))

    def _compile(self, specs: dict[str, _core.Spec], *recipe: Any) -> _core.Operator:
        shape, angles, scan, geometry = recipe
        if scan:
            extents, axes, spacing, attributes = scan
            # Only its description is read, so the pages of this array are never touched.
            blank = Array(
                numpy.empty(extents, numpy.uint8), axes, spacing=spacing, attributes=attributes
            )
            specs["scan"] = host_operand(blank).spec
        return _core.Operator.projector(shape, angles, specs, geometry)


class Encoding(Operator):
    """The stages `encode` and `encode_adjoint`, from images to the centred k-space of each coil.

    maps
        The coils' sensitivities, (coil, y, x) or (coil, z, y, x), or the Array from `coil_maps`.
    mask
        Not 0 where k-space is measured. It broadcasts to (y, x) or (z, y, x), and a further first
        axis counts frames. By default all is measured.
    kspace
        In place of a mask, measured k-space as the Array from `arrange_kspace`.
    """

    dtype = numpy.dtype(numpy.complex128)

    def __init__(self, maps: Any, mask: Any = None, *, kspace: Array | None = None) -> None:
        if not isinstance(maps, Array):
            if len(shape := numpy.shape(maps)) not in (3, 4):
                raise InputError(f"maps must be (coil, y, x) or (coil, z, y, x), not {shape}")
            maps = Array(maps, ("coil", *"zyx"[4 - len(shape) :]))
        if kspace is None:
            kspace = self._pattern(maps, numpy.ones(()) if mask is None else values_of(mask))
        elif mask is not None:
            raise InputError("give either a mask or kspace")
        super().__init__({"maps": maps, "kspace": kspace})

    @staticmethod
    def _pattern(maps: Array, mask: Any) -> Array:
        if "coil" not in maps.axes:
            raise InputError(f"maps must have an axis coil, but theirs are {maps.axes}")
        sizes = dict(zip(maps.axes, maps.shape, strict=True))
        space = maps.axes[maps.axes.index("coil") + 1 :]
        measured = library_of(mask).to_host(mask) != 0
        if framed := measured.ndim == len(space) + 1:
            sizes["t"] = len(measured)
        axes = [
            *(["slice"] if "slice" in sizes else []),
            *(["t"] if framed else []),
            "coil",
            *space,
        ]
        shape = [sizes[name] for name in axes]
        try:
            pattern = numpy.broadcast_to(measured[:, None] if framed else measured, shape)
        except ValueError:
            raise InputError(
                f"the mask, {measured.shape}, does not fit maps of {maps.shape}"
            ) from None
        return Array(pattern.astype(numpy.complex64), axes)

    def _compile(self, specs: dict[str, _core.Spec], *recipe: Any) -> _core.Operator:
        return _core.Operator.encoding(specs)


class Nufft(Operator):
    """The stages `nufft` and `nufft_adjoint`, from images to their samples along a trajectory.

    shape
        That of an image, (y, x) or (z, y, x). Coils are a batch.
    trajectory
        The place of each sample in cycles per pixel, from -0.5 to 0.5, with kx, ky and perhaps kz
        along the last axis.
    """

    dtype = numpy.dtype(numpy.complex128)

    def __init__(self, shape: Sequence[int], trajectory: Any) -> None:
        super().__init__({"trajectory": trajectory}, tuple(shape))

    def _compile(self, specs: dict[str, _core.Spec], *recipe: Any) -> _core.Operator:
        return _core.Operator.nufft(recipe[0], specs)


class Convolution(Operator):
    """The stage `fft_convolve`, on lines, images or volumes of that shape.

    The weights have their centre at index length // 2. Beyond the edges lie zeros, or with "wrap"
    the other side.
    """

    def __init__(
        self,
        shape: Sequence[int],
        weights: Any,
        *,
        border: Literal["constant", "wrap"] = "constant",
    ) -> None:
        super().__init__({"weights": weights}, tuple(shape), border)

    def _compile(self, specs: dict[str, _core.Spec], *recipe: Any) -> _core.Operator:
        return _core.Operator.convolution(recipe[0], specs, {"border": recipe[1]})
