"""Runs stages in this process, where their input lives."""

from __future__ import annotations

import numbers
import os
from collections.abc import Callable, Mapping
from typing import Any

import numpy

from . import _core, _errors, _messages
from ._array import Array, described, operand_of, values_of
from ._errors import InputError
from ._libraries import LEGACY_STREAM, library_of

_core.start(os.path.dirname(_core.__file__), _messages.on_message, _messages.on_progress, _errors)
_runner = _core.StageRunner()


def spelled(value: Any) -> str:
    """A parameter's value as the command line spells it."""
    if type(value) in (str, int, float) or isinstance(value, str):
        return str(value)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, slice):
        step = "" if value.step in (None, 1) else f":{value.step}"
        return f"{value.start or 0}:{'' if value.stop is None else value.stop}{step}"
    if isinstance(value, (list, tuple)):
        return ",".join(map(spelled, value))
    if isinstance(value, Mapping):
        return ",".join(f"{name}={spelled(item)}" for name, item in value.items())
    if isinstance(value, (type, numpy.dtype)):
        return str(numpy.dtype(value).name)
    if hasattr(values_of(value), "tolist"):
        return spelled(values_of(value).tolist())
    if isinstance(value, numbers.Integral):
        return str(int(value))
    if isinstance(value, numbers.Real):
        return str(float(value))
    raise InputError(f"a parameter must be a number, a text or a list of those, not {value!r}")


def spellings(parameters: Mapping[str, Any]) -> dict[str, str]:
    return {name: spelled(value) for name, value in parameters.items() if value is not None}


class Call:
    """One call's place, which is that of its first array, and the results that it gets there."""

    def __init__(self, first: Any, out: Any = None) -> None:
        self.like = values_of(first)
        self.library = library_of(self.like)
        self.gpu = self.library.gpu_of(self.like)
        on_host = self.gpu is None
        self.stream = LEGACY_STREAM if self.gpu is None else self.library.stream_on(self.gpu)
        wide = on_host and self.library.type_of(self.like) in ("float64", "complex128")
        self.venue = _core.Venue(self.gpu, self.stream, wide)
        self.out = values_of(out)
        if out is not None and library_of(self.out) is not self.library:
            raise InputError("out must be an array of the same library as the input")
        self._made: list[tuple[Any, _core.Spec]] = []

    def _lend(self, values: Any) -> _core.Operand:
        library = library_of(values)
        if library is self.library or self.gpu is None or library.gpu_of(values) != self.gpu:
            return library.lend(values)
        return library.lend(values, self.stream)

    def operand(self, array: Any) -> _core.Operand:
        return operand_of(array, self._lend)

    def allocate(self, index: int, spec: _core.Spec) -> Any:
        given = index == 0 and self.out is not None
        array = self.out if given else self.library.empty(spec, self.like, self.venue)
        self._made.append((array, spec))
        return self.library.writable(array)

    def results(self, mark: _core.Mark, describe: bool) -> list[Any]:
        results = []
        for array, spec in self._made:
            values = array if array is self.out else self.library.finish(array, self.like, mark)
            results.append(described(values, spec) if describe else values)
        return results


def run_stage(
    kind: str,
    inputs: dict[str, Any],
    parameters: Mapping[str, Any],
    out: Any,
    all_outputs: Callable[..., Any] | None,
) -> Any:
    first = inputs["input"]
    call = Call(first, out)
    operands = {
        port: call.operand(array)
        for port, array in inputs.items()
        if array is not None or port == "input"
    }
    spelled_out = spellings(parameters)
    mark = _runner.run(kind, operands, spelled_out, bool(all_outputs), call.venue, call.allocate)
    results = call.results(mark, isinstance(first, Array))
    # As in a pipeline, a scan's flats and darks follow its pixels until a stage has used them.
    if isinstance(first, Array) and "flats" not in inputs and "angle" in results[0].axes:
        for role, part in first.parts.items():
            shape = numpy.shape(values_of(part))
            change = _core.parameters_for_frames(kind, spelled_out, operands["input"].spec, shape)
            follows = change is not None and role in ("flats", "darks")
            results[0].parts[role] = (
                run_stage(kind, {"input": part}, change or {}, None, None) if follows else part
            )
    return all_outputs(*results) if all_outputs else results[0]


def synchronize() -> None:
    """Waits for the queued stages that may still warn, and gives their warnings.

    Without this, those come with a later call, since no stage waits just to count.
    """
    _core.synchronize()


def release_memory() -> None:
    """Waits for the GPUs that stages ran on, and frees Lockstep's memory pools and FFT plans."""
    _core.release_memory()
