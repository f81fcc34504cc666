"""Times a batch of small scans beside one command for each (docs/batches.md).

usage: batch.py LOCKSTEP BACKEND [COUNT [VIEWSxROWSxCOLUMNS]]

The exit status is 1 if a result of the batch differs from that of its command.
"""

import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PIPELINE = "ct-parallel"
REPEATS = 3


def seconds_of(commands: list[list[str]], folder: Path) -> float:
    """Runs them one after the other."""
    start = time.perf_counter()
    for words in commands:
        done = subprocess.run(words, cwd=folder, capture_output=True, text=True, check=False)
        if done.returncode:
            sys.exit(f"{' '.join(words)} failed:\n{done.stdout}{done.stderr}")
    return time.perf_counter() - start


def compare(lockstep: str, backend: str, folder: Path, count: int, size: str) -> None:
    views, rows, columns = size.split("x")
    names = [f"scan{index}" for index in range(count)]
    # Each scan has its own number of views, so that no two results are the same.
    samples = [f"sample:ct-parallel-{int(views) + i}x{rows}x{columns}" for i in range(count)]
    pairs = zip(samples, names, strict=True)
    seconds_of([[lockstep, "convert", sample, f"{name}.h5"] for sample, name in pairs], folder)

    job = [PIPELINE, "--backend", backend]
    runs = [
        [lockstep, "run", *job, "--input", f"scan={name}.h5", "-o", f"runs/{name}.npy"]
        for name in names
    ]
    batch = [lockstep, "batch", *job, "scan*.h5", "-o", "batch/{name}.npy", "--json", "report.json"]
    (folder / "runs").mkdir()
    seconds_of(runs[:1], folder)  # The first start may compile kernels, and reads the libraries.
    apart, together = [], []
    for _ in range(REPEATS):
        shutil.rmtree(folder / "batch", ignore_errors=True)
        apart.append(seconds_of(runs, folder))
        together.append(seconds_of([batch], folder))
    items = json.loads((folder / "report.json").read_text())["items"]
    again = seconds_of([batch], folder)

    for name in names:
        if len({(folder / side / f"{name}.npy").read_bytes() for side in ("runs", "batch")}) > 1:
            sys.exit(f"{name} differs between the batch and its command")
    commands, whole = statistics.median(apart), statistics.median(together)
    each = statistics.median(item["seconds"] for item in items)
    print(f"{count} scans of about {size} through {PIPELINE} on {backend}, median of {REPEATS}")
    print(f"  {count} commands: {commands:.2f} s")
    print(f"  one batch: {whole:.2f} s, {whole / commands:.2f} of that, with the same bits")
    print(f"  an item of the batch: {1000 * each:.0f} ms")
    print(f"  the batch again, with nothing to do: {again:.2f} s")


if __name__ == "__main__":
    if not 3 <= len(sys.argv) <= 5:
        sys.exit(__doc__)
    program, chosen, *more = sys.argv[1:]
    with tempfile.TemporaryDirectory(dir="/var/tmp") as made:
        scans = int(more[0]) if more else 20
        shape = more[1] if len(more) > 1 else "180x8x256"
        compare(str(Path(program).resolve()), chosen, Path(made), scans, shape)
