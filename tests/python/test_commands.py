import json
import os
import pickle
from pathlib import Path

import h5py
import lockstep
import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal

SMALL = "sample:ct-parallel-60x4x64"
pytestmark = pytest.mark.filterwarnings("ignore::lockstep.LockstepWarning")


def test_write_is_the_inverse_of_read():
    scan = lockstep.read(SMALL)
    lockstep.write("scan.h5", scan)
    again = lockstep.read(Path("scan.h5"))
    assert (again.axes, again.spacing, again.dtype) == (
        ("angle", "row", "column"),
        scan.spacing,
        scan.dtype,
    )
    for part in ("values", "angles", "flats", "darks"):
        assert_array_equal(getattr(again, part), getattr(scan, part))
    assert_array_equal(
        lockstep.read("scan.h5", select={"row": slice(0, 3, 2)}).flats, scan.flats[:, 0:3:2]
    )
    assert pickle.loads(pickle.dumps(scan)).attributes == scan.attributes


def test_h5py_has_its_own_library(noise):
    values = noise(3, 4)
    with h5py.File("theirs.h5", "w") as file:
        file["picture"] = values
    with h5py.File("theirs.h5") as theirs:
        lockstep.write("ours.h5", lockstep.read("theirs.h5"))
        with h5py.File("ours.h5") as ours:
            assert_array_equal(ours["data"], theirs["picture"])


def test_what_a_format_cannot_hold_is_told():
    with pytest.warns(lockstep.LockstepWarning, match="no place for the (flats|darks)"):
        lockstep.write("scan.npy", lockstep.read(SMALL))
    with pytest.raises(lockstep.InputError, match="absent"):
        lockstep.write("absent/image.npy", np.ones(3))
    with pytest.raises(lockstep.InputError, match="absent.h5"):
        lockstep.read("absent.h5")


def test_a_file_name_need_not_be_unicode():
    name = os.fsdecode(b"caf\xe9.npy")
    lockstep.write(name, np.arange(3))
    assert lockstep.run(
        lockstep.Pipeline.from_toml('format=1\n[inputs]\nx="y"\n[[stage]]\nkind="flip"\naxis="x"'),
        inputs={"x": name},
        backend="cpu",
    ).values.tolist() == [2, 1, 0]


def test_results_are_the_callers_own():
    def descriptors():
        return len(os.listdir("/proc/self/fd"))

    np.save("large.npy", np.zeros((600, 600), np.float32))
    before = descriptors()
    kept = [lockstep.read("large.npy") for _ in range(5)]
    assert descriptors() == before
    tensor = torch.from_dlpack(kept[0])
    tensor += 1
    assert np.asarray(kept[0]).min() == 1 and np.asarray(kept[1]).max() == 0


@pytest.mark.parametrize(
    ("pipeline", "name", "file", "settings"),
    [
        ("ct-parallel", "scan", "ct/tooth.h5", {"recon.size": 256}),
        ("mri-sense", "kspace", "mri/brain_8coil_ksp.npy", {"recon.iterations": 5}),
        ("denoise-segment", "image", "microscopy/nuclei_2d.tif", {}),
    ],
)
def test_arrays_give_the_command_lines_bits(
    library, command, real_data, pipeline, name, file, settings
):
    options = [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]
    command(
        "run",
        pipeline,
        "--input",
        f"{name}={real_data / file}",
        *options,
        "--backend",
        library.backend,
        "-o",
        "expected.h5",
    )
    data = lockstep.read(real_data / file)
    result = lockstep.run(
        pipeline,
        inputs={name: data.with_values(library(data.values))},
        settings=settings,
        backend=library.backend,
    )
    expected = lockstep.read("expected.h5")
    assert_array_equal(library.back(result.values), expected)
    assert (result.axes, result.spacing) == (expected.axes, expected.spacing)


def test_outputs_files_and_slabs():
    job = {"inputs": {"scan": lockstep.read("sample:ct-parallel-90x48x128")}, "backend": "cpu"}
    results = lockstep.run("ct-parallel", outputs=["recon", "center"], **job)
    assert 60 < float(results["center"]) < 70
    assert_array_equal(lockstep.run("ct-parallel", memory=8e6, **job), results["recon"])
    lockstep.run("ct-parallel", to={"recon": "volume.npy"}, **job)
    assert_array_equal(np.load("volume.npy"), results["recon"])


def test_mistakes_name_their_cause():
    with pytest.raises(lockstep.InputError, match="did you mean 'size'"):
        lockstep.run("ct-parallel", settings={"recon.sise": 5})
    with pytest.raises(TypeError, match="setting"):
        lockstep.run("ct-parallel", setting={})
    with pytest.raises(lockstep.InputError, match="did you mean 'scan'"):
        lockstep.run("ct-parallel", inputs={"scam": np.ones(3)})
    with pytest.raises(lockstep.InputError, match="angles"):
        lockstep.run(
            "ct-parallel", inputs={"scan": lockstep.Array(np.ones((4, 2, 8)), angles=[0, 1])}
        )
    with pytest.raises(lockstep.InputError) as caught:
        lockstep.run("ct-parallel", inputs={"scan": np.ones(3)}, backend="cpu")
    assert caught.value.stage == "flat_field"
    with pytest.raises(lockstep.Unavailable):
        lockstep.compare("ct-parallel", backend="cuda:99")


def test_compare_and_diagnose(faulty_backend, device):
    job = {"inputs": {"scan": lockstep.read(SMALL)}}
    healthy = lockstep.compare("ct-parallel", backend=device, **job)
    assert healthy and healthy.verdict == "rounding" and healthy.first_divergence is None
    assert healthy["recon"].error_over_limit < 1
    report = lockstep.compare("ct-parallel", backend=faulty_backend, **job)
    assert not report and report.first_divergence == "recon" == report.stages[-1].id
    assert "diverged" in str(report) and "data:image/png" in report._repr_html_()
    report.save("report.json")
    assert json.loads(Path("report.json").read_text()) == report.json
    found = lockstep.diagnose(
        "ct-parallel", backend=faulty_backend, budget=1, reproducer="case", **job
    )
    assert found.first_divergence == "recon" and Path("case/pipeline.toml").exists()


def test_record_and_verify(faulty_backend, command):
    lockstep.record("ct-parallel", "good.h5", inputs={"scan": lockstep.read(SMALL)}, backend="cpu")
    assert lockstep.verify("good.h5").verdict == "identical"
    assert lockstep.verify("good.h5", backend=faulty_backend).first_divergence == "recon"
    command("verify", "good.h5")


def test_diff_of_arrays(library, noise):
    good = noise(40, 40)
    bad = good.copy()
    bad[3, 4] += 0.1
    np.save("good.npy", good)
    assert lockstep.diff("good.npy", library(good)).verdict == "identical"
    assert lockstep.diff(good, library(bad)).stages[0].worst_index == [3, 4]


def test_a_plugin_runs_in_a_worker(library, noise):
    pipeline = lockstep.Pipeline.from_toml(
        'format=1\n[inputs]\nimage="x"\n[[stage]]\nkind="plugin"\nfile="example:references"\nentry="square_root"'
    )
    result = lockstep.run(
        pipeline, inputs={"image": library(np.full((4, 9), 4, np.float32))}, backend=library.backend
    )
    assert (library.back(result.values) == 2).all()
