"""Times what the installed Python package adds to its kernels: python_calls.py LOCKSTEP_BENCH.

Each figure is the median of repeated calls, each with the wait for its end.
"""

import functools
import importlib
import inspect
import math
import statistics
import subprocess
import sys
import time
from collections.abc import Callable

cupy, lockstep, numpy, torch = map(importlib.import_module, ("cupy", "lockstep", "numpy", "torch"))


def seconds_of(work: Callable[[], object], repeats: int) -> float:
    wait = cupy.cuda.Stream.null.synchronize
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        wait()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


def stage_call(program: str, kind: str, images: int, side: int) -> None:
    in_cpp = float(subprocess.check_output([program, "call", kind, str(images), str(side)]))
    stage = getattr(lockstep.stages, kind)
    options = {"dimensions": 2} if "dimensions" in inspect.signature(stage).parameters else {}
    array = cupy.random.default_rng(1).random((images, side, side), cupy.float32)
    ours = seconds_of(functools.partial(stage, array, **options), 200)
    work = f"{kind}, {images} x {side}^2"
    print(f"  {work:<36}{1e6 * in_cpp:>10.0f}{1e6 * ours:>10.0f}{1e6 * (ours - in_cpp):>+10.0f} us")


def projector_pass(shape: tuple[int, ...], batch: int, views: int, **geometry: object) -> None:
    angles = numpy.linspace(0, (2 if geometry else 1) * math.pi, views, endpoint=False)
    projector = lockstep.operators.Projector(shape, angles, **geometry)
    volume = torch.rand(batch, *shape, device="cuda", requires_grad=True)
    gradient = torch.rand(batch, *projector.range_shape, device="cuda")

    def both() -> None:
        torch.autograd.grad(projector(volume), volume, gradient)

    seconds = seconds_of(both, 9)
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        seconds_of(both, 3)
    kernels = (
        1e-6
        / 3
        * sum(
            event.device_time
            for event in profile.events()
            if "project_" in event.name
            and "_kernel" in event.name
            and "each_kernel" not in event.name
        )
    )
    work = f"{geometry.get('beam', 'parallel')}, {batch} x {shape}, {views} views"
    print(
        f"  {work:<46}{1e3 * kernels:>10.2f}{1e3 * seconds:>10.2f} ms{seconds / kernels - 1:>+8.1%}"
    )


def main() -> None:
    print("A stage in C++, and on CuPy arrays")
    for kind in ("gaussian", "median", "fft2", "transpose", "morphology"):
        for images, side in ((1, 256), (64, 2048)):
            stage_call(sys.argv[1], kind, images, side)
    print("A projector's two kernels, and its forward and backward pass in PyTorch")
    projector_pass((64, 2048, 2048), 1, 1536)
    cone = {
        "source_distance": 1500,
        "detector_distance": 2250,
        "pixel": 1,
        "rows": 768,
        "columns": 768,
    }
    projector_pass((512, 512, 512), 1, 720, beam="cone", **cone)
    projector_pass((512, 512), 32, 720)
    projector_pass((256, 256), 8, 180)


if __name__ == "__main__":
    main()
