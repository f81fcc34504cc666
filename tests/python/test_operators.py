import copy

import lockstep
import numpy as np
import pytest
import scipy.signal
import scipy.sparse.linalg
import torch
from lockstep.operators import Convolution, Encoding, Nufft, Projector
from numpy.testing import assert_allclose, assert_array_equal

ANGLES = np.linspace(0, np.pi, 7, endpoint=False)
DIVERGENT = {"source_distance": 40, "detector_distance": 70, "pixel": 1.5}
VECTORS = [[np.sin(a), np.cos(a), 0.2, 0, 0, 0, np.cos(a), -np.sin(a), 0, 0, 0, 1] for a in ANGLES]
MAKERS = {
    "slice": lambda noise: Projector((5, 6), ANGLES, columns=8, center=3.2),
    "parallel": lambda noise: Projector((2, 6, 5), ANGLES),
    "fan": lambda noise: Projector((6, 6), 2 * ANGLES, beam="fan", **DIVERGENT),
    "cone": lambda noise: Projector(
        (3, 4, 5), 2 * ANGLES, beam="cone", rows=4, columns=7, **DIVERGENT
    ),
    "vectors": lambda noise: Projector((3, 4, 4), vectors=VECTORS, beam="parallel"),
    "encoding": lambda noise: Encoding(noise(2, 5, 4, dtype=np.complex64), noise(5, 1) > -0.5),
    "frames": lambda noise: Encoding(noise(2, 3, 4, dtype=np.complex64), noise(2, 3, 4) > 0),
    "nufft": lambda noise: Nufft((5, 4), np.sin(noise(3, 4, 2)) / 2),
    "nufft 3-D": lambda noise: Nufft((2, 3, 3), np.sin(noise(9, 3)) / 2),
    "convolution": lambda noise: Convolution((5, 6), noise(4, 3)),
    "wrapped": lambda noise: Convolution((3, 4, 5), noise(2, 3, 2), border="wrap"),
}


@pytest.fixture(params=MAKERS)
def operator(request, noise):
    return MAKERS[request.param](noise)


def test_the_adjoint_is_exact_and_batches_are_separate(library, operator, noise):
    dtype = np.complex64 if operator.dtype.kind == "c" else np.float32
    x, y = (
        noise(2, 3, *operator.domain_shape, dtype=dtype),
        noise(2, 3, *operator.range_shape, dtype=dtype),
    )
    forward, adjoint = (
        library.back(operator(library(x))),
        library.back(operator.adjoint(library(y))),
    )
    assert np.vdot(y, forward) == pytest.approx(
        np.vdot(adjoint, x), abs=1e-5 * float(np.linalg.norm(forward) * np.linalg.norm(y))
    )
    assert_allclose(forward[1, 1], operator(x[1, 1].astype(operator.dtype)), atol=1e-4)
    assert_allclose(adjoint[1, 2], operator.adjoint(y[1, 2].astype(operator.dtype)), atol=1e-4)


def test_gradients(operator, noise):
    x = torch.tensor(noise(2, *operator.domain_shape, dtype=operator.dtype), requires_grad=True)
    y = torch.tensor(noise(*operator.range_shape, dtype=operator.dtype), requires_grad=True)
    assert torch.autograd.gradcheck(operator, x, check_forward_ad=True)
    assert torch.autograd.gradcheck(operator.adjoint, y)
    assert torch.autograd.gradgradcheck(operator, x.real.detach().requires_grad_(), fast_mode=True)


def test_pytorchs_transforms(device):
    projector = Projector((4, 5), ANGLES)
    matrix = projector(torch.eye(20, device=device).reshape(20, 4, 5)).movedim(0, -1)
    for jacobian in (torch.func.jacrev, torch.func.jacfwd):
        torch.testing.assert_close(
            jacobian(projector)(torch.ones(4, 5, device=device)).flatten(2), matrix
        )


def test_the_projector_has_the_stages_bits(library, noise):
    scan = lockstep.read("sample:ct-cone-24x12x32")
    volume = library(noise(6, 20, 20))
    projector = Projector(volume.shape, scan)
    assert_array_equal(
        library.back(projector(volume)), library.back(lockstep.stages.project(volume, scan))
    )
    lines = lockstep.Array(
        library(noise(*scan.shape)), scan.axes, spacing=scan.spacing, attributes=scan.attributes
    )
    by_stage = lockstep.stages.project_adjoint(lines, size=20, slices=6)
    assert_array_equal(library.back(projector.adjoint(lines).values), library.back(by_stage.values))


def test_known_answers(noise):
    assert_allclose(
        Projector((4, 4), [0, np.pi / 2])(np.ones((4, 4))), np.full((2, 4), 4), atol=1e-12
    )
    image, weights = noise(6, 9, 8, dtype=float), noise(3, 5, 3, dtype=float)
    assert_allclose(
        Convolution(image.shape, weights)(image),
        scipy.signal.convolve(image, weights, "same"),
        atol=1e-12,
    )
    maps, mask = noise(3, 9, 8, dtype=complex), noise(9, 8) > 0
    spectra = np.fft.fftshift(
        np.fft.fft2(np.fft.ifftshift(maps * image[0], (1, 2)), norm="ortho"), (1, 2)
    )
    assert_allclose(Encoding(maps, mask)(image[0]), mask * spectra, atol=1e-12)


def test_scipy_solves_with_it(noise):
    image = noise(8, 8, dtype=float)
    projector = Projector(image.shape, np.linspace(0, np.pi, 40, endpoint=False), columns=12)
    solution = scipy.sparse.linalg.lsqr(
        projector, projector(image).ravel(), atol=1e-12, btol=1e-12, iter_lim=2000
    )[0]
    assert_allclose(solution.reshape(8, 8), image, atol=1e-6)


def test_an_operator_is_a_value(library, noise):
    weights, image = noise(3, 3), library(noise(6, 6))
    blur = Convolution((6, 6), weights)
    before = library.back(blur(image))
    weights[:] = 0
    assert_array_equal(library.back(copy.deepcopy(blur)(image)), before)


def test_mistakes_name_their_cause(noise):
    projector = Projector((4, 4), ANGLES)
    for action, cause in [
        (lambda: projector(noise(4, 5)), "ends in"),
        (lambda: projector(noise(0, 4, 4)), "empty"),
        (lambda: projector(lockstep.Array(noise(4, 4), spacing=0.1)), "spacing of 1 along x"),
        (lambda: projector(lockstep.Array(noise(4, 4), ["x", "y"])), "order"),
        (lambda: Projector((4, 0), ANGLES), "shape"),
        (lambda: Projector((4, 4), ANGLES, colums=3), "did you mean 'columns'"),
        (lambda: Projector((4, 4), ANGLES, beam="fan"), "source_distance"),
        (lambda: Encoding(noise(2, 4, 4), noise(3, 3)), "does not fit"),
        (lambda: Convolution((4, 4), torch.ones(3, 3, requires_grad=True)), "gradient"),
    ]:
        with pytest.raises(lockstep.InputError, match=cause):
            action()


def test_a_network_trains_through_the_projector(device):
    """It sees only sinograms, and learns to sharpen their back projections."""
    torch.manual_seed(0)
    projector = Projector((24, 24), np.linspace(0, np.pi, 30, endpoint=False), columns=36)
    truth = torch.nn.functional.avg_pool2d(torch.randn(8, 1, 26, 26), 3, 1).to(device)
    sinograms = projector(truth)
    blurred = projector.adjoint(sinograms) / 200
    network = torch.nn.Sequential(
        torch.nn.Conv2d(1, 8, 5, padding=2), torch.nn.Tanh(), torch.nn.Conv2d(8, 1, 5, padding=2)
    ).to(device)
    optimiser = torch.optim.Adam(network.parameters(), 0.01)
    losses = []
    for _ in range(200):
        optimiser.zero_grad()
        loss = (projector(network(blurred)) - sinograms).square().mean()
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    assert losses[-1] < 0.1 * losses[0]
    assert (network(blurred) - truth).norm() < 0.75 * (blurred - truth).norm()
