"""Reconstructs images on a GPU or a CPU, and checks the one against the other."""

import atexit as _atexit

from . import _core, operators, stages, testing
from ._array import Array
from ._batch import BatchItem, BatchReport, batch
from ._commands import compare, diagnose, diff, pipelines, record, run, verify
from ._errors import Error, InputError, LockstepWarning, OutOfMemory, StageFailure, Unavailable
from ._files import read, write
from ._local import release_memory, synchronize
from ._messages import Progress, show_progress
from ._pipeline import Pipeline
from ._report import Report, StageReport
from ._taps import tap, taps

__version__: str = _core.version

__all__ = [
    "Array",
    "BatchItem",
    "BatchReport",
    "Error",
    "InputError",
    "LockstepWarning",
    "OutOfMemory",
    "Pipeline",
    "Progress",
    "Report",
    "StageFailure",
    "StageReport",
    "Unavailable",
    "batch",
    "compare",
    "diagnose",
    "diff",
    "operators",
    "pipelines",
    "read",
    "record",
    "release_memory",
    "run",
    "show_progress",
    "stages",
    "synchronize",
    "tap",
    "taps",
    "testing",
    "verify",
    "write",
]

# Warnings of work that is still queued must not be lost.
_atexit.register(synchronize)
_atexit.register(_core.end_other_calls)
