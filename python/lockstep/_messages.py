"""Shows warnings and progress. The compiled module calls these on the thread that called it."""

from __future__ import annotations

import os
import shutil
import sys
import threading
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

from ._errors import LockstepWarning


class Progress(NamedTuple):
    """How far a call has come."""

    stage: str
    activity: str
    fraction: float

    def __str__(self) -> str:
        return f"{self.fraction:4.0%} {self.stage} {self.activity}".rstrip()


Listener = Callable[[Progress | None], None]


class _Display(threading.local):
    """One line that is redrawn, in a notebook or on a terminal."""

    handle: Any = None
    drawn = False

    def __call__(self, progress: Progress | None) -> None:
        shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
        if hasattr(shell, "kernel"):
            self._in_notebook(progress)
        elif sys.stderr is not None and sys.stderr.isatty():
            line = str(progress or "")[: shutil.get_terminal_size().columns - 1]
            print(f"\r{line}\x1b[K", end="", file=sys.stderr, flush=True)
            self.drawn = progress is not None

    def _in_notebook(self, progress: Progress | None) -> None:
        import html

        content = {"text/html": "", "text/plain": ""}
        if progress:
            bar = f'<progress value="{progress.fraction:.3f}"></progress>'
            content = {"text/html": bar + html.escape(f" {progress}"), "text/plain": str(progress)}
        if self.handle:
            self.handle.update(content, raw=True)
        else:
            self.handle = sys.modules["IPython.display"].display(content, raw=True, display_id=True)
        if not progress:
            self.handle = None


_display = _Display()
_listener: Listener | None = _display


def show_progress(how: bool | Listener = True) -> None:
    """Chooses what becomes of the progress of calls that take over half a second.

    True shows it on a terminal or in a notebook, which is the default, and False hides it. A
    function is called with each Progress, and with None when the call ends.
    """
    global _listener
    _listener = how if callable(how) else (_display if how else None)


def on_progress(event: tuple[str, str, float] | None) -> None:
    if _listener:
        _listener(event and Progress(*event))


def _users_level() -> int:
    """The stack level, as its caller counts, of the first frame outside the package."""
    package = os.path.dirname(__file__) + os.sep
    level = 1
    frame = sys._getframe(1)
    while frame.f_back and frame.f_code.co_filename.startswith(package):
        frame = frame.f_back
        level += 1
    return level


def on_message(text: str) -> None:
    """Takes whole lines, as the command line would print them."""
    if _display.drawn:
        _display(None)
    for line in text.splitlines():
        kind, _, message = line.partition(": ")
        if kind in ("warning", "notice"):
            warnings.warn(message, LockstepWarning, stacklevel=_users_level())
        else:
            print(line, file=sys.stderr)
