"""Times what the installed Python package adds to its kernels: python_calls.py LOCKSTEP_BENCH.

Each figure is the median of repeated calls, each with the wait for its end. For a stage it is the
least of five such medians, on both sides.
"""

import functools
import importlib
import math
import re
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
    stage = getattr(lockstep.stages, kind)
    array = cupy.random.default_rng(1).random((images, side, side), cupy.float32)
    in_cpp = min(
        map(float, subprocess.check_output([program, "call", kind, str(images), str(side)]).split())
    )
    ours = min(seconds_of(functools.partial(stage, array), 40) for _ in range(5))
    work = f"{kind}, {images} x {side}^2"
    print(f"  {work:<36}{1e6 * in_cpp:>10.0f}{1e6 * ours:>10.0f}{1e6 * (ours - in_cpp):>+10.0f} us")


def projector_pass(
    shape: tuple[int, ...], batch: int, views: int, **geometry: object
) -> Callable[[], None]:
    """Times the pass, and returns what times its kernels. The profiler slows all later launches."""
    angles = numpy.linspace(0, (2 if geometry else 1) * math.pi, views, endpoint=False)
    projector = lockstep.operators.Projector(shape, angles, **geometry)
    volume = torch.rand(batch, *shape, device="cuda", requires_grad=True)
    gradient = torch.rand(batch, *projector.range_shape, device="cuda")

    def both() -> None:
        torch.autograd.grad(projector(volume), volume, gradient)

    seconds = seconds_of(both, 5 if math.prod(shape) > 1e7 else 50)

    def report() -> None:
        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
            seconds_of(both, 3)
        names = re.compile(r"(project_\w+|sheet)_kernel")
        own = (event for event in profile.events() if names.search(event.name))
        kernels = 1e-6 / 3 * sum(event.device_time for event in own)
        work = f"{geometry.get('beam', 'parallel')}, {batch} x {shape}, {views} views"
        times = f"{1e3 * kernels:>10.2f}{1e3 * seconds:>10.2f} ms"
        print(f"  {work:<46}{times}{seconds / kernels - 1:>+8.1%}")

    return report


def main() -> None:
    print("A stage in C++, and on CuPy arrays")
    for kind in ("gaussian", "median", "fft2", "transpose", "morphology"):
        for images, side in ((1, 256), (64, 2048)):
            stage_call(sys.argv[1], kind, images, side)
    print("A projector's two kernels, and its forward and backward pass in PyTorch")
    cone = {"source_distance": 1500, "detector_distance": 2250, "pixel": 1}
    for report in [
        projector_pass((64, 2048, 2048), 1, 1536),
        projector_pass((512, 512, 512), 1, 720, beam="cone", rows=768, columns=768, **cone),
        projector_pass((1024, 1024), 16, 720),
        projector_pass((512, 512), 32, 720),
        projector_pass((256, 256), 8, 180),
    ]:
        report()


if __name__ == "__main__":
    main()
