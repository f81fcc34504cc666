"""Stages on a GPU use the caller's memory and stream, and do not wait."""

import gc
from concurrent.futures import ThreadPoolExecutor

import lockstep
import numpy as np
import pytest
import torch
from lockstep import stages
from lockstep.operators import Convolution, Encoding, Nufft, Projector

pytestmark = pytest.mark.usefixtures("gpu")
ANGLES = np.linspace(0, np.pi, 2000, endpoint=False)
WORK = {
    "gaussian": lambda: stages.gaussian,
    "median": lambda: stages.median,
    "morphology": lambda: stages.morphology,
    "fft2": lambda: stages.fft2,
    "reduce": lambda: stages.reduce,
    "minus_log": lambda: lambda x: stages.minus_log(x.abs() + 0.5),
    "projector": lambda: Projector((64, 64), ANGLES),
    "convolution": lambda: Convolution((64, 64), np.ones((9, 9))),
    "nufft": lambda: Nufft((64, 64), np.sin(np.arange(600.0).reshape(300, 2)) / 2),
    "encoding": lambda: Encoding(np.ones((2, 64, 64), np.complex64)),
}


def occupy_stream():
    torch.cuda._sleep(1_000_000_000)


@pytest.mark.filterwarnings("ignore::lockstep.LockstepWarning")
@pytest.mark.parametrize("name", WORK)
def test_work_is_queued_behind_the_callers(noise, name):
    work = WORK[name]()
    image = torch.tensor(noise(3, 64, 64), device="cuda")
    expected = work(image)
    torch.cuda.synchronize()
    with torch.cuda.stream(stream := torch.cuda.Stream()):
        late = torch.zeros_like(image)
        work(late)
        occupy_stream()
        late.copy_(image)
        result = work(late)
        assert not stream.query()
        assert torch.equal(result, expected)


def test_nothing_is_copied(noise):
    image = torch.tensor(noise(4, 256, 256), device="cuda")
    stages.gaussian(image, dimensions=2)
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        stages.gaussian(image, dimensions=2)
        torch.cuda.synchronize()
    names = [event.name for event in profile.events()]
    assert any("tiled_blur_kernel" in name for name in names)
    assert not [name for name in names if "memcpy" in name.lower()]


def test_another_librarys_stream_is_waited_for(noise):
    import cupy

    image = cupy.asarray(noise(64, 64))
    expected = stages.arithmetic(image, image, op="add")
    with torch.cuda.stream(torch.cuda.Stream()), cupy.cuda.Stream(non_blocking=True):
        other = torch.zeros(64, 64, device="cuda")
        occupy_stream()
        other.copy_(torch.from_dlpack(image))
        assert (stages.arithmetic(image, other, op="add") == expected).all()


def test_jax_and_lockstep_keep_each_others_memory_alive():
    import jax

    @jax.jit
    def slow(x):
        return jax.lax.fori_loop(0, 300, lambda i, sum: sum + jax.numpy.roll(x, i, 0), 0 * x)

    results = [
        slow(stages.median(jax.numpy.full((4096, 4096), float(value)), size=7))
        for value in range(12)
    ]
    assert [(float(one.min()), float(one.max())) for one in results] == [
        (300.0 * value,) * 2 for value in range(12)
    ]


def test_threads_with_streams_of_their_own(noise):
    images = torch.tensor(noise(8, 300, 301), device="cuda")
    blur = Convolution((300, 301), noise(15, 15))
    expected = [stages.bandpass(blur(image)) for image in images]
    torch.cuda.synchronize()

    def agrees(i):
        with torch.cuda.stream(torch.cuda.Stream()):
            results = [stages.bandpass(blur(images[i])) for _ in range(30)]
            return all(torch.equal(result, expected[i]) for result in results)

    assert all(ThreadPoolExecutor(8).map(agrees, range(8)))


def test_the_pool_is_private_and_can_be_released():
    import cupy

    runtime = cupy.cuda.runtime

    def reserved(pool):
        return runtime.memPoolGetAttribute(pool, runtime.cudaMemPoolAttrReservedMemCurrent)

    volume = torch.zeros(256, 1024, 1024, device="cuda")
    out = torch.empty_like(volume)
    gc.collect()
    lockstep.release_memory()
    default = runtime.deviceGetDefaultMemPool(0)
    before = reserved(default)
    stages.gaussian(volume, out=out)
    assert reserved(default) == before
    assert runtime.memPoolGetAttribute(default, runtime.cudaMemPoolAttrReleaseThreshold) == 0
    held = torch.cuda.mem_get_info()[0]
    lockstep.release_memory()
    assert torch.cuda.mem_get_info()[0] - held >= volume.nbytes


def test_a_graph_cannot_capture_a_stage():
    image = torch.ones(8, 8, device="cuda")
    with torch.cuda.graph(torch.cuda.CUDAGraph()):
        image += 1
        with pytest.raises(lockstep.Unavailable, match="graph"):
            stages.gaussian(image)
