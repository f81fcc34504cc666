"""Pipelines, with Python functions among their stages."""

from __future__ import annotations

import copy
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypedDict

import numpy
from numpy.typing import NDArray

from . import _core
from ._array import host_operand, values_of
from ._errors import InputError
from ._libraries import library_of
from ._local import spelled

Location = str | os.PathLike[str]
Function = Callable[[NDArray[Any]], Any]


class Changes(TypedDict, total=False):
    """The keywords that every command on a pipeline takes. They are the command line's options."""

    inputs: Mapping[str, Any]  #: For each name an array, a location, or a number as flats take.
    settings: Mapping[str, Any]  #: Such as {"recon.size": 512}.
    select: Mapping[str, slice | int]  #: Such as {"row": slice(100, 108)}.
    skip: Sequence[str]
    until: str
    memory: int  #: Bytes of the host's memory.
    timeout: float  #: Seconds without progress after which a worker has hung.


def _adapted(function: Function, along: str | None) -> Callable[..., list[_core.Operand]]:
    def on_host(values: NDArray[Any]) -> NDArray[Any]:
        result = values_of(function(values))
        if result is None:
            raise TypeError("the function must return an array, not None")
        return library_of(result).to_host(result)

    def call(
        inputs: dict[str, tuple[NDArray[Any], _core.Spec]], wanted: list[_core.Spec]
    ) -> list[_core.Operand]:
        values, spec = inputs["input"]
        if along:
            axis = spec.axes.index(along)
            result = numpy.stack(
                [on_host(part.copy()).copy() for part in numpy.moveaxis(values, axis, 0)], axis
            )
        else:
            result = on_host(values)
        typed = result.astype(wanted[0].dtype, casting="same_kind", copy=False)
        if typed.dtype.kind in "iu" and not numpy.array_equal(typed, result):
            raise OverflowError(f"its result does not fit {typed.dtype}")
        return [host_operand(typed)]

    return call


class Pipeline:
    """A pipeline's file, or the shipped pipeline of that name. Its methods return new pipelines.

    A function that joins it takes a NumPy array and returns any library's, and runs on the thread
    that runs the pipeline. `insert` and `replace` take these for it:

    along
        An axis. The function is then called for each index of it, without that axis, so "row"
        gives it sinograms. Data that exceeds the memory then still runs in slabs.
    shape, dtype
        Those of its result. By default they are the input's, with float32 for integers.
    reference
        A function that `compare` holds it to. Without one, it is held to its own repeats.
    uses_fft
        Whether its rounding is that of a Fourier transform.
    """

    __module__ = "lockstep"

    def __init__(self, name: Location) -> None:
        self._name = os.fspath(name)
        self._text: str | None = None
        self._functions: list[_core.FunctionEdit] = []

    @classmethod
    def from_toml(cls, text: str) -> Pipeline:
        """A pipeline that is written out. Its paths start from the current folder."""
        pipeline = cls("pipeline")
        pipeline._text = text
        return pipeline

    def insert(
        self,
        function: Function,
        *,
        after: str,
        id: str = "",
        along: str | None = None,
        shape: Sequence[int] | None = None,
        dtype: Any = None,
        reference: Function | None = None,
        uses_fft: bool = False,
    ) -> Pipeline:
        """Adds a function of a stage's result or of an input. All that read that now read it."""
        name = getattr(function, "__name__", "")
        id = id or (name if name.isidentifier() and name.isascii() else f"after_{after}")
        if along and shape is not None:
            raise InputError("a function along an axis keeps the shape, so it cannot be given one")
        edit = _core.FunctionEdit(
            id,
            after,
            _adapted(function, along),
            reference and _adapted(reference, along),
            along or "",
            shape,
            None if dtype is None else numpy.dtype(dtype).name,
            uses_fft,
        )
        edited = copy.copy(self)
        edited._functions = [*self._functions, edit]
        edited.toml()  # A wrong id shows now.
        return edited

    def replace(self, id: str, function: Function, **options: Any) -> Pipeline:
        """Puts a function in the place of a stage. It takes the options of `insert`."""
        return self.insert(function, after="", id=id, **options)

    def toml(self) -> str:
        """The pipeline with every parameter spelled out."""
        return job_of(self, {}).toml()

    def __repr__(self) -> str:
        return f"<lockstep.Pipeline {self._name}>"


def is_location(given: Any) -> bool:
    return isinstance(given, (str, os.PathLike, int, float))


def arrays_in(changes: Changes) -> dict[str, Any]:
    return {
        name: given for name, given in changes.get("inputs", {}).items() if not is_location(given)
    }


def _range(indices: slice | int) -> str:
    return spelled(indices if isinstance(indices, (slice, str)) else slice(indices, indices + 1))


def job_of(
    pipeline: Location | Pipeline,
    changes: Changes,
    lend: Callable[[Any], _core.Operand] = host_operand,
) -> _core.Job:
    """Raises TypeError for a keyword that is not one of the changes."""
    if unknown := changes.keys() - Changes.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    if not isinstance(pipeline, Pipeline):
        pipeline = Pipeline(pipeline)
    job = _core.Job()
    job.name, job.functions = pipeline._name, pipeline._functions
    if pipeline._text is not None:
        job.text = pipeline._text
    inputs = changes.get("inputs", {})
    job.locations = {name: spelled(given) for name, given in inputs.items() if is_location(given)}
    job.arrays = {name: lend(array) for name, array in arrays_in(changes).items()}
    skip = changes.get("skip", ())
    job.overrides = _core.Overrides(
        [],
        [f"{key}={spelled(value)}" for key, value in changes.get("settings", {}).items()],
        [f"{axis}={_range(indices)}" for axis, indices in changes.get("select", {}).items()],
        [skip] if isinstance(skip, str) else skip,
        changes.get("until", ""),
    )
    job.timeout = changes.get("timeout", job.timeout)
    if "memory" in changes:
        job.memory = int(changes["memory"])
    return job
