"""Times ASTRA, LEAP and ToMoBAR, where installed, on the work that lockstep-bench times.

GPU data is float32, random, and on the device beforehand. Each figure is the median of 5 calls
after a warm-up.
"""

import functools
import importlib
import math
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple


class Size(NamedTuple):
    columns: int
    rows: int
    views: int


def report(what: str, size: Size, work: Callable[[], object], wait: Callable[[], None]) -> None:
    seconds = []
    for _ in range(6):
        start = time.perf_counter()
        work()
        wait()
        seconds.append(time.perf_counter() - start)
    median = statistics.median(seconds[1:])
    shape = f"{size.columns}^2 x {size.rows}, {size.views} angles"
    rate = size.columns**2 * size.rows * size.views / median / 1e9
    print(f"  {what:<30}{shape:<28}{1e3 * median:>10.2f} ms  {rate:.4g} GUPS", flush=True)


def angles(size: Size, half_turn: float) -> Any:
    numpy = importlib.import_module("numpy")
    return numpy.linspace(0, half_turn, size.views, endpoint=False, dtype=numpy.float32)


def astra_cpu(size: Size) -> None:
    astra = importlib.import_module("astra")
    numpy = importlib.import_module("numpy")
    geometry = astra.create_proj_geom("parallel", 1.0, size.columns, angles(size, math.pi))
    image = astra.create_vol_geom(size.columns, size.columns)
    projector = astra.create_projector("linear", geometry, image)
    sinogram = numpy.random.default_rng(1).random((size.views, size.columns), numpy.float32)

    def backproject() -> None:
        astra.data2d.delete(astra.create_backprojection(sinogram, projector, returnData=False))

    report("ASTRA backproject, 1 core", size, backproject, lambda: None)


def astra_gpu(size: Size) -> None:
    astra = importlib.import_module("astra")
    torch = importlib.import_module("torch")
    geometry = astra.create_proj_geom(
        "parallel3d", 1.0, 1.0, size.rows, size.columns, angles(size, math.pi)
    )
    grid = astra.create_vol_geom(size.columns, size.columns, size.rows)
    projector = astra.create_projector("cuda3d", geometry, grid)
    scan = torch.rand(size.rows, size.views, size.columns, device="cuda")
    volume = torch.zeros(size.rows, size.columns, size.columns, device="cuda")

    def backproject() -> None:
        astra.projector3d.direct_BP(projector, scan, out=volume)

    report("ASTRA backproject", size, backproject, torch.cuda.synchronize)


def leap_gpu(size: Size) -> None:
    leap = importlib.import_module("leapctype").tomographicModels()
    torch = importlib.import_module("torch")
    middle = ((size.rows - 1) / 2, (size.columns - 1) / 2)
    leap.set_parallelbeam(size.views, size.rows, size.columns, 1.0, 1.0, *middle, angles(size, 180))
    leap.set_volume(size.columns, size.columns, size.rows, 1.0, 1.0)
    scan = torch.rand(size.views, size.rows, size.columns, device="cuda")
    volume = torch.zeros(size.rows, size.columns, size.columns, device="cuda")
    wait = torch.cuda.synchronize
    report("LEAP backproject", size, lambda: leap.backproject(scan, volume), wait)
    report("LEAP FBP", size, lambda: leap.FBP(scan, volume), wait)


def tomobar_fourier(size: Size) -> None:
    tools = importlib.import_module("tomobar.methodsDIR_CuPy").RecToolsDIRCuPy(
        size.columns, 0, size.rows, 0.0, angles(size, math.pi), size.columns, "fourier"
    )
    cupy = importlib.import_module("cupy")
    scan = cupy.random.random((size.rows, size.views, size.columns), cupy.float32)
    report("ToMoBAR Fourier", size, lambda: tools.FOURIER_INV(scan), cupy.cuda.Device().synchronize)


def astra_work(what: str, size: Size, geometry: Any, grid: Any) -> None:
    """Its solvers take arrays on the host, so an iteration is a tenth of what ten more add."""
    astra = importlib.import_module("astra")
    torch = importlib.import_module("torch")
    scan = torch.rand(*astra.geom_size(geometry), device="cuda")
    volume = torch.rand(*astra.geom_size(grid), device="cuda")
    iterative = what in ("SIRT3D", "CGLS3D")
    if iterative:
        scan, volume = scan.cpu().numpy(), volume.cpu().numpy()
    scan_id = astra.data3d.link("-sino", geometry, scan)
    volume_id = astra.data3d.link("-vol", grid, volume)
    config = astra.astra_dict(what + "_CUDA")
    config["ProjectionDataId"] = scan_id
    config["VolumeDataId" if what == "FP3D" else "ReconstructionDataId"] = volume_id
    algorithm = astra.algorithm.create(config)
    for iterations in (1, 11) if iterative else (1,):
        work = functools.partial(astra.algorithm.run, algorithm, iterations)
        name = f"ASTRA {geometry['type']} {what} x {iterations}"
        report(name, size, work, torch.cuda.synchronize)
    astra.algorithm.delete(algorithm)
    astra.data3d.delete([scan_id, volume_id])


def astra_parallel(what: str, size: Size) -> None:
    astra = importlib.import_module("astra")
    views = angles(size, math.pi)
    geometry = astra.create_proj_geom("parallel3d", 1.0, 1.0, size.rows, size.columns, views)
    astra_work(what, size, geometry, astra.create_vol_geom(size.columns, size.columns, size.rows))


def astra_cone(what: str, size: Size) -> None:
    astra = importlib.import_module("astra")
    views = angles(size, 2 * math.pi)
    geometry = astra.create_proj_geom("cone", 4 / 3, 4 / 3, 768, 768, views, 1500, 1500)
    astra_work(what, size, geometry, astra.create_vol_geom(size.columns, size.columns, size.rows))


def main(chosen: list[str]) -> None:
    full = Size(2048, 64, 1536)
    peers: list[tuple[str, Callable[[Size], None], Size]] = [
        ("cpu", astra_cpu, Size(1024, 1, 720)),
        ("cuda", astra_gpu, full),
        ("cuda", astra_gpu, full._replace(rows=1)),
        ("cuda", leap_gpu, full),
        ("beams", tomobar_fourier, full),
        ("beams", functools.partial(astra_parallel, "FP3D"), full),
        ("beams", functools.partial(astra_cone, "FDK"), Size(512, 512, 720)),
        ("beams", functools.partial(astra_cone, "FP3D"), Size(512, 512, 720)),
        ("beams", functools.partial(astra_cone, "BP3D"), Size(512, 512, 720)),
        ("beams", functools.partial(astra_parallel, "SIRT3D"), Size(1024, 64, 360)),
        ("beams", functools.partial(astra_parallel, "CGLS3D"), Size(1024, 64, 360)),
    ]
    print("peers")
    for backend, benchmark, size in peers:
        if backend not in chosen:
            continue
        try:
            benchmark(size)
        except ModuleNotFoundError as missing:
            print(f"  A peer was not timed: {missing.name} is not installed")


if __name__ == "__main__":
    main(sys.argv[1:] or ["cpu", "cuda", "beams"])
