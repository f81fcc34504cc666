"""Prints the errors of fbp_filter followed by fourier_backproject, at the benchmark's size.

usage: fourier_accuracy.py LOCKSTEP [BACKEND]

The error on the phantom is measured as peers.py measures the peers', and includes the blur of
linear interpolation, which the stage imitates. The error against the sums that define the two
stages is that of gridding and rounding alone. White noise tests it at every frequency.
"""

import importlib
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import phantom

np = importlib.import_module("numpy")

COLUMNS, ROWS, VIEWS = 2048, 4, 1536
PADDED = 2 * COLUMNS
SAMPLED_PIXELS = 64

PIPELINE = """
format = 1

[inputs]
scan = { path = "scan.npy", axes = ["angle", "row", "column"] }
angles = { start = 0, stop = 180, endpoint = false, unit = "degrees" }

[[stage]]
kind = "fbp_filter"
input = "scan"
window = "ramp"
detector = "centred"

[[stage]]
kind = "fourier_backproject"
"""


def reconstruct(lockstep: str, backend: str, sinogram: Any) -> Any:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        np.save(folder / "scan.npy", np.repeat(sinogram[:, None], ROWS, 1))
        (folder / "fourier.toml").write_text(PIPELINE)
        command = [lockstep, "run", f"{folder}/fourier.toml", "--backend", backend]
        done = subprocess.run([*command, "-o", f"{folder}/out.npy"], capture_output=True, text=True)
        if done.returncode != 0:
            sys.exit(f"{lockstep} failed:\n{done.stdout}{done.stderr}")
        return np.load(folder / "out.npy")[-1]


def ramp_filter(sinogram: Any) -> Any:
    lag = np.fft.fftfreq(PADDED, 1 / PADDED)
    response = np.zeros(PADDED)
    response[0] = 0.25
    response[1::2] = -1 / (np.pi * lag[1::2]) ** 2
    spectra = np.fft.rfft(sinogram.astype(np.float64), PADDED) * np.fft.rfft(response)
    return np.fft.irfft(spectra)[:, :COLUMNS] * np.pi / VIEWS


def defining_sums(sinogram: Any, x: Any, y: Any) -> Any:
    """Sums each filtered view's Fourier series at the points (x, y), in float64."""
    frequencies = np.arange(PADDED // 2 - 3)
    series = np.fft.rfft(ramp_filter(sinogram), PADDED)[:, frequencies]
    series *= np.sinc(frequencies / PADDED) ** 2 / PADDED
    series[:, 1:] *= 2  # The negative frequencies are the conjugates.
    angle = phantom.angles(VIEWS)[:, None]
    column = (COLUMNS - 1) / 2 + x * np.cos(angle) - y * np.sin(angle)
    phase = np.exp(2j * np.pi * column / PADDED)
    total = np.zeros_like(phase)
    for coefficients in series.T[::-1]:  # Horner's rule
        total *= phase
        total += coefficients[:, None]
    return total.real.sum(0)


def error_against_sums(image: Any, sinogram: Any) -> float:
    inside = np.argwhere(phantom.inscribed_circle(COLUMNS))
    j, i = np.random.default_rng(1).choice(inside, SAMPLED_PIXELS, replace=False).T
    at = phantom.positions(COLUMNS)
    return phantom.relative_rms(image[j, i], defining_sums(sinogram, at[i], at[j]))


def main(lockstep: str, backend: str = "cuda") -> None:
    blobs = phantom.sinogram(VIEWS, COLUMNS)
    noise = np.random.default_rng(1).standard_normal((VIEWS, COLUMNS), np.float32)
    image = reconstruct(lockstep, backend, blobs)
    on_blobs = error_against_sums(image, blobs)
    on_noise = error_against_sums(reconstruct(lockstep, backend, noise), noise)
    print(f"  fbp_filter + fourier on {backend}, {COLUMNS}^2 x {ROWS}, {VIEWS} angles")
    print(f"    {phantom.describe_error(image)}")
    print(
        f"    error against the defining sums in float64, at {SAMPLED_PIXELS} pixels:"
        f" {on_blobs:.1e} on the phantom, {on_noise:.1e} on white noise"
    )


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
