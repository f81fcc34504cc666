import lockstep
import numpy as np
import pytest
import scipy.ndimage
import scipy.special
import torch
import torch.nn.functional as F
from lockstep.testing import assert_agrees, check


def layer_norm(x):
    return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)


def box_blur(x, mode="reflect"):
    return F.avg_pool2d(F.pad(x[None], (1, 1, 1, 1), mode), 3, 1)[0]


def mirrored_blur(x):
    return scipy.ndimage.uniform_filter(x, 3, mode="mirror")


def attention(q, k, v):
    return scipy.special.softmax(q @ k.swapaxes(-1, -2) / np.sqrt(q.shape[-1]), -1) @ v


HONEST = {
    "product": (torch.matmul, np.matmul, [(96, 1024), (1024, 80)]),
    "softmax": (lambda x: x.softmax(-1), lambda x: scipy.special.softmax(x, -1), [(64, 1000)]),
    "layer norm": (lambda x: F.layer_norm(x, x.shape[-1:]), layer_norm, [(64, 768)]),
    "gelu": (F.gelu, lambda x: x * scipy.special.ndtr(x), [(5000,)]),
    "sum": (lambda x: x.sum().item(), np.sum, [(300, 400)]),
    "running sum": (lambda x: x.cumsum(-1), lambda x: x.cumsum(-1), [(16, 2000)]),
    "fft": (torch.fft.fft2, np.fft.fft2, [(96, 100)]),
    "sort": (lambda x: tuple(x.sort()), lambda x: (np.sort(x), np.argsort(x)), [(8, 50)]),
    "threshold": (lambda x: x.sin() > 0.3, lambda x: np.sin(x) > 0.3, [(200, 200)]),
    "blur": (box_blur, mirrored_blur, [(70, 90)]),
    "attention": (F.scaled_dot_product_attention, attention, [(1, 2, 64, 32)] * 3),
}


@pytest.mark.parametrize("name", HONEST)
def test_honest_pytorch_passes(device, noise, name):
    function, reference, shapes = HONEST[name]
    assert_agrees(
        function, reference, *(torch.tensor(noise(*shape), device=device) for shape in shapes)
    )


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float64])
def test_other_precisions(device, noise, dtype):
    a, b = (torch.tensor(noise(64, 64), device=device, dtype=dtype) for _ in range(2))
    assert_agrees(torch.matmul, np.matmul, a, b)
    assert not check(lambda a, b: a[:, 1:] @ b[1:], np.matmul, a, b)


def test_tf32_is_caught(device, noise, request):
    a, b = (
        torch.tensor(noise(256, 512), device=device),
        torch.tensor(noise(512, 256), device=device),
    )
    torch.set_float32_matmul_precision("high")
    request.addfinalizer(lambda: torch.set_float32_matmul_precision("highest"))

    def product(a, b):
        if device == "cpu":
            a, b = (((x.view(torch.int32) + 0x1000) & ~0x1FFF).view(torch.float32) for x in (a, b))
        return a @ b

    with pytest.raises(AssertionError, match=r"\(precision\)"):
        assert_agrees(product, np.matmul, a, b)


def test_a_wrong_border_is_caught(device, noise):
    image = torch.tensor(noise(70, 90), device=device)
    with pytest.raises(AssertionError, match=r"(?s)The worst, at \(y \d+, x \d+\).*\(border\)"):
        assert_agrees(lambda x: box_blur(x, "replicate"), mirrored_blur, image)


def test_each_library_gets_its_own_arrays(library, noise):
    def scaled(x, pair, *, factor):
        library.back(pair[0])
        return {"sum": x * factor + pair[0]}

    x = library(noise(50, 60))
    assert_agrees(
        scaled,
        lambda x, pair, *, factor: {"sum": x * factor + pair[0]},
        x,
        (library(noise(60)), "text"),
        factor=3,
    )
    assert check(lambda x: x.T, lambda x: x.T, x).verdict == "identical"


def test_work_in_place_and_strides(device, noise):
    x = torch.tensor(noise(30, 30), device=device).T
    kept = x.clone()

    def double(x):
        x *= 2

    assert_agrees(double, double, x)
    assert torch.equal(x, kept)
    with pytest.raises(AssertionError, match="transpose"):
        assert_agrees(lambda x: x.as_strided((30, 30), (30, 1)), lambda x: x, x)


def test_a_check_never_passes_for_want_of_values(noise):
    x = noise(30, 30)
    generator = np.random.default_rng(1)
    for function, reference, cause in [
        (lambda x: x * np.nan, lambda x: x * np.nan, "inconclusive"),
        (lambda x: x[:0], lambda x: x[:0], "no values"),
        (lambda x: None, lambda x: None, "no values"),
        (lambda x: {"mean": x}, lambda x: {"max": x}, "under the keys max"),
        (np.ravel, np.copy, r"gives \(900,\)"),
        (lambda x: x + np.float32(generator.random() < 0.5), np.copy, "diverged"),
    ]:
        with pytest.raises(AssertionError, match=cause):
            assert_agrees(function, reference, x, repeat=8)
    with pytest.raises(ZeroDivisionError):
        assert_agrees(lambda x: 1 / 0, np.copy, x)
    with pytest.raises(lockstep.InputError, match="array"):
        assert_agrees(abs, abs, 3)


def test_the_reference_may_be_pytorchs_too(device, noise):
    layer = torch.nn.Linear(40, 30).to(device)
    x = torch.tensor(noise(20, 40), device=device)
    assert_agrees(
        layer, lambda x: (x[:, None] * layer.weight).sum(-1) + layer.bias, x, numpy_reference=False
    )


def test_what_nudges_would_break(device, noise):
    chances = torch.tensor(noise(200), device=device).sigmoid()
    labels = (torch.tensor(noise(200), device=device) > 0).float()

    def by_formula(p, y):
        assert ((y == 0) | (y == 1)).all()
        return -np.mean(y * np.log(p) + (1 - y) * np.log1p(-p))

    assert_agrees(F.binary_cross_entropy, by_formula, chances, labels)
    assert_agrees(lambda x: x[x >= 1], lambda x: x[x >= 1], labels)
    assert_agrees(lambda x: torch.autograd.grad(x.sin().sum(), x), np.cos, chances.requires_grad_())


def test_sixteen_bits_count_only_where_they_are(device, noise):
    x = torch.tensor(noise(32, 200), device=device)
    assert_agrees(
        lambda x: x.softmax(1).float(), lambda x: scipy.special.softmax(x, 1), x.bfloat16()
    )
    ones = torch.ones(200, device=device).half()
    assert not check(
        lambda x, u: F.gelu(x, approximate="tanh") * u,
        lambda x, u: x * scipy.special.ndtr(x) * u,
        x,
        ones,
    )
