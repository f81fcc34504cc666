"""Saves a program's arrays, so that `diff` can name the first that differs between two runs."""

from __future__ import annotations

import contextlib
import functools
import os
import sys
import threading
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

from . import _core
from ._array import Array, host_operand, values_of
from ._errors import InputError
from ._libraries import is_array, library_of
from ._pipeline import Location

T = TypeVar("T")

_writers: list[_core.TapWriter] = []
_starting = threading.Lock()


def versions() -> dict[str, str]:
    """The facts of this program that may change its results."""
    facts = {"python": sys.version.split()[0]}
    for name in ("numpy", "torch", "cupy", "jax", "triton", "numba"):
        if version := getattr(sys.modules.get(name), "__version__", None):
            facts[name] = str(version)
    torch = sys.modules.get("torch")
    if torch and torch.cuda.is_initialized():
        facts["device"] = torch.cuda.get_device_name()
        facts["runtime"] = f"CUDA {torch.version.cuda}"
    return facts


@functools.cache
def _writer_in(folder: str, replay: str | None) -> _core.TapWriter:
    return _core.TapWriter(folder, replay, versions())


def _current_writer() -> _core.TapWriter | None:
    if _writers:
        return _writers[-1]
    folder, replay = os.environ.get("LOCKSTEP_TAPS"), os.environ.get("LOCKSTEP_REPLAY") or None
    if not folder:
        if replay:
            raise InputError("LOCKSTEP_REPLAY needs LOCKSTEP_TAPS too, to name a new folder")
        return None
    with _starting:
        return _writer_in(folder, replay)


def _tapped(writer: _core.TapWriter, name: str, array: Any) -> Any:
    values = values_of(array)
    good = writer.tap(name, host_operand(values))
    if good is None:
        return array
    if not is_array(values):
        return type(values)(good[0].tolist())
    replayed = library_of(values).imitate(good[0], values)
    if getattr(values, "requires_grad", False):
        from ._autograd import Replay

        replayed = Replay.apply(values, replayed)
    return array.with_values(replayed) if isinstance(array, Array) else replayed


def tap(name: str, array: T) -> T:
    """Saves an array within `taps`, or in the folder LOCKSTEP_TAPS; otherwise it does nothing.

    It returns the array, or in a replay the good run's, so write `image = tap("blurred", image)`.
    """
    writer = _current_writer()
    return array if writer is None else _tapped(writer, name, array)


def _tap_all(writer: _core.TapWriter, name: str, value: Any) -> Any:
    """Taps the arrays in a module's result, and returns that with any that were replayed."""
    if getattr(value, "is_nested", False):
        writer.tap(name, host_operand(value.to_padded_tensor(0)))  # It is not replayed.
        return value
    if is_array(value):
        return _tapped(writer, name, value) if 0 not in value.shape else value
    if isinstance(value, (tuple, list)):
        items = [_tap_all(writer, f"{name}.{index}", item) for index, item in enumerate(value)]
        if all(new is old for new, old in zip(items, value, strict=True)):
            return value
        return getattr(type(value), "_make", type(value))(items)
    if isinstance(value, Mapping):
        for key, item in list(value.items()):
            if (tapped := _tap_all(writer, f"{name}.{key}", item)) is not item:
                value[key] = tapped  # type: ignore[index]
    return value


@contextlib.contextmanager
def taps(folder: Location, *, replay: Location | None = None, model: Any = None) -> Iterator[None]:
    """Within this, `tap` saves to a new folder, from any thread.

    replay
        A good run's folder. Each tap then returns that run's array, so that every step is judged
        on good input.
    model
        A PyTorch model, each of whose modules has its result tapped under its own name.
    """
    writer = _core.TapWriter(folder, replay, versions())
    with contextlib.ExitStack() as stack:
        _writers.append(writer)
        stack.callback(_writers.remove, writer)
        for name, module in () if model is None else model.named_modules():

            def hook(_module: Any, _inputs: Any, result: Any, name: str = name) -> Any:
                return _tap_all(writer, name or "model", result)

            stack.enter_context(module.register_forward_hook(hook))
        yield
