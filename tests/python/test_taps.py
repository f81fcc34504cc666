import os

import lockstep
import pytest
import torch


def program(image, factor):
    image = lockstep.tap("first", image + 1)
    for step in range(2):
        image = lockstep.tap("scaled", image * (factor if step == 0 else 2))
    return image


def test_diff_names_the_first_tap_and_a_replay_clears_the_rest(library, noise):
    image = library(noise(20, 30))
    assert lockstep.tap("idle", image) is image
    with lockstep.taps("good"):
        expected = program(image, 2)
    with lockstep.taps("bad"):
        program(image, 3)
    with lockstep.taps("replayed", replay="good"):
        assert (library.back(program(image, 3)) == library.back(expected)).all()
    assert sorted(os.listdir("good")) == [
        "000_first.npy",
        "001_scaled.npy",
        "002_scaled.npy",
        "environment.txt",
    ]
    assert [tap.verdict for tap in lockstep.diff("good", "bad").stages] == [
        "identical",
        "diverged",
        "diverged",
    ]
    assert [tap.verdict for tap in lockstep.diff("good", "replayed").stages] == [
        "identical",
        "diverged",
        "identical",
    ]
    with pytest.raises(lockstep.InputError, match="already holds taps"), lockstep.taps("good"):
        pass


def test_the_environment_names_the_folders(python):
    code = "import lockstep; print(lockstep.tap('a/b', {0}), lockstep.tap('{0}', 0))"
    python(code.format(1.5), LOCKSTEP_TAPS="good")
    done = python(code.format(2.5), LOCKSTEP_TAPS="bad", LOCKSTEP_REPLAY="good")
    assert done.stdout == "1.5 0\n" and "no more of this name" in done.stderr


def test_every_module_of_a_model(device):
    torch.manual_seed(0)
    model = torch.nn.Sequential(
        torch.nn.Linear(8, 8), torch.nn.ReLU(True), torch.nn.Linear(8, 8), torch.nn.GRU(8, 4)
    ).to(device)
    x = torch.randn(16, 8, device=device)
    with lockstep.taps("good", model=model):
        model(x)
    with torch.no_grad():
        model[2].bias[3] += 0.01
    with lockstep.taps("bad", model=model, replay="good"):
        model(x)[0].sum().backward()
    report = lockstep.diff("good", "bad")
    assert [tap.id for tap in report.stages] == ["0", "1", "2", "3.0", "3.1", "model.0", "model.1"]
    assert [tap.id for tap in report.stages if tap.verdict == "diverged"] == ["2"]
    assert model[0].weight.grad.any() and not model[0]._forward_hooks


@pytest.mark.filterwarnings("ignore:The PyTorch API of nested tensors")
def test_a_transformer_with_padding():
    layer = torch.nn.TransformerEncoderLayer(8, 2, 16, batch_first=True)
    model = torch.nn.TransformerEncoder(layer, 1).eval()
    padding = torch.arange(5) >= torch.tensor([[3], [5]])
    with torch.no_grad(), lockstep.taps("good", model=model):
        model(torch.randn(2, 5, 8), src_key_padding_mask=padding)
    assert lockstep.diff("good", "good")["layers.0"].verdict == "identical"
