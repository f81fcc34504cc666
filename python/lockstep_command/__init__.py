"""Starts the programs in the package `lockstep`, without the time that importing it takes."""

import importlib.util
import os
import signal
import sys
from typing import NoReturn


def _become(program: str) -> NoReturn:
    package = importlib.util.find_spec("lockstep")
    assert package and package.origin
    path = os.path.join(os.path.dirname(package.origin), "bin", program)
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(path, [path, *sys.argv[1:]])


def lockstep() -> NoReturn:
    _become("lockstep")


def worker() -> NoReturn:
    _become("lockstep-worker")
