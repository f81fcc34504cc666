"""Times ASTRA, LEAP, nabu, ToMoBAR and tomocupy, where installed, on lockstep-bench's work.

usage: peers.py [BENCHMARK | PEER]...

GPU data is float32, random, and on the device beforehand. Each figure is the median of 5 calls
after a warm-up. A Fourier method's time is followed by its error on the phantom of phantom.py.
"""

import importlib
import math
import sys
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from peer_runner import Job, median_seconds, run_jobs


class Size(NamedTuple):
    columns: int
    rows: int
    views: int


def report(what: str, size: Size, work: Callable[[], object], wait: Callable[[], None]) -> None:
    median = median_seconds(work, wait)
    shape = f"{size.columns}^2 x {size.rows}, {size.views} angles"
    rate = size.columns**2 * size.rows * size.views / median / 1e9
    print(f"  {what:<36}{shape:<28}{1e3 * median:>10.2f} ms  {rate:.4g} GUPS", flush=True)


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


def nabu_gpu(module: str, method: str, size: Size) -> None:
    backprojector = getattr(importlib.import_module(f"nabu.reconstruction.{module}"), method)
    cupy = importlib.import_module("cupy")
    plan = backprojector((size.views, size.columns), filter_name="none")
    scan = cupy.random.random((size.rows, size.views, size.columns), cupy.float32)
    volume = cupy.zeros((size.rows, size.columns, size.columns), cupy.float32)

    def backproject() -> None:
        for sinogram, image in zip(scan, volume, strict=True):
            plan.backproj(sinogram, output=image)

    report(f"nabu {method}", size, backproject, cupy.cuda.Device().synchronize)


def report_fourier(what: str, size: Size, reconstruct: Callable[[Any], Any]) -> None:
    """Times a method on a CuPy scan of (row, angle, column), which it may overwrite."""
    cupy = importlib.import_module("cupy")
    phantom = importlib.import_module("phantom")
    scan = cupy.random.random((size.rows, size.views, size.columns), cupy.float32)
    report(what, size, lambda: reconstruct(scan), cupy.cuda.Device().synchronize)
    scan[...] = cupy.asarray(phantom.sinogram(size.views, size.columns))
    print(f"    {phantom.describe_error(reconstruct(scan)[-1].get())}", flush=True)


def tomobar_fourier(size: Size) -> None:
    tools = importlib.import_module("tomobar.methodsDIR_CuPy").RecToolsDIRCuPy(
        size.columns, 0, size.rows, 0.0, angles(size, math.pi), size.columns, "fourier"
    )
    report_fourier("ToMoBAR Fourier, its default window", size, tools.FOURIER_INV)


def tomocupy_fourier(method: str, size: Size) -> None:
    """The filter and the back projection, with all the rows in one chunk."""
    settings = importlib.import_module("tomocupy.global_vars")
    module = importlib.import_module("tomocupy.reconstruction.backproj_functions")
    cupy = importlib.import_module("cupy")
    vars(settings.args).update(
        reconstruction_algorithm=method, dtype="float32", fbp_filter="ramp", lamino_angle=0
    )
    middle = (size.columns - 1) / 2
    vars(settings.params).update(n=size.columns, center=middle, centeri=middle)
    vars(settings.params).update(nproj=size.views, ncproj=size.views, nz=size.rows, ncz=size.rows)
    settings.params.theta = angles(size, math.pi)
    functions = module.BackprojFunctions()
    volume = cupy.zeros((size.rows, size.columns, size.columns), cupy.float32)
    shifts = cupy.zeros(size.rows, cupy.float32)

    def reconstruct(scan: Any) -> Any:
        filtered = functions.fbp_filter_center(scan, shifts)
        functions.cl_rec.backprojection(volume, filtered, cupy.cuda.get_current_stream())
        return volume

    report_fourier(f"tomocupy filter + {method}", size, reconstruct)


def astra_work(what: str, size: Size, beam: str, geometry: Any) -> None:
    """Its solvers take arrays on the host, so an iteration is a tenth of what ten more add."""
    astra = importlib.import_module("astra")
    torch = importlib.import_module("torch")
    grid = astra.create_vol_geom(size.columns, size.columns, size.rows)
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
        work = partial(astra.algorithm.run, algorithm, iterations)
        name = f"ASTRA {beam} {what} x {iterations}"
        report(name, size, work, torch.cuda.synchronize)
    astra.algorithm.delete(algorithm)
    astra.data3d.delete([scan_id, volume_id])


def astra_parallel(what: str, size: Size) -> None:
    astra = importlib.import_module("astra")
    views = angles(size, math.pi)
    geometry = astra.create_proj_geom("parallel3d", 1.0, 1.0, size.rows, size.columns, views)
    astra_work(what, size, "parallel", geometry)


def astra_cone_geometry(size: Size) -> Any:
    astra = importlib.import_module("astra")
    views = angles(size, 2 * math.pi)
    return astra.create_proj_geom("cone", 4 / 3, 4 / 3, 768, 768, views, 1500, 1500)


def astra_cone(what: str, size: Size) -> None:
    astra_work(what, size, "cone", astra_cone_geometry(size))


def astra_tilted_cone(what: str, size: Size) -> None:
    """The cone as vectors, with its detector turned by 2 degrees in its own plane."""
    geometry = importlib.import_module("astra").geom_2vec(astra_cone_geometry(size))
    vectors = geometry["Vectors"]
    u, v = vectors[:, 6:9].copy(), vectors[:, 9:12].copy()
    cos, sin = math.cos(math.radians(2)), math.sin(math.radians(2))
    vectors[:, 6:9], vectors[:, 9:12] = cos * u + sin * v, cos * v - sin * u
    astra_work(what, size, "tilted cone_vec", geometry)


FULL = Size(2048, 64, 1536)
SLICE = FULL._replace(rows=1)
CONE = Size(512, 512, 720)
ITERATED = Size(1024, 64, 360)

JOBS = [
    Job("cpu", "astra-cpu", partial(astra_cpu, Size(1024, 1, 720))),
    Job("cuda", "nabu", partial(nabu_gpu, "fbp", "CudaBackprojector", FULL)),
    Job("cuda", "nabu", partial(nabu_gpu, "hbp", "HierarchicalBackprojector", FULL)),
    Job("cuda", "leap", partial(leap_gpu, FULL)),
    Job("beams", "tomocupy", partial(tomocupy_fourier, "lprec", FULL)),
    Job("beams", "tomocupy", partial(tomocupy_fourier, "fourierrec", FULL)),
    Job("beams", "tomobar", partial(tomobar_fourier, FULL)),
    Job("beams", "astra", partial(astra_parallel, "FP3D", FULL)),
    Job("cuda beams", "astra", partial(astra_parallel, "BP3D", FULL)),
    Job("beams", "astra", partial(astra_parallel, "FP3D", SLICE)),
    Job("cuda beams", "astra", partial(astra_parallel, "BP3D", SLICE)),
    Job("beams", "astra", partial(astra_cone, "FP3D", CONE)),
    Job("beams", "astra", partial(astra_cone, "BP3D", CONE)),
    Job("beams", "astra", partial(astra_tilted_cone, "BP3D", CONE)),
    Job("beams", "astra", partial(astra_cone, "FDK", CONE)),
    Job("beams", "astra-solvers", partial(astra_parallel, "SIRT3D", ITERATED)),
    Job("beams", "astra-solvers", partial(astra_parallel, "CGLS3D", ITERATED)),
]

if __name__ == "__main__":
    run_jobs(JOBS, sys.argv[1:])
