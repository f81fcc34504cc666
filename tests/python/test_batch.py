from pathlib import Path

import lockstep
import numpy as np
import pytest
from numpy.testing import assert_array_equal

SMOOTH = lockstep.Pipeline.from_toml(
    "format = 1\ninputs.image = 'a.npy'\nstage = [{id = 's', kind = 'gaussian'}]"
)


def states(report):
    return [item.state for item in report.items]


def test_a_batch_gives_the_results_of_run_and_skips_them_later():
    for seed, name in enumerate("ac"):
        np.save(f"{name}.npy", np.random.default_rng(seed).random((5, 7), np.float32))
    Path("b.npy").write_text("no array")
    Path("t.csv").write_text("name;s.sigma\nc;2,5\n")
    options = {"to": "out/{name}/", "table": Path("t.csv"), "backend": "cpu"}
    with pytest.warns(lockstep.LockstepWarning, match="has no row"):
        first = lockstep.batch(SMOOTH, "*.npy", **options)
    assert not first
    assert states(first) == ["done", "failed", "done"]
    assert "b.npy" in first.items[1].message
    assert "2 done, 1 failed" in str(first)
    alone = lockstep.run(
        SMOOTH, inputs={"image": "c.npy"}, settings={"s.sigma": 2.5}, backend="cpu"
    )
    assert_array_equal(lockstep.read("out/c/slice_0000.tif").values, alone.values)
    again = lockstep.batch(SMOOTH, Path().glob("c.*"), **options)
    assert again
    assert states(again) == ["skipped"]


def test_a_batch_refuses_what_it_cannot_record():
    np.save("a.npy", np.ones((5, 7), np.float32))
    with pytest.raises(lockstep.InputError, match="neither functions nor arrays"):
        lockstep.batch(SMOOTH.insert(np.sqrt, after="s"), "a.npy", to="{name}.h5")
    with pytest.raises(lockstep.InputError, match="it is an input"):
        lockstep.batch(SMOOTH, "a.npy", to={"s": "{name}.npy"})
