import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from torch import nn
from torch.nn import functional as F

from modsense.networks.attention import ShuffleFormerLayer
from modsense.networks.classifier import Classifier
from modsense.networks.export import to_onnx
from modsense.networks.layers import Conv, MeanPool
from modsense.networks.onnx_int8 import find_layers, observe_ranges, with_int8_layers
from modsense.networks.scan import selective_scan
from modsense.networks.tcc import TCC1


def run(graph, frames):
    return onnxruntime.InferenceSession(graph.SerializeToString()).run(None, {"frames": frames.numpy()})[0]


class Scanner(nn.Module):
    """Gives every step's output. Its memories last from one step to thousands."""

    def __init__(self):
        super().__init__()
        self.inputs = nn.Linear(2, 3 + 3 + 5 + 5)
        self.A = nn.Parameter(-torch.logspace(-3, 1.5, 15).reshape(3, 5))
        self.D = nn.Parameter(torch.randn(3))

    def forward(self, frames):
        u, code, B, C = self.inputs(frames.transpose(1, 2)).split([3, 3, 5, 5], dim=2)
        return selective_scan(u, F.softplus(8 * code), self.A, B, C, self.D)


@pytest.fixture(scope="module")
def scanner():
    torch.manual_seed(0)
    network = Scanner()
    graph = to_onnx(network, 128, any_length=True)
    return graph, network.double()  # in which it runs the plain loop


@pytest.mark.parametrize(("batch", "length"), [(1, 1), (1, 15), (1, 1031), (3, 128), (5, 333), (130, 20)])
def test_the_chunked_scan_is_the_plain_loop(scanner, batch, length):
    graph, network = scanner
    frames = torch.randn(batch, 2, length)
    expected = network(frames.double()).detach().numpy()
    np.testing.assert_allclose(run(graph, frames), expected, atol=2e-5 * abs(expected).max())


@pytest.fixture(scope="module")
def blocks():
    torch.manual_seed(0)
    network = Classifier(
        *(Conv(2, 32, 3), TCC1(32), Conv(32, 48, 3), ShuffleFormerLayer(48), MeanPool(), nn.Linear(48, 16))
    )
    for _ in range(30):  # so that the norms have something to fold
        network(torch.randn(8, 2, 16) + 1)
    return to_onnx(network.eval(), 16), network


def test_the_rewritten_graph_gives_torch_s_answers_with_no_norm_or_loose_bias_left(blocks):
    graph, network = blocks
    onnx.checker.check_model(graph, full_check=True)
    frames = torch.randn(5, 2, 16)
    np.testing.assert_allclose(run(graph, frames), network(frames).detach(), atol=1e-5)
    kinds = [node.op_type for node in graph.graph.node]
    assert not {"BatchNormalization", "Pow"} & set(kinds)
    assert (kinds.count("LpNormalization"), kinds.count("MatMul")) == (3, 2)


def test_each_kind_of_layer_goes_into_8_bits_within_its_rounding_error(blocks):
    graph, _ = blocks
    frames, layers = torch.randn(64, 2, 16), find_layers(graph)
    assert {node.op_type for node in graph.graph.node if node.output[0] in layers} == {"Conv", "Gemm"}
    ranges, expected = observe_ranges(graph, layers, [frames.numpy()]), run(graph, frames)
    for layer in layers:
        error = np.std(run(with_int8_layers(graph, [layer], ranges), frames) - expected) / expected.std()
        assert 0 < error < 0.02
    small = with_int8_layers(graph, layers, ranges)
    onnx.checker.check_model(small, full_check=True)
    floats = [each for each in small.graph.initializer if each.data_type == onnx.TensorProto.FLOAT]
    assert max(np.prod(each.dims) for each in floats) < 512
