"""Times a peer's calls, and gives each peer a process, so that its crash spares the others."""

import statistics
import subprocess
import sys
import time
import traceback
from collections.abc import Callable, Sequence
from typing import NamedTuple

IN_PROCESS = "--in-process"
TIME_LIMIT = 300  # seconds for all the jobs of one peer


class Job(NamedTuple):
    benchmarks: str  # the arguments of scripts/bench that choose it, with spaces between
    peer: str
    run: Callable[[], None]


def median_seconds(work: Callable[[], object], wait: Callable[[], None]) -> float:
    """The median of 5 calls after a warm-up."""
    seconds = []
    for _ in range(6):
        start = time.perf_counter()
        work()
        wait()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds[1:])


def run_in_process(jobs: Sequence[Job]) -> None:
    for job in jobs:
        try:
            job.run()
        except ModuleNotFoundError as missing:
            print(f"  {job.peer} was not timed: {missing.name} is not installed", flush=True)
            return
        except Exception:
            print(f"  {job.peer} failed:\n{traceback.format_exc()}", flush=True)


def run_in_child(peer: str, arguments: Sequence[str]) -> None:
    command = [sys.executable, sys.argv[0], IN_PROCESS, peer, *arguments]
    try:
        status = subprocess.run(command, timeout=TIME_LIMIT).returncode
    except subprocess.TimeoutExpired:
        print(f"  {peer} was stopped after {TIME_LIMIT} s", flush=True)
        return
    if status != 0:
        print(f"  {peer} crashed, with the status {status}", flush=True)


def run_jobs(jobs: Sequence[Job], arguments: Sequence[str]) -> None:
    """Runs the jobs whose benchmark or peer the arguments name, or all if there is no argument."""
    if arguments and arguments[0] == IN_PROCESS:
        run_in_process([job for job in chosen(jobs, arguments[2:]) if job.peer == arguments[1]])
        return
    for peer in dict.fromkeys(job.peer for job in chosen(jobs, arguments)):
        run_in_child(peer, arguments)


def chosen(jobs: Sequence[Job], names: Sequence[str]) -> list[Job]:
    return [job for job in jobs if not names or {job.peer, *job.benchmarks.split()} & {*names}]
