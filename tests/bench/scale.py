"""Times whole runs of `lockstep` on simulated scans in files (docs/scale.md).

usage: scale.py LOCKSTEP memory
       scale.py LOCKSTEP whole BACKEND [VIEWSxROWSxCOLUMNS]
       scale.py LOCKSTEP cone BACKEND [VIEWSxROWSxCOLUMNS]
"""

import importlib
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

h5py, np = map(importlib.import_module, ["h5py", "numpy"])

PIPELINE = """format = 1
inputs.scan = "scan.h5"
stage = [
  {kind = "flat_field"},
  {kind = "minus_log"},
  {kind = "find_center"},
  {kind = "fbp_filter", input = "minus_log"},
  {kind = "fourier_backproject", center = "@find_center"},
]
"""


def memory_in_use() -> int:
    """Of all processes, with what they share, and without the cache of files."""
    facts = dict(line.split(":") for line in Path("/proc/meminfo").read_text().splitlines())
    return 1024 * sum(int(facts[name].split()[0]) for name in ("AnonPages", "Shmem"))


def measure(commands: list[list[str]], folder: Path) -> tuple[float, int]:
    """Runs them side by side. Returns the seconds, and the most memory that they added."""
    before = peak = memory_in_use()
    start = time.perf_counter()
    running = [subprocess.Popen(words, cwd=folder, stdout=subprocess.DEVNULL) for words in commands]
    while any(process.poll() is None for process in running):
        peak = max(peak, memory_in_use())
        time.sleep(0.005)
    if any(process.returncode for process in running):
        sys.exit(f"{' '.join(commands[0])} failed")
    return time.perf_counter() - start, peak - before


def prepare(lockstep: str, size: str, backend: str, folder: Path) -> list[str]:
    """Writes a scan that repeats a few simulated rows. Returns the command to reconstruct it."""
    views, rows, columns = size.split("x")
    (folder / "ct.toml").write_text(PIPELINE)
    measure([[lockstep, "convert", f"sample:ct-parallel-{views}x61x{columns}", "few.h5"]], folder)
    with h5py.File(folder / "few.h5") as few, h5py.File(folder / "scan.h5", "w") as scan:
        few.copy("theta", scan)
        for name in ("data", "data_white", "data_dark"):
            frames = scan.create_dataset(name, (len(few[name]), int(rows), int(columns)), "u2")
            frames.attrs.update(few[name].attrs)
            for index, frame in enumerate(few[name]):
                frames[index] = np.resize(frame, frames.shape[1:])
    return [lockstep, "run", "ct.toml", "--backend", backend, "-o", "volume.h5"]


def dd_seconds(file: Path, writing: bool, size: int) -> float:
    """With a part of the file for each core."""
    cores = len(os.sched_getaffinity(0))
    blocks = -(-size // (cores << 23))
    ends = ["if=/dev/zero", f"of={file}"] if writing else [f"if={file}", "of=/dev/null"]
    dd = ["dd", *ends, "bs=8M", f"count={blocks}", "conv=notrunc", "status=none"]
    place = "seek" if writing else "skip"
    return measure([[*dd, f"{place}={i * blocks}"] for i in range(cores)], file.parent)[0]


def within_memory(lockstep: str, folder: Path) -> None:
    for rows in (280, 2800):
        run = prepare(lockstep, f"360x{rows}x512", "cpu", folder)
        seconds, peak = measure([[*run, "--memory", "100MB"]], folder)
        scan = (folder / "scan.h5").stat().st_size
        print(f"{rows} rows, {scan / 1e6:.0f} MB, in 100 MB: {seconds:.1f} s, {peak / 1e6:.0f} MB")


def against_dd(lockstep: str, folder: Path, backend: str, size: str = "1536x2048x2048") -> None:
    run = prepare(lockstep, size, backend, folder)
    scan, volume = folder / "scan.h5", folder / "volume.h5"
    for options in ([], [], [], ["--check"]):
        print(f"{' '.join(['run', *options])}: {measure([run + options], folder)[0]:.2f} s")
        written = volume.stat().st_size
        volume.unlink()
    reading = dd_seconds(scan, False, scan.stat().st_size)
    print(f"dd: {reading:.2f} s to read, {dd_seconds(volume, True, written):.2f} s to write")


def streamed_cone(lockstep: str, folder: Path, backend: str, size: str = "720x768x768") -> None:
    """Times an iteration of SIRT in memory, and with a quarter of the data's size on the GPU."""

    def run(source: str, stage: str, *options: str) -> float:
        (folder / "p.toml").write_text(f"format = 1\ninputs.scan = '{source}'\nstage = [{stage}]")
        words = [lockstep, "run", "p.toml", "--backend", backend, "--json", "report.json"]
        measure([[*words, *options]], folder)
        return float(json.loads((folder / "report.json").read_text())["stages"][0]["seconds"])

    def sirt(iterations: int, *options: str) -> float:
        return run("scan.h5", f"{{kind = 'sirt', iterations = {iterations}}}", *options)

    run(f"sample:ct-cone-{size}", "{kind = 'line_integrals'}", "-o", "scan.h5")
    views, rows, columns = map(int, size.split("x"))
    quarter = rows * columns * (views + columns)  # Bytes, as an element has four.
    limit = ["--memory" if backend == "cpu" else "--gpu-memory", str(quarter)]
    for name, options in (("whole", []), ("streamed", limit)):
        few, many = (sirt(count, "-o", f"{name}.npy", *options) for count in (2, 8))
        print(f"{name}: {(many - few) / 6:.3f} s an iteration, {many:.2f} s for 8")
    whole, streamed = (np.load(folder / f"{name}.npy") for name in ("whole", "streamed"))
    print(f"they differ by {np.abs(streamed - whole).max() / np.abs(whole).max():.1e} of the peak")


if __name__ == "__main__":
    program, mode, *more = sys.argv[1:]
    with tempfile.TemporaryDirectory(dir="/var/tmp" if mode == "memory" else "/dev/shm") as made:
        program = str(Path(program).resolve())
        if mode == "memory":
            within_memory(program, Path(made))
        else:
            {"whole": against_dd, "cone": streamed_cone}[mode](program, Path(made), *more)
