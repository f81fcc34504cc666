"""Times cufinufft, where it is installed, on the work of `lockstep-bench nufft`.

usage: nufft_peers.py [nufft | cufinufft]

Its plan and its sorted points are made beforehand. Each method and grid is tried at a tolerance of
1e-5, and the error is that of the forward transform at some samples, against their direct sums.
"""

import importlib
import itertools
import math
import sys
from functools import partial
from typing import Any

from peer_runner import Job, median_seconds, run_jobs


def spokes(shots: int, readout: int, dimensions: int) -> list[Any]:
    """The points of nufft.cpp in radians per pixel, along the image's axes in their order."""
    cupy = importlib.import_module("cupy")
    shot = cupy.arange(shots)[:, None]
    along = 2 * math.pi * (cupy.arange(readout) / readout - 0.5)
    z = shot * 0.465571232 % 1 if dimensions == 3 else 0 * shot
    angle = math.pi * shot * (2 * 0.682327804 if dimensions == 3 else (5**0.5 - 1) / 2)
    across = cupy.sqrt(1 - z * z)
    ways = (z, across * cupy.sin(angle), across * cupy.cos(angle))[-dimensions:]
    return [(along * way).astype(cupy.float32).ravel() for way in ways]


def forward_error(image: Any, points: list[Any], samples: Any) -> float:
    cupy = importlib.import_module("cupy")
    picked = cupy.linspace(0, len(samples) - 1, 61).astype(int)
    sums = cupy.broadcast_to(image, (len(picked), *image.shape))
    for k in reversed(points):
        offsets = cupy.arange(sums.shape[-1]) - sums.shape[-1] // 2
        waves = cupy.exp(-1j * k[picked, None].astype(float) * offsets)
        sums = (sums * waves.reshape(len(picked), *[1] * (sums.ndim - 2), -1)).sum(-1)
    return float(cupy.linalg.norm(samples[picked] - sums) / cupy.linalg.norm(sums))


def time_cufinufft(images: int, shape: tuple[int, ...], shots: int, readout: int) -> None:
    cufinufft = importlib.import_module("cufinufft")
    cupy = importlib.import_module("cupy")
    points = spokes(shots, readout, len(shape))
    parts = cupy.random.uniform(-1, 1, (images, *shape, 2), cupy.float32)
    pixels = parts.view(cupy.complex64)[..., 0]
    samples = cupy.empty((images, shots * readout), cupy.complex64)
    gridded = cupy.empty_like(pixels)
    for kind, method, grid in itertools.product((2, 1), (1, 2, 3), (2.0, 1.25)):
        if kind == 2 and method == 3:
            continue
        label = f"cufinufft type {kind}, {images} x {shape}, method {method}, grid {grid}"
        settings = {"gpu_method": method, "upsampfac": grid, "gpu_maxbatchsize": min(images, 32)}
        try:
            plan = cufinufft.Plan(kind, shape, images, 1e-5, dtype="complex64", **settings)
            plan.setpts(*points)
            work = partial(plan.execute, *((pixels, samples) if kind == 2 else (samples, gridded)))
            seconds = median_seconds(work, cupy.cuda.Device().synchronize)
        except RuntimeError as refusal:
            print(f"  {label}: {refusal}", flush=True)
            continue
        error = f"error {forward_error(pixels[0], points, samples[0]):.1e}" if kind == 2 else ""
        print(f"  {label:<64}{1e3 * seconds:>10.2f} ms  {error}", flush=True)


JOBS = [
    Job("nufft", "cufinufft", partial(time_cufinufft, 512, (256, 256), 402, 512)),
    Job("nufft", "cufinufft", partial(time_cufinufft, 1, (192, 192, 192), 26042, 384)),
]

if __name__ == "__main__":
    run_jobs(JOBS, sys.argv[1:])
