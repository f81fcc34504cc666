"""A sum of Gaussian blobs, its exact projections, and the error of an image of it.

The blobs are smooth, so sampling them loses nothing, and the error is the method's own. The
geometry is that of the stage `backproject`, over half a turn.
"""

import importlib
import itertools
from typing import Any

np = importlib.import_module("numpy")

# Each blob's x, y and sigma, as parts of the inscribed circle's radius, and its height. No symmetry
# of the square maps the set to itself, and every blob ends well inside the circle.
BLOBS = (
    (0.05, -0.03, 0.14, 0.5),
    (-0.38, 0.22, 0.08, 0.8),
    (0.41, 0.33, 0.06, -0.6),
    (0.17, -0.58, 0.05, 1.0),
    (-0.52, -0.47, 0.04, 0.7),
    (0.74, -0.15, 0.03, 0.9),
    (-0.12, 0.79, 0.02, 1.0),
)
# The offsets of an image's centre that are tried along each axis, in pixels.
OFFSETS = (0.0, -0.5, 0.5, -1.0, 1.0)


def positions(size: int) -> Any:
    return np.arange(size) - (size - 1) / 2


def angles(views: int) -> Any:
    return np.linspace(0, np.pi, views, endpoint=False)


def inscribed_circle(size: int) -> Any:
    return np.hypot(positions(size), positions(size)[:, None]) <= (size - 1) / 2


def blobs(size: int) -> Any:
    return np.array(BLOBS) * (size / 2, size / 2, size / 2, 1)


def gaussian(distance: Any, sigma: Any) -> Any:
    return np.exp(-0.5 * (distance / sigma) ** 2)


def sinogram(views: int, columns: int) -> Any:
    """The line integrals in float32, with the axis at the detector's middle."""
    angle = angles(views)[:, None]
    total = np.zeros((views, columns))
    for x, y, sigma, height in blobs(columns):
        distance = positions(columns) - (x * np.cos(angle) - y * np.sin(angle))
        total += height * sigma * np.sqrt(2 * np.pi) * gaussian(distance, sigma)
    return total.astype(np.float32)


def truth(size: int, offset: tuple[float, ...], step: int) -> Any:
    """Every step-th pixel of the phantom, moved by the offset (y, x)."""
    x, y, sigma, height = blobs(size).T
    at = positions(size)[::step, None]
    return (height * gaussian(at - offset[0] - y, sigma)) @ gaussian(at - offset[1] - x, sigma).T


def relative_rms(values: Any, expected: Any) -> float:
    return float(np.linalg.norm(values - expected) / np.linalg.norm(expected))


def describe_error(image: Any) -> str:
    """States the relative RMS error inside the inscribed circle, in the image's own conventions.

    Libraries differ in orientation, centre and scale. So this takes the best of the square's 8
    symmetries and of OFFSETS, and fits the scale. It also gives the error without its mean, since
    a ramp filter that is inexact near the frequency 0 adds little but a constant.
    """
    if not (np.isfinite(image).all() and image.any()):
        return "the image of the phantom is empty or not finite"
    size = len(image)
    circle = inscribed_circle(size)

    def fit(candidate: tuple[Any, tuple[float, ...]], step: int) -> tuple[float, float, float]:
        oriented, offset = candidate
        inside = circle[::step, ::step]
        values = oriented[::step, ::step][inside].astype(np.float64)
        expected = truth(size, offset, step)[inside]
        scale = float(values @ expected / (expected @ expected))
        varying = np.stack([expected, np.ones_like(expected)], 1)
        gain, constant = np.linalg.solve(varying.T @ varying, varying.T @ values)
        without_constant = relative_rms((values - constant) / gain, expected)
        return relative_rms(values / scale, expected), without_constant, scale

    symmetries = [np.rot90(side, turns) for side in (image, image.T) for turns in range(4)]
    candidates = itertools.product(symmetries, itertools.product(OFFSETS, repeat=2))
    best = min(candidates, key=lambda candidate: fit(candidate, max(1, size // 128))[1])
    error, without_constant, scale = fit(best, 1)
    return (
        f"error {error:.1e} on the phantom, {without_constant:.1e} less a constant"
        f" (best of 8 orientations; fitted scale {scale:.6g} and offset {best[1]})"
    )
