"""The tests run on the installed package. Those for a GPU skip without one."""

import functools
import os
import subprocess
import sys
from pathlib import Path

import lockstep
import numpy as np
import pytest

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
CHECKOUT = Path(__file__).resolve().parents[2]


def skip_or_fail(variable, reason):
    (pytest.fail if os.environ.get(variable) else pytest.skip)(reason)


@functools.cache
def gpu_works():
    program = Path(lockstep.__file__).parent / "bin/lockstep"
    return (
        subprocess.run([program, "doctor", "--backend", "cuda"], capture_output=True).returncode
        == 0
    )


@pytest.fixture
def gpu():
    if not gpu_works():
        skip_or_fail("LOCKSTEP_REQUIRE_GPU", "there is no GPU")


class Library:
    """Moves NumPy's arrays to a library and a device, and back."""

    def __init__(self, name):
        self.name, _, device = name.partition("-")
        self.on_gpu = device == "gpu"
        self.backend = "cuda" if self.on_gpu else "cpu"
        self.module = __import__(self.name)

    def __call__(self, values):
        if self.name == "torch":
            return self.module.tensor(values, device=self.backend)
        if self.name == "jax":
            return self.module.device_put(values, self.module.devices(self.backend)[0])
        return self.module.array(values)

    def back(self, array):
        like = self(np.zeros(1))
        assert type(array) is type(like)
        assert array.__dlpack_device__() == like.__dlpack_device__()
        if self.name == "torch":
            return array.detach().cpu().numpy()
        return array.get() if self.name == "cupy" else np.asarray(array)


@pytest.fixture(params=["numpy", "torch", "jax", "cupy-gpu", "torch-gpu", "jax-gpu"])
def library(request):
    if request.param.endswith("gpu"):
        request.getfixturevalue("gpu")
    return Library(request.param)


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda":
        request.getfixturevalue("gpu")
    return request.param


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def noise():
    generator = np.random.default_rng(23)

    def make(*shape, dtype=np.float32):
        values = generator.standard_normal(shape)
        if np.dtype(dtype).kind == "c":
            values = values + 1j * generator.standard_normal(shape)
        return values.astype(dtype)

    return make


@pytest.fixture
def command():
    def run(*words):
        program = Path(sys.executable).parent / "lockstep"
        if not program.exists():
            program = Path(lockstep.__file__).parent / "bin/lockstep"
        done = subprocess.run([program, *map(str, words)], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture
def python():
    def run(code, **variables):
        done = subprocess.run(
            [sys.executable, "-c", code],
            capture_output=True,
            text=True,
            timeout=120,
            env=os.environ | variables,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    return run


@pytest.fixture
def real_data():
    folder = CHECKOUT / os.environ.get("LOCKSTEP_TEST_DATA", "../shared/data")
    if not folder.is_dir():
        skip_or_fail("CI", f"there is no real data in {folder}")
    return folder


@pytest.fixture
def faulty_backend():
    """A worker whose back projection has a planted defect."""
    programs = os.environ.get("LOCKSTEP_TEST_PROGRAMS", CHECKOUT / "build/bin")
    return f"worker:{programs}/lockstep-test-worker backproject:angle"
