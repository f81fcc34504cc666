import inspect
import pydoc

import lockstep
import numpy as np
import pytest
import scipy.ndimage
import torch
from lockstep import stages
from numpy.testing import assert_allclose, assert_array_equal


def by_command_line(command, backend, kind, inputs, **parameters):
    text = "format = 1\n[inputs]\n"
    for name, values in inputs.items():
        np.save(name, values)
        text += f'{name} = "{name}.npy"\n'
    text += f'[[stage]]\nkind = "{kind}"\n'
    text += "".join(f"{name} = {value!r}\n" for name, value in parameters.items())
    with open("stage.toml", "w") as file:
        file.write(text)
    command("run", "stage.toml", "--backend", backend, "-o", "result.npy")
    return np.load("result.npy")


@pytest.mark.filterwarnings("ignore::lockstep.LockstepWarning")
@pytest.mark.parametrize(
    ("kind", "parameters"),
    [
        ("gaussian", {"sigma": 2, "dimensions": 2}),
        ("gaussian", {"sigma": 1.5}),
        ("morphology", {"size": 5}),
        ("bandpass", {}),
        ("tv_denoise", {"iterations": 5}),
        ("cast", {"type": "uint8"}),
    ],
)
def test_a_stage_gives_the_command_lines_bits(library, command, noise, kind, parameters):
    for holes in (False, True):
        image = noise(3, 37, 70)
        image[1, 5:8, 60] = np.nan if holes else 0
        expected = by_command_line(command, library.backend, kind, {"input": image}, **parameters)
        result = library.back(getattr(stages, kind)(library(image), **parameters))
        assert result.dtype == expected.dtype
        assert_array_equal(result, expected)


def test_every_stage_has_a_function(command):
    listed = [line.split()[0] for line in command("stages").splitlines() if line.strip()]
    assert len(stages.__all__) > 90
    assert set(stages.__all__) <= set(listed)
    assert set(listed) - set(stages.__all__) <= {"kind", "kernel", "plugin"}
    assert inspect.signature(stages.gaussian).parameters["sigma"].default == 1
    assert "scipy.ndimage.label" in pydoc.render_doc(stages.label)


def test_further_inputs_may_be_anywhere(library, noise):
    image, weights = noise(20, 30), noise(3, 5)
    for given in (weights, library(weights), torch.tensor(weights), weights.tolist()):
        result = library.back(stages.convolve(library(image), given))
        assert_allclose(result, scipy.ndimage.convolve(image, weights), atol=1e-5)


def test_all_outputs(library):
    mask = np.array([[1, 0, 1], [0, 0, 1]], bool)
    labels, count = stages.label(library(mask), full_output=True)
    assert library.back(labels).tolist() == [[1, 0, 2], [0, 0, 2]]
    assert count.shape == () and int(count) == 2
    for given in (count, None):
        assert library.back(stages.regions(labels, labels, count=given))[:, 1].tolist() == [1, 2]
    with pytest.raises(lockstep.InputError, match="needs its input 'labels'"):
        stages.regions(labels)


@pytest.mark.parametrize("view", [np.s_[::2], np.s_[:, 1:], np.s_[1:], np.s_[..., None, :]])
def test_strided_and_misaligned_views(library, noise, view):
    image = noise(9, 31)
    expected = library.back(stages.gaussian(library(image[view].copy())))
    assert_array_equal(library.back(stages.gaussian(library(image)[view])), expected)
    assert_array_equal(library.back(stages.transpose(library(image).T)), image)


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int16, np.int32, np.float16])
def test_other_types(library, noise, dtype):
    image = (10 * abs(noise(8, 9))).astype(dtype)
    expected = scipy.ndimage.median_filter(image.astype(np.float32), 3)
    assert_array_equal(library.back(stages.median(library(image), size=3)), expected)


def test_unusual_host_arrays(noise):
    image = noise(8, 9)
    expected = stages.gaussian(image)
    assert_array_equal(stages.gaussian(image.astype(">f4")), expected)
    assert_array_equal(
        stages.gaussian(np.frombuffer(b"-" + image.tobytes(), "f4", offset=1).reshape(8, 9)),
        expected,
    )
    assert_array_equal(stages.flip(image[::-1], axis="y"), image)
    assert_array_equal(stages.median(np.broadcast_to(np.float32(3), (4, 5))), np.full((4, 5), 3))
    assert stages.gaussian(image.astype(float)).dtype == np.float64
    conjugate = torch.tensor(noise(4, 4, dtype=np.complex64)).conj()
    assert torch.equal(stages.complex_part(conjugate, part="imaginary"), conjugate.imag)


def test_out(library, noise):
    image = noise(33, 35)
    expected = library.back(stages.gaussian(library(image)))
    out = library(np.zeros((2, 33, 35), np.float32))
    if library.name == "jax":
        with pytest.raises(lockstep.InputError, match="cannot be written"):
            stages.gaussian(library(image), out=out[0])
        return
    for place in (out[0], out[1]):
        assert stages.gaussian(library(image), out=place) is place
    assert_array_equal(library.back(out), [expected, expected])
    same = library(image)
    assert_array_equal(library.back(stages.gaussian(same, out=same)), expected)
    for wrong, cause in [
        (out, "out must be float32"),
        (library(image.T.copy()).T, "contiguous"),
        (library(image.astype(float)), "float64"),
    ]:
        with pytest.raises(lockstep.InputError, match=cause):
            stages.gaussian(library(image), out=wrong)


def test_a_read_only_out_is_refused(noise):
    out = np.zeros((4, 4), np.float32)
    out.flags.writeable = False
    with pytest.raises(lockstep.InputError, match="writable"):
        stages.gaussian(noise(4, 4), out=out)
    assert not out.any()


def test_an_empty_array_is_refused(library):
    with pytest.raises(lockstep.InputError, match="empty"):
        stages.gaussian(library(np.zeros((0, 4), np.float32)))


@pytest.mark.parametrize(
    ("image", "parameters", "cause"),
    [
        (np.ones((4, 4)), {"sigma": -1}, "sigma must be"),
        (np.ones((4, 4)), {"sigma": float("nan")}, "sigma must be"),
        (np.ones((4, 4)), {"border": "mirrored"}, "did you mean 'mirror'"),
        (np.ones((4, 4)), {"sigma": object()}, "a parameter must be"),
        (np.ones((4, 4), complex), {}, "complex"),
        (np.ma.masked_equal(np.eye(4), 1), {}, "mask"),
        ("image.tif", {}, "array of numbers"),
        (None, {}, "array of numbers"),
        (torch.ones(4, 4, requires_grad=True), {}, "detach"),
        (torch.ones(4, 4, device="meta"), {}, "meta"),
    ],
)
def test_bad_input_names_its_cause(image, parameters, cause):
    with pytest.raises(ValueError, match=cause) as caught:
        stages.gaussian(image, **parameters)
    assert isinstance(caught.value, lockstep.InputError)


def test_a_described_scan_goes_through_the_stages(library):
    scan = lockstep.read("sample:ct-parallel-60x2x64")
    moved = scan.with_values(library(scan.values))
    lines = stages.minus_log(stages.flat_field(moved))
    volume = stages.backproject(stages.fbp_filter(lines), size=48)
    assert (volume.axes, volume.shape) == (("z", "y", "x"), (2, 48, 48))
    text = 'format = 1\n[inputs]\nscan = "sample:ct-parallel-60x2x64"\n' + "".join(
        f'[[stage]]\nkind = "{kind}"\n'
        for kind in ("flat_field", "minus_log", "fbp_filter", "backproject")
    )
    expected = lockstep.run(
        lockstep.Pipeline.from_toml(text + "size = 48"), backend=library.backend
    )
    assert_array_equal(library.back(volume.values), expected)
    assert (volume.spacing, volume.attributes) == (expected.spacing, expected.attributes)


def test_counts_become_warnings(library):
    scan = lockstep.Array(
        library(np.full((4, 1, 5), -1, np.float32)),
        angles=np.arange(4) / 2,
        attributes={"unit": "transmission"},
    )
    with pytest.warns(lockstep.LockstepWarning, match="minus_log: 20 ") as caught:
        stages.minus_log(scan)
        lockstep.synchronize()
    assert caught[0].filename == __file__


def test_decompositions_run_in_this_process(library, noise):
    matrix = noise(30, 12)
    outputs = stages.svd(library(matrix), rank=12, full_output=True)
    assert_allclose(library.back(outputs.values), np.linalg.svd(matrix)[1], rtol=1e-5)


def test_flats_and_darks_follow_their_scan(library):
    scan = lockstep.read("sample:ct-parallel-20x4x32")
    whole = stages.flat_field(scan)
    moved = stages.cast(scan.with_values(library(scan.values)), type=np.float32)
    moved = stages.flip(stages.crop(moved, select={"row": slice(1, 3)}), axis="column")
    part = stages.flat_field(moved)
    assert_allclose(library.back(part.values), whole[:, 1:3, ::-1], rtol=1e-5)
    assert not part.parts


def test_a_parameter_without_effect_is_told(noise):
    with pytest.warns(lockstep.LockstepWarning, match="sigma_z has no effect"):
        stages.gaussian(noise(4, 5, 6), sigma_z=2)
    with pytest.warns(lockstep.LockstepWarning, match="name that axis sample"):
        stages.to_grey(noise(4, 5, 3))
    assert stages.to_grey(lockstep.Array(noise(4, 5, 3), ["y", "x", "sample"])).shape == (4, 5)
