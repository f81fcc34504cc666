import threading

import lockstep
import numpy as np
import pytest
from numpy.testing import assert_array_equal

JOB = {"inputs": {"scan": "sample:ct-parallel-60x4x64"}, "backend": "cpu"}
CT = lockstep.Pipeline("ct-parallel")


def test_a_function_sits_between_stages(library):
    threads = set()

    def double(values):
        threads.add(threading.current_thread())
        values *= 2
        return values

    scan = lockstep.read("sample:ct-parallel-60x4x64")
    job = {"inputs": {"scan": scan.with_values(library(scan.values))}, "backend": library.backend}
    plain = lockstep.run(CT, **job)
    doubled = lockstep.run(CT.insert(double, after="fbp_filter"), **job)
    assert_array_equal(library.back(doubled.values), 2 * library.back(plain.values))
    assert doubled.attributes == plain.attributes
    assert threads == {threading.current_thread()}


def test_algotom_replaces_our_ring_removal():
    removal = pytest.importorskip("algotom.prep.removal")

    def sorting(sinogram):
        return removal.remove_stripe_based_sorting(sinogram, 5)

    pipeline = CT.replace("remove_stripes", sorting, along="row")
    got = lockstep.run(pipeline, outputs=["remove_beam_decay", "remove_stripes", "recon"], **JOB)
    assert_array_equal(got["remove_stripes"][:, 2], sorting(got["remove_beam_decay"][:, 2]))
    assert got["recon"].shape == (4, 64, 64)


def test_a_function_along_an_axis_runs_in_slabs():
    pipeline = CT.insert(np.flipud, after="fbp_filter", along="row")
    job = JOB | {"inputs": {"scan": "sample:ct-parallel-90x48x128"}}
    assert_array_equal(lockstep.run(pipeline, memory=8e6, **job), lockstep.run(pipeline, **job))


def test_all_readers_of_a_stage_get_the_functions_result():
    pipeline = CT.insert(lambda center: center + 1, after="center", id="shifted")
    got = lockstep.run(pipeline, outputs=["center", "recon"], **JOB)
    assert got["recon"].attributes["center"] == pytest.approx(float(got["center"]) + 1)
    first = CT.insert(lambda scan: scan, after="scan")
    assert_array_equal(lockstep.run(first, **JOB), lockstep.run(CT, **JOB))


def test_a_functions_mistakes():
    with pytest.raises(lockstep.StageFailure, match="ZeroDivisionError") as caught:
        lockstep.run(CT.insert(lambda values: 1 / 0, after="minus_log", id="mine"), **JOB)
    assert caught.value.stage == "mine" and isinstance(caught.value.__cause__, ZeroDivisionError)
    with pytest.raises(lockstep.StageFailure, match="is due"):
        lockstep.run(CT.insert(lambda values: values[1:], after="minus_log"), **JOB)
    with pytest.raises(lockstep.InputError, match="did you mean 'minus_log'"):
        CT.insert(abs, after="minuslog")
    with pytest.raises(lockstep.InputError, match="a baseline cannot hold"):
        lockstep.record(CT.insert(abs, after="minus_log"), "good.h5", **JOB)


def test_compare_judges_a_function():
    assert lockstep.compare(CT.insert(abs, after="minus_log", reference=np.abs), **JOB)
    wrong = CT.insert(abs, after="minus_log", reference=np.negative)
    assert lockstep.compare(wrong, **JOB).first_divergence == "abs"
    generator = np.random.default_rng(1)
    unsteady = CT.insert(lambda values: values + generator.random(), after="minus_log", id="noisy")
    assert lockstep.compare(unsteady, **JOB).first_divergence == "noisy"
