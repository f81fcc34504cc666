"""Reads and writes the formats that the command line does."""

from __future__ import annotations

import os
import threading
from collections.abc import Mapping
from typing import Any

from . import _core
from ._array import Array, described, host_operand
from ._errors import InputError
from ._pipeline import Changes, Location, arrays_in, job_of


class _FileWork:
    """Delays a fork while other threads read or write: the child would inherit HDF5's lock."""

    def __init__(self) -> None:
        self._start()
        os.register_at_fork(
            before=self._hold,
            after_in_parent=lambda: self._gate.release(),
            after_in_child=self._start,
        )

    def _start(self) -> None:
        self._changed = threading.Condition()
        self._threads: list[int] = []
        self._gate = threading.RLock()  # A fork that waits lets no further work begin.

    def _hold(self) -> None:
        self._gate.acquire()
        with self._changed:
            self._changed.wait_for(lambda: set(self._threads) <= {threading.get_ident()})

    def __enter__(self) -> None:
        with self._gate, self._changed:
            self._threads.append(threading.get_ident())

    def __exit__(self, *exception: object) -> None:
        with self._changed:
            self._threads.remove(threading.get_ident())
            self._changed.notify_all()


_file_work = _FileWork()


def read(
    location: Location,
    *,
    select: Mapping[str, slice | int] | None = None,
    flats: Location | float | None = None,
    darks: Location | float | None = None,
    angles: Location | None = None,
    **keys: Any,
) -> Array:
    """Reads a file, FILE:NAME, a folder or a pattern of images, or sample:NAME.

    A scan comes with its angles, flats and darks, from its own file or from those that are named.
    `select` reads only a part, as in {"row": slice(100, 108)}. The further keys are those of a
    pipeline's input, such as axes, spacing, unit and dataset, and type and shape for a raw file.
    """
    parts = {"flats": flats, "darks": darks, "angles": angles}
    changes: Changes = {
        "inputs": {role: given for role, given in parts.items() if given is not None},
        "settings": {f"{_core.dataset_input}.{key}": value for key, value in keys.items()},
        "select": select or {},
    }
    if arrays_in(changes):
        raise InputError("read takes the locations of flats, darks and angles; Array takes arrays")
    with _file_work:
        main, stored = _core.read(job_of(location, changes))
    array = described(*main)
    array.parts = {role: described(*part) for role, part in stored.items()}
    return array


def write(file: Location, array: Any) -> None:
    """Writes any library's array, or an Array with all that the file's format has a place for.

    The file appears whole or not at all.
    """
    with _file_work:
        _core.write(file, host_operand(array))
