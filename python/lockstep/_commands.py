"""The commands of the command line."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, overload

from . import _core
from ._array import Array, described, host_operand, values_of
from ._errors import InputError
from ._libraries import NUMPY, library_of
from ._local import Call
from ._pipeline import Changes, Location, Pipeline, arrays_in, job_of
from ._report import Report

if TYPE_CHECKING:
    from typing_extensions import Unpack

Backends = str | Sequence[str] | None


def _listed(names: str | Sequence[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())


def pipelines() -> dict[str, str]:
    """The names of the shipped pipelines, each with a sentence on what it does."""
    return _core.pipelines()


def _results(
    pipeline: Location | Pipeline, targets: list[str], backends: list[str], changes: Changes
) -> list[Array]:
    arrays = arrays_in(changes)
    first = values_of(arrays.get("scan", next(iter(arrays.values()), None)))
    library = NUMPY if first is None else library_of(first)
    if library.gpu_of(first) is not None and backends in ([], ["cuda"]) and "memory" not in changes:
        call = Call(first)
        job = job_of(pipeline, changes, call.operand)
        if not job.needs_worker():
            return call.results(_core.run_here(job, targets, call.venue, call.allocate), True)
    results = _core.run_in_workers(job_of(pipeline, changes), targets, [], _core.Check(backends))
    return [described(library.from_host(values, first), spec) for values, spec in results]


@overload
def run(
    pipeline: Location | Pipeline,
    *,
    outputs: None = None,
    to: None = None,
    backend: Backends = None,
    **changes: Unpack[Changes],
) -> Array: ...


@overload
def run(
    pipeline: Location | Pipeline,
    *,
    outputs: Sequence[str],
    backend: Backends = None,
    **changes: Unpack[Changes],
) -> dict[str, Array]: ...


@overload
def run(
    pipeline: Location | Pipeline,
    *,
    to: Location | Mapping[str, Location],
    backend: Backends = None,
    **changes: Unpack[Changes],
) -> None: ...


def run(
    pipeline: Location | Pipeline,
    *,
    outputs: Sequence[str] | None = None,
    to: Location | Mapping[str, Location] | None = None,
    backend: Backends = None,
    **changes: Unpack[Changes],
) -> Array | dict[str, Array] | None:
    """Runs a pipeline, and returns its last stage's result.

    pipeline
        A shipped pipeline's name, a file or a Pipeline.
    inputs, settings, select, skip, until, memory, timeout
        As the command line's options, such as inputs={"scan": scan} and
        settings={"recon.size": 512}. An input is an array or a location.
    outputs
        Ids such as "recon" or "center.tilt", whose results are returned in a dict.
    to
        A file for the result, or one for each id. The data may then exceed the memory.
    backend
        By default the GPU, or the CPU with a warning. Several backends share the work.

    The results' values are in the library and on the device of the first input that is an array.
    If that is on a GPU, the pipeline runs there in this process; otherwise it runs in a worker.
    """
    if to is not None:
        if outputs is not None:
            raise InputError("give either outputs or to, which takes a file for each id")
        files = to if isinstance(to, Mapping) else {"": to}
        if not files:
            raise InputError("to names no file")
        job = job_of(pipeline, changes)
        _core.run_in_workers(job, list(files), list(files.values()), _core.Check(_listed(backend)))
        return None
    if outputs is None:
        return _results(pipeline, [""], _listed(backend), changes)[0]
    if not (ids := _listed(outputs)):
        raise InputError("outputs names no stage")
    return dict(zip(ids, _results(pipeline, ids, _listed(backend), changes), strict=True))


def compare(
    pipeline: Location | Pipeline,
    *,
    backend: Backends = None,
    reference: str = "cpu64",
    identical: bool = False,
    repeat: int = 3,
    sample: bool = False,
    pictures: bool = True,
    **changes: Unpack[Changes],
) -> Report:
    """Runs each stage on a backend, by default the GPU, and on the reference, in workers.

    It takes the inputs and settings of `run`. With `identical`, no bit may differ. With `sample`,
    everything runs and only parts are checked. Without `pictures`, the report is only a table.
    """
    check = _core.Check(_listed(backend), reference, identical, repeat, pictures)
    return Report(_core.compare(job_of(pipeline, changes), check, sample))


def diagnose(
    pipeline: Location | Pipeline,
    *,
    backend: str | None = None,
    reference: str = "cpu64",
    repeat: int = 3,
    stage: str = "",
    reproducer: Location | None = None,
    budget: float | None = None,
    **changes: Unpack[Changes],
) -> Report:
    """Finds why a stage diverges, by default the first that does.

    `reproducer` is a new folder for a small failing case, and `budget` the seconds for the search.
    """
    check = _core.Check(_listed(backend), reference, False, repeat, True)
    return Report(_core.diagnose(job_of(pipeline, changes), check, stage, reproducer, budget))


def record(
    pipeline: Location | Pipeline,
    file: Location,
    *,
    backend: str | None = None,
    repeat: int = 3,
    max_size: int | None = None,
    **changes: Unpack[Changes],
) -> None:
    """Writes a baseline of every stage's inputs and results, of at most `max_size` bytes."""
    _core.record(
        job_of(pipeline, changes), _core.Check(_listed(backend), repeats=repeat), file, max_size
    )


def verify(
    baseline: Location,
    *,
    backend: Backends = None,
    reference: str = "cpu64",
    identical: bool = False,
    repeat: int = 3,
    code: Location | None = None,
    trust: bool = False,
    pictures: bool = True,
    **changes: Unpack[Changes],
) -> Report:
    """Holds a backend to a baseline.

    Kernels and plugins in it run only with `trust`, or are taken from the pipeline `code`.
    """
    if changes.get("inputs"):
        raise InputError("a baseline brings its own inputs")
    check = _core.Check(_listed(backend), reference, identical, repeat, pictures)
    return Report(_core.verify(job_of(baseline, changes), check, code, trust))


def diff(
    good: Any,
    bad: Any,
    *,
    also_good: Sequence[Any] = (),
    reference: str = "cpu64",
    identical: bool = False,
    tolerance: float | None = None,
    pictures: bool = True,
) -> Report:
    """Compares two arrays, files, baselines, folders of taps or captures."""
    if isinstance(also_good, (str, os.PathLike)):
        also_good = [also_good]
    sides = {"<good>": good, "<bad>": bad}
    sides.update({f"<also good {number}>": side for number, side in enumerate(also_good, 1)})
    arrays = {
        name: host_operand(side)
        for name, side in sides.items()
        if not isinstance(side, (str, os.PathLike))
    }
    names = [name if name in arrays else side for name, side in sides.items()]
    return Report(
        _core.diff(names, arrays, _core.Check([], reference, identical, 1, pictures), tolerance)
    )
