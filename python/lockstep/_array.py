"""An array with what is known about it."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy
from numpy.typing import NDArray

from . import _core
from ._errors import InputError
from ._libraries import is_array, library_of

_SCAN_AXES = {2: ("angle", "column"), 3: ("angle", "row", "column")}
_NOT_IN_SPACE = ("angle", "frame", "t", "c", "coil", "sample")


class Array:
    """Any library's array, with the names of its axes, its spacing and its attributes.

    A stage that is given one returns one. `numpy.asarray` and `from_dlpack` see its values.

    values
        An array of NumPy, CuPy, PyTorch or JAX, which is not copied.
    axes
        A name for each axis. By default these are the last of (t, z, y, x), or with angles
        (angle, row, column).
    spacing
        The millimetres between samples: one number, one for each axis, or one for some by name.
    angles
        A scan's angles, in radians.
    flats, darks
        A scan's frames without the object, and without the beam.
    attributes
        Anything else, such as {"unit": "transmission"} or {"beam.source_distance": 410}.
    """

    __module__ = "lockstep"

    def __init__(
        self,
        values: Any,
        axes: Sequence[str] | None = None,
        *,
        spacing: float | Sequence[float] | Mapping[str, float] = 0,
        angles: Any = None,
        flats: Any = None,
        darks: Any = None,
        attributes: Mapping[str, Any] | None = None,
    ) -> None:
        self.values: Any = (
            values_of(values) if is_array(values_of(values)) else numpy.asarray(values)
        )
        if axes is None and angles is not None:
            axes = _SCAN_AXES.get(self.ndim)
        self.axes: tuple[str, ...] = tuple(_core.unnamed_axes(self.shape) if axes is None else axes)
        if len(self.axes) != self.ndim:
            raise InputError(f"the axes {self.axes} do not fit the shape {self.shape}")
        self.spacing: tuple[float, ...] = self._spacing_from(spacing)
        self.attributes: dict[str, Any] = dict(attributes or {})
        if angles is not None:
            self.attributes["angles"] = library_of(angles).to_host(angles).ravel().tolist()
        #: The arrays that belong to it, by role, such as "flats".
        self.parts: dict[str, Any] = {
            role: part for role, part in (("flats", flats), ("darks", darks)) if part is not None
        }

    def _spacing_from(self, spacing: Any) -> tuple[float, ...]:
        if isinstance(spacing, Mapping):
            if unknown := [name for name in spacing if name not in self.axes]:
                raise InputError(f"spacing names {unknown[0]!r}, but the axes are {self.axes}")
            return tuple(float(spacing.get(name, 0)) for name in self.axes)
        if numpy.ndim(spacing) == 0:
            return tuple(0 if name in _NOT_IN_SPACE else float(spacing) for name in self.axes)
        return tuple(map(float, spacing))

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.values.shape)

    @property
    def ndim(self) -> int:
        return len(self.values.shape)

    @property
    def dtype(self) -> Any:
        return self.values.dtype

    @property
    def angles(self) -> NDArray[numpy.float64] | None:
        """In radians."""
        angles = self.attributes.get("angles")
        return None if angles is None else numpy.array(angles, numpy.float64)

    @property
    def flats(self) -> Any:
        return self.parts.get("flats")

    @property
    def darks(self) -> Any:
        return self.parts.get("darks")

    def with_values(self, values: Any) -> Array:
        """The same description for other values of the same shape, such as a copy on a GPU."""
        other = copy.copy(self)
        other.values = values_of(values)
        other.attributes, other.parts = dict(self.attributes), dict(self.parts)
        if other.shape != self.shape:
            raise InputError(f"the values have the shape {other.shape}, not {self.shape}")
        return other

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return (numpy.array if copy else numpy.asarray)(self.values, dtype)

    def __dlpack__(self, **options: Any) -> Any:
        return self.values.__dlpack__(**options)

    def __dlpack_device__(self) -> Any:
        return self.values.__dlpack_device__()

    def __getitem__(self, index: Any) -> Any:
        """Indexes the values. The result has no description."""
        return self.values[index]

    def __len__(self) -> int:
        return len(self.values)

    def __float__(self) -> float:
        return float(self.values.item())

    def __repr__(self) -> str:
        axes = ", ".join(f"{name} {size}" for name, size in zip(self.axes, self.shape, strict=True))
        known = [*self.parts, *self.attributes]
        return (
            f"<lockstep.Array {self.dtype} ({axes}){' with ' if known else ''}{', '.join(known)}>"
        )


def values_of(array: Any) -> Any:
    return array.values if isinstance(array, Array) else array


def described(values: Any, spec: _core.Spec) -> Array:
    """The Array of a result."""
    array = Array.__new__(Array)
    array.values, array.parts = values, {}
    array.axes, array.spacing = tuple(spec.axes), tuple(spec.spacing)
    array.attributes = spec.attributes
    return array


def operand_of(array: Any, lend: Callable[[Any], _core.Operand]) -> _core.Operand:
    """Lends an array's values and parts, with their descriptions."""
    if not isinstance(array, Array):
        return lend(array)
    operand = lend(array.values)
    try:
        operand.describe(array.axes, array.spacing, array.attributes)
    except TypeError:
        raise InputError(
            "axes must be texts, and attributes numbers, texts or lists of either"
        ) from None
    for role, part in array.parts.items():
        operand.add_part(role, operand_of(part, lend))
    return operand


def host_operand(array: Any) -> _core.Operand:
    """The same in the host's memory, to which an array on a GPU is copied."""
    return operand_of(array, lambda values: _core.Operand(library_of(values).to_host(values)))
