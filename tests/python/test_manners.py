import os
import signal
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import lockstep
import numpy as np
import pytest
from lockstep import stages
from numpy.testing import assert_array_equal

ENDLESS = {"iterations": 1_000_000, "stop_at": 0}


@pytest.fixture
def progress():
    yield lockstep.show_progress
    lockstep.show_progress(True)


def test_importing_leaves_the_process_alone(python):
    python("""
import ctypes, os, sys, numpy
def state():
    variables = ctypes.POINTER(ctypes.c_char_p).in_dll(ctypes.CDLL(None), "environ")
    return list(iter(iter(variables).__next__, None)), os.getpid()
before = state()
import lockstep
lockstep.stages.gaussian(numpy.ones((99, 99)))
assert state() == before
assert not {"torch", "cupy", "jax", "scipy", "IPython"} & set(sys.modules)
assert "libcuda" not in open("/proc/self/maps").read()
""")


@pytest.mark.parametrize("in_worker", [False, True])
def test_ctrl_c_cancels_and_progress_shows(library, noise, progress, in_worker):
    """The signal comes from another thread, which runs only if the GIL is free."""
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    seen = []
    begun = threading.Event()
    progress(lambda event: (seen.append(event), begun.set()))
    threading.Thread(
        target=lambda: (begun.wait(), os.kill(os.getpid(), signal.SIGINT)), daemon=True
    ).start()
    image = library(noise(300, 300))
    with pytest.raises(KeyboardInterrupt):
        if in_worker:
            text = 'format=1\n[inputs]\nx="x"\n[[stage]]\nkind="tv_denoise"\n'
            text += "".join(f"{name}={value}\n" for name, value in ENDLESS.items())
            lockstep.run(lockstep.Pipeline.from_toml(text), inputs={"x": image}, backend="cpu")
        else:
            stages.tv_denoise(image, **ENDLESS)
    assert seen[0].stage == "tv_denoise" and 0 <= seen[0].fraction < 1 and seen[-1] is None
    assert_array_equal(library.back(stages.transpose(image)), library.back(image).T)


def test_progress_on_a_terminal(python):
    shown = python("""
import pty, sys
pty.spawn([sys.executable, "-c", '''
import lockstep, numpy, signal
signal.signal(signal.SIGALRM, signal.default_int_handler)
signal.alarm(2)
try:
    lockstep.stages.tv_denoise(numpy.random.rand(300, 300), iterations=1000000, stop_at=0)
except KeyboardInterrupt:
    pass
'''], stdin_read=lambda file: b"")
""").stdout
    assert "% tv_denoise on cpu64, iteration" in shown and shown.endswith("\n\x1b[K")


def test_a_warning_can_be_an_error():
    with warnings.catch_warnings(), pytest.raises(lockstep.LockstepWarning, match="NaN"):
        warnings.simplefilter("error")
        stages.gaussian(np.full((9, 9), np.nan))


def test_threads(library, noise):
    images = [library(noise(90, 90)) for _ in range(12)]

    def work(i):
        lockstep.write(f"{i}.h5", stages.bandpass(stages.median(images[i])))
        return lockstep.read(f"{i}.h5").values

    assert_array_equal(list(ThreadPoolExecutor(6).map(work, range(12))), list(map(work, range(12))))


def test_a_forked_child_can_run_stages(python):
    python("""
import lockstep, multiprocessing, numpy
images = numpy.random.rand(4, 300, 300)
expected = [lockstep.stages.median(image) for image in images]
with multiprocessing.get_context("fork").Pool(2) as pool:
    assert numpy.array_equal(pool.map(lockstep.stages.median, images), expected)
""")


def test_another_thread_may_be_reading_at_a_fork_and_at_exit(python):
    python("""
import lockstep, numpy, os, threading
lockstep.write("image.h5", numpy.ones((300, 300)))
def keep_busy():
    while True:
        lockstep.stages.median(lockstep.read("image.h5"))
threading.Thread(target=keep_busy, daemon=True).start()
for _ in range(40):
    if os.fork() == 0:
        os._exit(lockstep.read("image.h5").ndim - 2)
    assert os.wait()[1] == 0
""")


def test_the_example_notebook_runs():
    nbclient = pytest.importorskip("nbclient")
    import nbformat

    file = Path(lockstep.__file__).parent / "share/lockstep/examples/checked_slice.ipynb"
    notebook = nbclient.NotebookClient(nbformat.read(file, 4)).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    shown = [output.data for output in outputs if "data" in output]
    assert any("image/png" in data for data in shown)
    assert any(
        "<iframe" in data.get("text/html", "") and "rounding" in data["text/html"] for data in shown
    )
