"""What every network promises."""

import math
from functools import cache

import onnx
import onnxruntime
import pytest
import torch
from torch.nn import functional as F

from modsense.errors import UsageError
from modsense.networks import NETWORKS, create_network
from modsense.networks.export import to_onnx

pytestmark = pytest.mark.parametrize("name", NETWORKS)

MAX_STEPS = 300


def length_for(name):
    """Frames shorter than the papers' keep this quick; a network made for longer ones gets those."""
    return 64 if NETWORKS[name].length == 128 else NETWORKS[name].length


def tones(count, length):
    """Noisy tones of random phase, slow for label 0 and fast for label 1."""
    labels = torch.arange(count) % 2
    phases_rad = 2 * math.pi * (torch.rand(count, 1) + (0.03 + 0.3 * labels[:, None]) * torch.arange(length))
    return torch.stack([phases_rad.cos(), phases_rad.sin()], 1) + 0.1 * torch.randn(count, 2, length), labels


@cache
def trained(name):
    """The network once it tells fresh tones apart, or has had its last chance, and its accuracy."""
    torch.manual_seed(0)
    length = length_for(name)
    network = create_network(name, num_classes=2, length=length)
    optimiser = torch.optim.Adam(network.parameters(), lr=2e-3)
    for step in range(1, MAX_STEPS + 1):
        frames, labels = tones(16, length)
        optimiser.zero_grad()
        F.cross_entropy(network.train()(frames), labels).backward()
        optimiser.step()
        if step % 10 == 0:
            frames, labels = tones(64, length)
            with torch.no_grad():
                accuracy = (network.eval()(frames).argmax(1) == labels).float().mean()
            if accuracy > 0.95:
                break
    return network.requires_grad_(False), accuracy


def test_gives_logits_and_a_gradient_for_every_parameter(name):
    torch.manual_seed(0)
    length = NETWORKS[name].length
    network = create_network(name, num_classes=5, length=length)
    logits = network(torch.randn(3, 2, length))
    assert logits.shape == (3, 5)
    F.cross_entropy(logits, torch.tensor([0, 2, 4])).backward()
    gradients = {key: value.grad for key, value in network.named_parameters()}
    assert [key for key, grad in gradients.items() if grad is None or not grad.isfinite().all()] == []


def test_learns_a_tiny_task(name):
    assert trained(name)[1] > 0.95


def test_ignores_gain_and_the_rest_of_the_batch(name):
    network, _ = trained(name)
    frames, _ = tones(4, length_for(name))
    torch.testing.assert_close(network(1e-4 * frames[:1]), network(frames)[:1], atol=1e-3, rtol=1e-3)


def test_onnx_agrees_with_torch(name):
    network, _ = trained(name)
    model = to_onnx(network, length_for(name))
    onnx.checker.check_model(model, full_check=True)
    assert {node.domain for node in model.graph.node} == {""}
    assert b'.py"' not in model.SerializeToString()

    frames, _ = tones(7, length_for(name))
    frames[1] = (2 * frames[1]).round()  # as from a coarse converter, with samples exactly on the axes
    frames[2] = 0
    session = onnxruntime.InferenceSession(model.SerializeToString())
    for batch in (frames[:1], frames):
        (logits,) = session.run(["logits"], {"frames": batch.numpy()})
        torch.testing.assert_close(torch.from_numpy(logits), network(batch), atol=1e-4, rtol=1e-3)


def test_says_what_shape_it_takes(name):
    network, _ = trained(name)
    length = length_for(name)
    for frames in (torch.zeros(2, length), torch.zeros(3, length, 2), torch.zeros(3, 2, length) * 1j):
        with pytest.raises(UsageError, match=r"\(batch, 2, time\)"):
            network(frames)
