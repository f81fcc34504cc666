"""Times NPP, cuCIM, CuPy, PyTorch and OpenCV, where installed, on the work of processing.cpp.

usage: processing_peers.py [BENCHMARK | PEER]...

Data is float32, random, and on the device beforehand. Each figure is the median of 5 calls after a
warm-up. An iteration is the textbook one, written with the library's own operations.
"""

import importlib
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from peer_runner import Job, median_seconds, run_jobs

Work = dict[str, Callable[[], object]]


def report(label: str, seconds: float, peer: str) -> None:
    print(f"  {label:<44}{1e3 * seconds:>10.3f} ms  {peer}", flush=True)


def disc(xp: Any) -> Any:
    return ((xp.indices((11, 11)) - 5) ** 2).sum(0) <= 25


def cupy_images(cp: Any) -> Work:
    nd = importlib.import_module("cupyx.scipy.ndimage")
    a = cp.random.random((64, 2048, 2048), cp.float32)
    mask = a > 0.9
    labels = nd.label(mask)[0].ravel()
    band = cp.random.random((2048, 1025), cp.float32)
    turn = cp.asarray([[1, 0, 0], [0, 0.98, 0.17], [0, -0.17, 0.98]])
    footprint = disc(cp)[None]
    edge = cp.asarray([[[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]]], cp.float32)
    return {
        "median 3x3": lambda: nd.median_filter(a, (1, 3, 3)),
        "median 5x5": lambda: nd.median_filter(a, (1, 5, 5)),
        "median 3x3x3": lambda: nd.median_filter(a, 3),
        "gaussian sigma 2": lambda: nd.gaussian_filter(a, (0, 2, 2)),
        "gaussian 3-D sigma 1": lambda: nd.gaussian_filter(a, 1),
        "unsharp sigma 2": lambda: 2 * a - nd.gaussian_filter(a, (0, 2, 2)),
        "gradient_magnitude": lambda: cp.hypot(
            nd.correlate(a, edge), nd.correlate(a, edge.swapaxes(1, 2))
        ),
        "morphology open 5x5": lambda: nd.grey_opening(a, (1, 5, 5)),
        "morphology erode disc 11": lambda: nd.grey_erosion(a, footprint=footprint),
        "top_hat 51x51": lambda: nd.white_tophat(a, (1, 51, 51)),
        "bandpass": lambda: cp.fft.irfft2(cp.fft.rfft2(a) * band),
        "crop": lambda: a[:, 100:1900, 100:1900].copy(),
        "pad": lambda: cp.pad(a, ((0, 0), (16, 16), (16, 16)), "symmetric"),
        "flip": lambda: a[:, :, ::-1].copy(),
        "resize to 75%": lambda: nd.zoom(
            a, (1, 0.75, 0.75), order=1, mode="nearest", grid_mode=True
        ),
        "affine": lambda: nd.affine_transform(a, turn, order=1, mode="grid-constant"),
        "undo_drift": lambda: nd.shift(a, (0, 1.5, 2.5), order=1, mode="nearest"),
        "cast to uint16": lambda: a.astype(cp.uint16),
        "otsu": lambda: cp.histogram(a, 256),
        "threshold": lambda: a > 0.9,
        "label": lambda: nd.label(mask),
        "regions": lambda: cp.bincount(labels, a.ravel()) / cp.bincount(labels),
    }


def cucim_work(cucim: Any) -> Work:
    """Only the work on volumes, which NPP lacks. On images NPP is faster."""
    cp = importlib.import_module("cupy")
    gaussian = importlib.import_module("cucim.skimage.filters").gaussian
    a = cp.random.random((64, 2048, 2048), cp.float32)
    return {"gaussian 3-D sigma 1": lambda: gaussian(a, sigma=1, mode="reflect")}


def cupy_solvers(cp: Any) -> Work:
    convolve = importlib.import_module("cupyx.scipy.signal").fftconvolve
    sparse = importlib.import_module("cupyx.scipy.sparse")
    y = cp.random.random((128, 512, 512), cp.float32)
    psf = cp.random.random((31, 31, 31), cp.float32)
    flipped = psf[::-1, ::-1, ::-1].copy()
    transfer = cp.fft.rfftn(psf, y.shape)
    side = 1_000_000
    columns = cp.sort(cp.random.randint(0, side, (side, 32), cp.int32), 1).ravel()
    starts = cp.arange(side + 1, dtype=cp.int32) * 32
    thin = sparse.csr_matrix(
        (cp.random.random(32 * side, cp.float32), columns, starts), (side, side)
    )
    dense = cp.random.random((8192, 8192), cp.float32)

    def periodic(x: Any) -> Any:
        return cp.fft.irfftn(cp.fft.rfftn(x) * transfer)

    def wiener() -> Any:
        h = cp.fft.rfftn(psf, y.shape)
        return cp.fft.irfftn(cp.fft.rfftn(y) * h.conj() / (abs(h) ** 2 + 0.01))

    def mlem(x: Any = dense[0]) -> Any:
        return x * (dense.T @ (x / (dense @ x))) / x

    adjoint = thin.T.tocsr()
    return {
        "richardson_lucy iteration": lambda: (
            y * convolve(y / convolve(y, psf, "same"), flipped, "same")
        ),
        "richardson_lucy periodic iteration": lambda: y * periodic(y / periodic(y)),
        "wiener periodic": wiener,
        "cgls dense iteration": cgls(dense.dot, dense.T.dot, dense[0], dense[1]),
        "mlem dense iteration": mlem,
        "cgls sparse iteration": cgls(thin.dot, adjoint.dot, y.ravel()[:side], y.ravel()[:side]),
    }


def cgls(
    apply: Callable[[Any], Any], adjoint: Callable[[Any], Any], p: Any, r: Any
) -> Callable[[], object]:
    def step() -> object:
        q = apply(p)
        length = 1 / (abs(q) ** 2).sum()
        s = adjoint(r - length * q)
        squares = float((abs(s) ** 2).sum())
        return p + length * p, s + squares * p

    return step


def torch_work(torch: Any) -> Work:
    nn = torch.nn.functional
    a = torch.rand(64, 1, 2048, 2048, device="cuda")
    tall = torch.rand(65536, 256, device="cuda")
    tall64 = tall.double()
    square = torch.rand(8192, 8192, device="cuda")
    k = torch.rand(32, 16, 256, 256, device="cuda", dtype=torch.complex64)
    maps, mask = k[0], k[:, :1].real > 0.75

    def svt(matrix: Any) -> Any:
        u, s, v = torch.linalg.svd(matrix, full_matrices=False)
        return u * (s - 0.001 * s[0]).clamp(min=0) @ v

    def centred(x: Any, transform: Any = torch.fft.fft2) -> Any:
        return torch.fft.fftshift(
            transform(torch.fft.ifftshift(x, (-2, -1)), norm="ortho"), (-2, -1)
        )

    def combined(y: Any) -> Any:
        return (maps.conj() * centred(mask * y, torch.fft.ifft2)).sum(1, keepdim=True)

    def undersample() -> Any:
        lines = torch.multinomial(tall[:32], 64)
        return k * torch.zeros(32, 256, device="cuda").scatter_(1, lines, 1)[:, None, :, None]

    def sketch() -> Any:
        u, s, v = torch.svd_lowrank(square, 20, 3)
        return u[:, :10] * s[:10] @ v[:, :10].T

    def rescale() -> Any:
        low, high = torch.aminmax(a)
        return (a - low) / (high - low)

    return {
        "bin": lambda: nn.avg_pool2d(a, 2),
        "resize to 75%": lambda: nn.interpolate(a, scale_factor=0.75, mode="bilinear"),
        "flip": lambda: a.flip(-1),
        "pad": lambda: nn.pad(a, (16, 16, 16, 16), "reflect"),
        "rescale": rescale,
        "otsu": lambda: torch.histc(a, 256),
        "svt 65536x256": lambda: svt(tall),
        "svt 65536x256 float64": lambda: svt(tall64),
        "svd 65536x256": lambda: torch.linalg.svd(tall, full_matrices=False),
        "randomized_svd 8192x8192": sketch,
        "complex_part": k.abs,
        "centred_fft": lambda: centred(k),
        "root_sum_squares": lambda: torch.linalg.vector_norm(k, dim=1),
        "undersample": undersample,
        "sense iteration": cgls(lambda x: mask * centred(maps * x), combined, k[:, :1], k),
    }


def opencv_work(cv: Any) -> Work:
    np = importlib.import_module("numpy")
    images = np.random.default_rng(1).random((4, 2048, 2048), np.float32)
    footprint = disc(np).astype(np.uint8)
    rows: dict[str, Callable[[Any], object]] = {
        "median 3x3": lambda a: cv.medianBlur(a, 3),
        "median 5x5": lambda a: cv.medianBlur(a, 5),
        "gaussian sigma 2": lambda a: cv.GaussianBlur(a, (17, 17), 2),
        "unsharp sigma 2": lambda a: cv.addWeighted(a, 2, cv.GaussianBlur(a, (17, 17), 2), -1, 0),
        "gradient_magnitude": lambda a: cv.magnitude(cv.Sobel(a, -1, 1, 0), cv.Sobel(a, -1, 0, 1)),
        "bilateral sigma 2": lambda a: cv.bilateralFilter(a, 7, 0.1, 2),
        "morphology open 5x5": lambda a: cv.morphologyEx(a, cv.MORPH_OPEN, np.ones((5, 5))),
        "morphology erode disc 11": lambda a: cv.erode(a, footprint),
        "top_hat 51x51": lambda a: cv.morphologyEx(a, cv.MORPH_TOPHAT, np.ones((51, 51))),
    }

    def on_all(work: Callable[[Any], object]) -> Callable[[], object]:
        return lambda: [work(image) for image in images]

    return {label: on_all(work) for label, work in rows.items()}


def waiter(name: str, peer: Any) -> Any:
    if name in ("cupy", "cucim"):
        return importlib.import_module("cupy").cuda.Device().synchronize
    return peer.cuda.synchronize if name == "torch" else lambda: None


def time_module(name: str, rows: Callable[[Any], Work]) -> None:
    peer = importlib.import_module(name)
    for label, work in rows(peer).items():
        report(label, median_seconds(work, waiter(name, peer)), f"{name} {peer.__version__}")


def time_npp() -> None:
    for row in importlib.import_module("npp_filters").fastest_routes():
        report(*row)


JOBS = [
    Job("filters", "opencv", partial(time_module, "cv2", opencv_work)),
    Job("processing", "npp", time_npp),
    Job("processing", "cucim", partial(time_module, "cucim", cucim_work)),
    Job("processing", "cupy", partial(time_module, "cupy", cupy_images)),
    Job("processing", "cupy", partial(time_module, "cupy", cupy_solvers)),
    Job("processing", "torch", partial(time_module, "torch", torch_work)),
]

if __name__ == "__main__":
    run_jobs(JOBS, sys.argv[1:])
