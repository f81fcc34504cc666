"""Times loading a TIFF folder and an HDF5 scan, beside tifffile and h5py, and OME-Zarr.

If zarr-python 3 is installed, it reads the same store, and writes its finest level alone.

usage: files.py LOCKSTEP_BENCH_READ [FOLDER]
"""

import functools
import importlib
import importlib.util
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

h5py, np, tifffile = map(importlib.import_module, ["h5py", "numpy", "tifffile"])

SHAPE = (500, 1024, 1024)
RUNS = 7


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    loaded = work()
    elapsed = time.perf_counter() - start
    del loaded
    return elapsed


def read_rows(file: Path, rows: slice) -> object:
    with h5py.File(file) as opened:
        return opened["exchange/data"][:, rows]


def time_store(bench: str, folder: Path) -> None:
    # Eight bits of noise on a level compress about as well as a camera's frames do.
    volume = np.random.default_rng(1).integers(900, 1156, SHAPE, dtype=np.uint16)
    plain, store, copy = folder / "volume.npy", folder / "volume.zarr", folder / "copy.zarr"
    np.save(plain, volume)
    zarr = importlib.import_module("zarr") if importlib.util.find_spec("zarr") else None

    def peer(writes: bool) -> object:
        assert zarr
        level = zarr.open_array(store / "0", mode="r")
        if not writes:
            return level[...]
        like = {"chunks": level.chunks, "compressors": level.compressors, "zarr_format": 2}
        return zarr.create_array(copy, data=volume, overwrite=True, **like)

    for label, files, writes in ("written", [plain, store], True), ("read", [store], False):
        ours = [float(subprocess.check_output([bench, *files])) for _ in range(RUNS)]
        line = f"{'OME-Zarr, ' + label:24}Lockstep {1e3 * statistics.median(ours):6.1f} ms"
        if zarr:
            theirs = [seconds(functools.partial(peer, writes)) for _ in range(RUNS)]
            line += f"   peer {1e3 * statistics.median(theirs):6.1f} ms"
        print(line)


def main(bench: str, folder: Path) -> None:
    scan = np.random.default_rng(1).integers(0, 65535, SHAPE, dtype=np.uint16)
    tiffs, plain, chunked = folder / "tiffs", folder / "plain.h5", folder / "chunked.h5"
    tiffs.mkdir()
    for i, frame in enumerate(scan):
        tifffile.imwrite(tiffs / f"view_{i:04}.tif", frame)
    for file, chunks in (plain, None), (chunked, (1, *SHAPE[1:])):
        with h5py.File(file, "w") as opened:
            opened.create_dataset("exchange/data", data=scan, chunks=chunks)
    del scan

    cases: list[tuple[str, list[str], Callable[[], object]]] = [
        ("TIFF folder", [str(tiffs)], lambda: tifffile.imread(sorted(map(str, tiffs.iterdir())))),
        ("HDF5", [str(plain)], lambda: read_rows(plain, slice(None))),
        ("HDF5, a chunk a view", [str(chunked)], lambda: read_rows(chunked, slice(None))),
        ("HDF5, 8 rows", [str(plain), "8"], lambda: read_rows(plain, slice(8))),
    ]
    for label, arguments, peer in cases:
        ours, theirs = [], []
        for _ in range(RUNS):
            ours.append(float(subprocess.check_output([bench, *arguments])))
            theirs.append(seconds(peer))
        print(
            f"{label:24}Lockstep {1e3 * statistics.median(ours):6.1f} ms"
            f"   peer {1e3 * statistics.median(theirs):6.1f} ms"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir=sys.argv[2] if len(sys.argv) > 2 else None) as scratch:
        main(sys.argv[1], Path(scratch))
        time_store(sys.argv[1], Path(scratch))
