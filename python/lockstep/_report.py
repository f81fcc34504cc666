"""The result of a check."""

from __future__ import annotations

import os
from typing import Any

from . import _core


class _Fields:
    """Offers the fields of a JSON object as attributes."""

    json: dict[str, Any]

    def __getattr__(self, name: str) -> Any:
        if name == "json" or name not in self.json:
            raise AttributeError(f"the report has no field {name!r}")
        return self.json[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.json]


class StageReport(_Fields):
    """One stage's line of a report. Its other attributes are the fields of the JSON report."""

    __module__ = "lockstep"

    id: str
    verdict: str
    message: str

    def __init__(self, fields: dict[str, Any]) -> None:
        self.json = fields

    def __repr__(self) -> str:
        return f"<{self.id}: {self.verdict}>"


class Report(_Fields):
    """What a check found. It prints as on the command line, and draws itself in a notebook.

    It is true if every stage agrees. Its other attributes are the fields of the JSON report.
    """

    __module__ = "lockstep"

    #: "identical", "rounding", "inconclusive", "diverged" or "failed".
    verdict: str
    #: The id of the first stage that diverged or failed.
    first_divergence: str | None

    def __init__(self, outcome: _core.Outcome) -> None:
        import json

        self._outcome = outcome
        self.json = json.loads(outcome.json)
        self.stages = [StageReport(fields) for fields in self.json["stages"]]

    def __getitem__(self, id: str) -> StageReport:
        """The first line of the stage or tap with that id."""
        for stage in self.stages:
            if stage.id == id:
                return stage
        raise KeyError(id)

    def __bool__(self) -> bool:
        return self._outcome.status == 0

    def __repr__(self) -> str:
        return self._outcome.text.rstrip()

    def html(self) -> str:
        """The page that the command line's --html writes."""
        return self._outcome.html()

    def _repr_html_(self) -> str:
        import html

        # In a frame, the page's styles stay its own.
        page = html.escape(self.html())
        return f'<iframe sandbox srcdoc="{page}" style="width:100%;height:40em;border:0"></iframe>'

    def save(self, file: str | os.PathLike[str]) -> None:
        """Writes it as .html, as .json or, for JUnit, as .xml."""
        self._outcome.save(file)
