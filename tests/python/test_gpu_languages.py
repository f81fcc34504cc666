"""assert_agrees on kernels in Triton, CuPy and Numba."""

import pytest
import scipy.special
import torch
from lockstep.testing import assert_agrees

pytestmark = pytest.mark.usefixtures("gpu")
triton = pytest.importorskip("triton")
tl = pytest.importorskip("triton.language")


@triton.jit
def softmax_kernel(x, out, columns, stored, BLOCK: tl.constexpr):
    row, i = tl.program_id(0) * columns, tl.arange(0, BLOCK)
    values = tl.load(x + row + i, i < columns, -float("inf"))
    powers = tl.exp(values - tl.max(values, 0))
    tl.store(out + row + i, powers / tl.sum(powers, 0), i < stored)


@triton.jit
def product_kernel(a, b, out, N: tl.constexpr, PRECISION: tl.constexpr):
    rows, columns = (
        tl.program_id(0) * 32 + tl.arange(0, 32),
        tl.program_id(1) * 32 + tl.arange(0, 32),
    )
    sums = tl.zeros((32, 32), tl.float32)
    for first in range(0, N, 32):
        k = first + tl.arange(0, 32)
        left, right = tl.load(a + rows[:, None] * N + k), tl.load(b + k[:, None] * N + columns)
        sums += tl.dot(left, right, input_precision=PRECISION)
    tl.store(out + rows[:, None] * N + columns, sums)


def test_triton_softmax(noise):
    def softmax(x, stored):
        out = torch.empty_like(x)
        softmax_kernel[(len(x),)](x, out, x.shape[1], stored, 1024)
        return out

    def reference(x, stored):
        return scipy.special.softmax(x, -1)

    x = torch.tensor(4 * noise(100, 781), device="cuda")
    assert_agrees(softmax, reference, x, 781)
    with pytest.raises(AssertionError, match="diverged"):
        assert_agrees(softmax, reference, x, 780)


def test_triton_uses_tf32_unless_told_not_to(noise):
    def product(a, b, precision):
        out = torch.empty_like(a)
        product_kernel[(8, 8)](a, b, out, 256, precision)
        return out

    a, b = (torch.tensor(noise(256, 256), device="cuda") for _ in range(2))
    assert_agrees(product, lambda a, b, _: a @ b, a, b, "ieee")
    with pytest.raises(AssertionError, match="diverged"):
        assert_agrees(product, lambda a, b, _: a @ b, a, b, "tf32")


def test_cupy_borders(noise):
    import cupy
    import cupyx.scipy.ndimage
    import scipy.ndimage

    image = cupy.asarray(noise(200, 300))
    assert_agrees(cupyx.scipy.ndimage.gaussian_filter, scipy.ndimage.gaussian_filter, image, 2)
    with pytest.raises(AssertionError, match=r"\(border\)"):
        assert_agrees(
            lambda x, sigma: cupyx.scipy.ndimage.gaussian_filter(x, sigma, mode="nearest"),
            scipy.ndimage.gaussian_filter,
            image,
            2,
        )


def test_numba_kernel(noise):
    from numba import cuda

    @cuda.jit
    def square(x):
        i = cuda.blockIdx.x * cuda.blockDim.x + cuda.threadIdx.x
        if i < x.size:
            x[i] *= x[i]

    def reference(x):
        x *= x

    assert_agrees(lambda x: square[132, 32](x), reference, cuda.to_device(noise(4000)))
    with pytest.raises(AssertionError, match=r"\(tail\)"):
        assert_agrees(lambda x: square[132, 32](x), reference, cuda.to_device(noise(4300)))
