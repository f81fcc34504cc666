"""Times NVIDIA's NPP on the filters of processing.cpp, through ctypes on CuPy's arrays.

NPP has several routes to most filters. Each is timed and checked against NumPy, and the fastest
that agrees is reported. A route either replicates each image's border, with a call for each image,
or takes the stack as one tall image, which gets the borders wrong.
"""

import ctypes
import functools
import importlib
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from peer_runner import median_seconds

cp = importlib.import_module("cupy")
np = importlib.import_module("numpy")

IMAGES, SIDE = 64, 2048
LINE_BYTES = 4 * SIDE
BORDER_REPLICATE = 2
CHECKED_SIDE = 128

# A pass filters its first argument into its second.
Pass = Callable[[Any, Any], None]


class Pair(ctypes.Structure):
    """NppiSize or NppiPoint."""

    _fields_ = [("x", ctypes.c_int), ("y", ctypes.c_int)]


class StreamContext(ctypes.Structure):
    _fields_ = [
        ("stream", ctypes.c_void_p),
        ("device", ctypes.c_int),
        ("multiprocessors", ctypes.c_int),
        ("threads_per_multiprocessor", ctypes.c_int),
        ("threads_per_block", ctypes.c_int),
        ("shared_bytes_per_block", ctypes.c_size_t),
        ("major", ctypes.c_int),
        ("minor", ctypes.c_int),
        ("stream_flags", ctypes.c_uint),
        ("reserved", ctypes.c_int),
    ]


class NppError(Exception):
    pass


@functools.cache
def library(name: str) -> ctypes.CDLL:
    major = cp.cuda.runtime.runtimeGetVersion() // 1000
    try:
        return ctypes.CDLL(f"lib{name}.so.{major}")
    except OSError as error:
        raise ModuleNotFoundError(str(error), name=f"lib{name}.so.{major}") from error


def version() -> str:
    function = library("nppc").nppGetLibVersion
    function.restype = ctypes.POINTER(ctypes.c_int)
    return ".".join(map(str, function()[:3]))


@functools.cache
def default_stream() -> StreamContext:
    index = cp.cuda.runtime.getDevice()
    device = cp.cuda.runtime.getDeviceProperties(index)
    limits = ("multiProcessorCount", "maxThreadsPerMultiProcessor", "maxThreadsPerBlock")
    keys = (*limits, "sharedMemPerBlock", "major", "minor")
    return StreamContext(None, index, *(device[key] for key in keys))


def call(name: str, *arguments: object) -> None:
    module = library("nppif" if name.startswith("Filter") else "nppim")
    status = module[f"nppi{name}_32f_C1R_Ctx"](*arguments, default_stream())
    if status != 0:
        raise NppError(f"{name} returned {status}")


def pointer(array: Any, offset: int = 0) -> ctypes.c_void_p:
    return ctypes.c_void_p(array.data.ptr + offset)


def window(width: int, height: int) -> tuple[Pair, Pair]:
    """A window's size and its anchor."""
    return Pair(width, height), Pair(width // 2, height // 2)


class Passes:
    """Makes passes that all treat the borders in one way."""

    def __init__(self, borders: bool) -> None:
        self.suffix = "Border" if borders else ""
        self.border = (BORDER_REPLICATE,) if borders else ()
        self.region = Pair(SIDE, SIDE if borders else IMAGES * SIDE)
        self.source_extent = (self.region, Pair(0, 0)) if borders else ()

    def make(self, name: str, *parameters: Any) -> Pass:
        def run(source: Any, target: Any) -> None:
            rest = [pointer(p) if isinstance(p, cp.ndarray) else p for p in parameters]
            for offset in range(0, source.nbytes, self.region.y * LINE_BYTES):
                reads = (pointer(source, offset), LINE_BYTES, *self.source_extent)
                writes = (pointer(target, offset), LINE_BYTES, self.region)
                call(name + self.suffix, *reads, *writes, *rest, *self.border)

        return run

    def median(self, side: int) -> Pass:
        size, anchor = window(side, side)
        needed = ctypes.c_uint()
        query = f"FilterMedian{self.suffix}GetBufferSize"
        call(query, self.region, size, ctypes.byref(needed), *self.border)
        return self.make("FilterMedian", size, anchor, cp.empty(max(needed.value, 1), cp.uint8))

    def gaussian(self, taps: Any) -> list[Pass]:
        return [self.make("FilterGaussAdvanced", len(taps), cp.asarray(taps))]

    def separable(self, taps: Any) -> list[Pass]:
        parameters = (cp.asarray(taps), len(taps), len(taps) // 2)
        return [self.make(name, *parameters) for name in ("FilterRow", "FilterColumn")]

    def masked(self, name: str, mask: Any) -> Pass:
        return self.make(name, cp.asarray(mask.astype(np.uint8)), *window(*mask.shape[::-1]))

    def open_by_masks(self, shapes: list[tuple[int, int]]) -> list[Pass]:
        return [self.masked(name, np.ones(s)) for name in ("Erode", "Dilate") for s in shapes]

    def open_by_boxes(self, shapes: list[tuple[int, int]]) -> list[Pass]:
        return [self.make(name, *window(*s)) for name in ("FilterMin", "FilterMax") for s in shapes]


class Filter(NamedTuple):
    label: str
    reference: Callable[[Any], Any]  # gives the pixels whose windows lie inside an image
    routes: dict[str, Callable[[Passes], list[Pass]]]
    subtracted: bool = False  # whether the result is the input less the last pass's output


def windows(image: Any, height: int, width: int) -> Any:
    return np.lib.stride_tricks.sliding_window_view(image, (height, width))


def middle(image: Any, side: int) -> Any:
    margin = (len(image) - side) // 2
    return image[margin : margin + side, margin : margin + side]


def median(side: int) -> Filter:
    return Filter(
        f"median {side}x{side}",
        lambda image: np.median(windows(image, side, side), (2, 3)),
        {"FilterMedian": lambda passes: [passes.median(side)]},
    )


def opening(label: str, side: int, subtracted: bool) -> Filter:
    def reference(image: Any) -> Any:
        opened = windows(windows(image, side, side).min((2, 3)), side, side).max((2, 3))
        return middle(image, len(opened)) - opened if subtracted else opened

    square, lines = [(side, side)], [(side, 1), (1, side)]
    routes: dict[str, Callable[[Passes], list[Pass]]] = {
        "Erode and Dilate by lines": lambda passes: passes.open_by_masks(lines),
        "FilterMin and FilterMax by lines": lambda passes: passes.open_by_boxes(lines),
    }
    if side <= 11:  # A large square costs many times what its two lines do.
        routes["Erode and Dilate"] = lambda passes: passes.open_by_masks(square)
        routes["FilterMin and FilterMax"] = lambda passes: passes.open_by_boxes(square)
    return Filter(label, reference, routes, subtracted)


def filters() -> list[Filter]:
    taps = np.exp(-0.5 * (np.arange(-8, 9) / 2) ** 2)
    taps = (taps / taps.sum()).astype(np.float32)
    disc = ((np.indices((11, 11)) - 5) ** 2).sum(0) <= 25
    gaussian = Filter(
        "gaussian sigma 2",
        lambda image: windows(image, len(taps), len(taps)) @ taps @ taps,
        {
            "FilterGaussAdvanced": lambda passes: passes.gaussian(taps),
            "FilterRow and FilterColumn": lambda passes: passes.separable(taps),
        },
    )
    erosion = Filter(
        "morphology erode disc 11",
        lambda image: windows(image, *disc.shape)[:, :, disc].min(2),
        {"Erode": lambda passes: [passes.masked("Erode", disc)]},
    )
    box = opening("morphology open 5x5", 5, False)
    return [median(3), median(5), gaussian, box, erosion, opening("top_hat 51x51", 51, True)]


def guarded_stack() -> Any:
    """A stack with a spare image at each end, for the routes that read beyond the borders."""
    return cp.zeros((IMAGES + 2, SIDE, SIDE), cp.float32)[1:-1]


def apply(passes: list[Pass], subtracted: bool, source: Any, scratch: list[Any]) -> Any:
    result = source
    for index, one in enumerate(passes):
        one(result, scratch[index % 2])
        result = scratch[index % 2]
    return cp.subtract(source, result, out=result) if subtracted else result


def time_routes(work: Filter, source: Any, scratch: list[Any]) -> Iterator[tuple[float, str]]:
    checked = np.s_[-1, :CHECKED_SIDE, :CHECKED_SIDE]
    expected = work.reference(source[checked].get())
    for name, route in work.routes.items():
        for borders in (True, False):
            label = f"{name}, {'with' if borders else 'without'} borders"
            for stack in scratch:
                stack.fill(0)
            try:
                passes = route(Passes(borders))
                run = functools.partial(apply, passes, work.subtracted, source, scratch)
                result = middle(run()[checked].get(), len(expected))
                if not np.allclose(result, expected, rtol=0, atol=1e-5):
                    raise NppError("its result differs from NumPy's")
                yield median_seconds(run, cp.cuda.Device().synchronize), label
            except NppError as error:
                print(f"  {work.label} by NPP's {label} was not timed: {error}", flush=True)


def fastest_routes() -> Iterator[tuple[str, float, str]]:
    """Gives each filter's label, seconds and route: the fastest, then the fastest with borders."""
    peer = f"NPP {version()}"
    source, *scratch = (guarded_stack() for _ in range(3))
    source[...] = cp.random.random(source.shape, cp.float32)
    for work in filters():
        for seconds, route in sorted(time_routes(work, source, scratch)):
            yield work.label, seconds, f"{peer}, {route}"
            if route.endswith("with borders"):
                break
