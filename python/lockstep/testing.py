"""Checks any function against a reference, with Lockstep's verdict and no tolerance."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy
from numpy.typing import NDArray

from . import _core
from ._array import Array, host_operand, values_of
from ._errors import InputError
from ._libraries import is_array, library_of
from ._report import Report
from ._taps import versions

__all__ = ["assert_agrees", "check"]

Typed = list[tuple[str, _core.Operand, str]]


def _leaves(value: Any) -> Iterator[Any]:
    """All that nested tuples, lists and dicts hold, in order."""
    if isinstance(value, Mapping):
        value = [value[key] for key in sorted(value, key=str)]
    if isinstance(value, (tuple, list)):
        for item in value:
            yield from _leaves(item)
    else:
        yield values_of(value)


def _keys_in(value: Any) -> list[str]:
    """The keys of the dicts in a nest, in the order of its leaves."""
    if isinstance(value, Mapping):
        return [
            name for key in sorted(value, key=str) for name in (str(key), *_keys_in(value[key]))
        ]
    items = value if isinstance(value, (tuple, list)) else ()
    return [name for item in items for name in _keys_in(item)]


def _with_arrays(value: Any, replacements: Mapping[int, Any]) -> Any:
    """The same nest, with the arrays that have those ids replaced."""
    if (replacement := replacements.get(id(values_of(value)))) is not None:
        return value.with_values(replacement) if isinstance(value, Array) else replacement
    if not any(id(leaf) in replacements for leaf in _leaves(value)):
        return value
    if isinstance(value, Mapping):
        return {key: _with_arrays(item, replacements) for key, item in value.items()}
    return getattr(type(value), "_make", type(value))(
        [_with_arrays(item, replacements) for item in value]
    )


def _half_of(array: Any) -> str:
    name = library_of(array).type_of(array)
    return name if name in ("float16", "bfloat16") else ""


def _name_of(function: Callable[..., Any]) -> str:
    return str(getattr(function, "__name__", type(function).__name__))


class _Arguments:
    """A function's arguments, whose arrays are the inputs of a stage."""

    def __init__(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.given = (args, kwargs)
        self.arrays = list(
            {id(leaf): leaf for leaf in _leaves(self.given) if is_array(leaf)}.values()
        )
        if not self.arrays:
            raise InputError("none of the arguments is an array")
        hosted = [library_of(array).to_host(array) for array in self.arrays]
        # The verdict's experiments vary the stage's first input.
        first = next(
            (i for i, values in enumerate(hosted) if values.dtype.kind in "fc" and values.size > 1),
            0,
        )
        self.ports = ["input" if i == first else f"array{i}" for i in range(len(hosted))]
        self.values = {port: values.copy() for port, values in zip(self.ports, hosted, strict=True)}
        self.first = self.arrays[first]

    def typed(self) -> Typed:
        return [
            (port, host_operand(self.values[port]), _half_of(array) if port == "input" else "")
            for port, array in zip(self.ports, self.arrays, strict=True)
        ]


class _Side:
    """One of the two functions. Each call gets new arrays, so it may work in place."""

    def __init__(self, function: Callable[..., Any], arguments: _Arguments, as_numpy: bool) -> None:
        self.function, self.arguments, self.as_numpy = function, arguments, as_numpy
        self.sizes: list[int] = []
        results = self._results({port: values.copy() for port, values in arguments.values.items()})
        self.first_results = [self._on_host(result) for result in results]
        self.halves = [
            self._half_in(*pair) for pair in zip(results, self.first_results, strict=True)
        ]
        self.sizes = [
            values.nbytes // (2 if _half_of(result) else 1)
            for result, values in zip(results, self.first_results, strict=True)
        ]

    def _half_in(self, result: Any, values: NDArray[Any]) -> str:
        """A result of 16 bits may have been widened at the end, as by float() or item()."""
        first = self.arguments.first
        if _half_of(result) or not _half_of(first) or values.dtype.char != "f" or self.as_numpy:
            return _half_of(result)
        if _half_of(first) == "bfloat16":
            exact = not (values.view(numpy.uint32) & 0xFFFF).any()
        else:
            with numpy.errstate(over="ignore"):
                exact = numpy.array_equal(values.astype(numpy.float16), values, equal_nan=True)
        return _half_of(first) if exact else ""

    def _argument(self, values: NDArray[Any], like: Any) -> Any:
        library = library_of(like)
        if not self.as_numpy:
            return library.imitate(values, like)
        return values.astype(bool) if library.type_of(like) == "bool" else values

    def _results(self, inputs: dict[str, NDArray[Any]]) -> list[Any]:
        arguments = self.arguments
        arrays = {
            id(like): self._argument(inputs[port], like)
            for port, like in zip(arguments.ports, arguments.arrays, strict=True)
        }
        args, kwargs = _with_arrays(arguments.given, arrays)
        if not self.as_numpy:
            library_of(arguments.first).poison(arguments.first, self.sizes)
        result = self.function(*args, **kwargs)
        self.keys, self.in_place = _keys_in(result), result is None
        if result is None:
            return list(arrays.values())
        return [leaf for leaf in _leaves(result) if leaf is not None]

    def _on_host(self, result: Any) -> NDArray[Any]:
        values = library_of(result).to_host(result)
        # A number of Python's has lost its type, and is taken to have been float32 if it fits that.
        if (
            type(result) in (float, complex)
            and self.arguments.values["input"].dtype.char not in "dD"
        ):
            with numpy.errstate(over="ignore"):
                narrow = values.astype(values.dtype.char.replace("d", "f").replace("D", "F"))
            return narrow if numpy.isfinite(narrow) else values
        return values

    def __call__(
        self, inputs: dict[str, tuple[NDArray[Any], Any]], wanted: Any
    ) -> list[_core.Operand]:
        results = self._results({port: values for port, (values, _) in inputs.items()})
        return [host_operand(self._on_host(result)) for result in results]

    def form(self) -> str:
        """What the two sides' results must have in common."""
        shapes = [
            f"{'complex ' if values.dtype.kind == 'c' else ''}{values.shape}"
            for values in self.first_results
        ]
        return (", ".join(shapes) or "nothing") + (
            f" under the keys {', '.join(self.keys)}" if self.keys else ""
        )

    def does_nothing(self) -> bool:
        if self.in_place:
            pairs = zip(self.first_results, self.arguments.values.values(), strict=True)
            return all(numpy.array_equal(*pair, equal_nan=True) for pair in pairs)
        return not any(values.size for values in self.first_results)

    def definition(self) -> tuple[str, _Side, Typed]:
        results = zip(self.first_results, self.halves, strict=True)
        typed = [
            (f"result{i}", host_operand(values), half) for i, (values, half) in enumerate(results)
        ]
        return _name_of(self.function), self, typed


def check(
    function: Callable[..., Any],
    reference: Callable[..., Any],
    /,
    *args: Any,
    repeat: int = 3,
    uses_fft: bool = False,
    tolerance: float | None = None,
    numpy_reference: bool = True,
    **kwargs: Any,
) -> Report:
    """Judges `function(*args, **kwargs)` against `reference(*args, **kwargs)`.

    The function gets copies of the arrays, of the same library, device, type and strides. Both
    return arrays or numbers, alone or in tuples, lists and dicts. If they return None, the arrays
    that they were given are compared. Both are called many times, on inputs that are changed too.

    repeat
        How many of the function's runs are judged.
    uses_fft
        Whether the function's rounding is that of a Fourier transform, though its result is real.
    tolerance
        For a method that is known to lose more than its type must: the error that is allowed, as a
        fraction of the reference's largest magnitude.
    numpy_reference
        Whether the reference gets NumPy arrays, with float32 for 16 bits. Otherwise it gets what
        the function does.

    Raises AssertionError if the two do not even give arrays of the same shapes.
    """
    __tracebackhide__ = True
    if repeat < 1:
        raise InputError("repeat must be 1 or more")
    if tolerance is not None and not tolerance >= 0:
        raise InputError("tolerance must be 0 or more")
    arguments = _Arguments(args, kwargs)
    tested = _Side(function, arguments, False)
    expected = _Side(reference, arguments, numpy_reference)
    ours, theirs = tested.form(), expected.form()
    if ours != theirs:
        raise AssertionError(
            f"{_name_of(function)} gives {ours}, but {_name_of(reference)} gives {theirs}"
        )
    if tested.does_nothing() and expected.does_nothing():
        raise AssertionError(f"{_name_of(function)} gives no values, so nothing could be checked")
    return Report(
        _core.judge_function(
            arguments.typed(),
            tested.definition(),
            expected.definition(),
            repeat,
            uses_fft,
            tolerance,
            versions(),
        )
    )


def assert_agrees(
    function: Callable[..., Any], reference: Callable[..., Any], /, *args: Any, **kwargs: Any
) -> Report:
    """Raises AssertionError unless `check`, which takes the same arguments, finds them to agree.

    The message gives the worst element and the shape of the error.
    """
    __tracebackhide__ = True
    report = check(function, reference, *args, **kwargs)
    if not report:
        stage = report.stages[0]
        headline = f"{_name_of(function)} against {_name_of(reference)}: {stage.verdict}"
        raise AssertionError("\n".join([headline, stage.message, *report.notes]))
    return report
