"""One pipeline on many inputs."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from . import _core
from ._commands import Backends, _listed
from ._errors import InputError
from ._pipeline import Changes, Location, Pipeline, job_of
from ._report import _Fields

if TYPE_CHECKING:
    from typing_extensions import Unpack


class BatchItem(_Fields):
    """What happened to one item. Its other attributes are the fields of the JSON report."""

    __module__ = "lockstep"

    name: str
    #: "done", "skipped", "failed" or "not run"; in a dry run, "to do".
    state: str
    outputs: list[str]
    #: Why it failed, or was done again.
    message: str | None
    #: The stages' results that are one number, such as {"center": 296.0}.
    values: dict[str, float | None]

    def __init__(self, fields: dict[str, Any]) -> None:
        self.json = fields

    def __repr__(self) -> str:
        return f"<{self.name}: {self.state}>"


class BatchReport(_Fields):
    """What a batch did. It prints as a table, and is true if no item failed or was left undone."""

    __module__ = "lockstep"

    def __init__(self, outcome: _core.Outcome) -> None:
        import json

        self._outcome = outcome
        self.json = json.loads(outcome.json)
        self.items = [BatchItem(fields) for fields in self.json["items"]]

    def __bool__(self) -> bool:
        return self._outcome.status == 0

    def __repr__(self) -> str:
        return self._outcome.text.rstrip()


def batch(
    pipeline: Location | Pipeline,
    items: Location | Iterable[Location] | None = None,
    *,
    to: Location | Mapping[str, Location],
    table: Location | None = None,
    each: str = "",
    backend: Backends = None,
    dry_run: bool = False,
    redo: bool = False,
    overwrite: bool = False,
    **changes: Unpack[Changes],
) -> BatchReport:
    """Runs a pipeline on many files, with workers that stay warm, and skips those that are done.

    items
        Files, folders that are scans, or globs of them.
    to
        A template such as "out/{name}.h5", or one for each id.
    table, each, dry_run, redo, overwrite
        As the options of `lockstep batch`.

    It takes the inputs and settings of `run`, but no arrays and no functions. An item that fails
    raises nothing, and is told by the report.
    """
    listed = [items] if isinstance(items, (str, os.PathLike)) else list(items or ())
    if items is not None and not listed:
        raise InputError("items names no input")
    outputs = list(to.items()) if isinstance(to, Mapping) else [("", to)]
    job, check = job_of(pipeline, changes), _core.Check(_listed(backend))
    return BatchReport(
        _core.batch(job, listed, table, each, outputs, check, dry_run, redo, overwrite)
    )
