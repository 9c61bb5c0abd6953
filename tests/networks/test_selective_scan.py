"""Every form of the scan against a float64 loop, and that loop against theory and mambapy."""

import importlib.util
import os
import subprocess
import sys
import tracemalloc

import pytest
import torch
from scan_cases import PEER_SCANS, forward_and_backward, scan_inputs

from modsense.errors import UsageError
from modsense.networks import selective_scan
from modsense.networks.scan.plain import plain_scan
from modsense.workflows.efficiency_probes import peak_bytes

# Batch, time, channel, state: around the lengths of a chunk and the widths of a vector or a tile.
SHAPES = [(2, 1, 32, 16), (1, 64, 1, 1), (2, 131, 32, 16), (1, 65, 37, 5)]


def doubled(inputs):
    return [tensor.detach().double().requires_grad_() for tensor in inputs]


def assert_matches_the_loop(results, inputs, tolerance=2e-5):
    expected = forward_and_backward(plain_scan, doubled(inputs))
    for name, found, exact in zip(["y", "u", "delta", *"ABCD"], results, expected, strict=True):
        assert found.shape == exact.shape, name
        assert (found - exact).abs().max() <= tolerance * exact.abs().max(), name


@pytest.fixture(scope="module")
def triton_scan():
    """The output and gradients from the Triton kernels: on a GPU, or else under Triton's interpreter."""
    device = "cuda" if torch.cuda.is_available() else "cpu"
    if importlib.util.find_spec("triton") is None:
        pytest.skip("Triton is not installed")

    def run(inputs, folder):
        torch.save([tensor.detach().to(device) for tensor in inputs], folder / "tensors.pt")
        # The interpreter must be chosen before anything imports Triton, which torch's exporter does.
        program = (
            "import sys, torch; from modsense.networks.scan import gpu; x = torch.load(sys.argv[1]); "
            "torch.save((gpu.forward(*x), *gpu.backward(x[0], *x)), sys.argv[1])"
        )
        environment = os.environ | {"TRITON_INTERPRET": str(int(device == "cpu"))}
        subprocess.run([sys.executable, "-c", program, folder / "tensors.pt"], env=environment, check=True)
        return torch.load(folder / "tensors.pt", map_location="cpu")

    return run


def test_the_loop_gives_a_geometric_series_for_constant_input():
    ones = torch.ones(1, 50, 1, dtype=torch.float64)
    y = plain_scan(ones, 0.1 * ones, -2 * ones[0, :1], 3 * ones, 5 * ones, 7 * ones[0, 0])
    decay = torch.tensor(-0.2, dtype=torch.float64).exp()
    torch.testing.assert_close(
        y.flatten(), 5 * 0.1 * 3 * (1 - decay ** torch.arange(1, 51)) / (1 - decay) + 7
    )


def test_the_loop_agrees_with_mambapy():
    inputs = scan_inputs(2, 50)
    assert_matches_the_loop(forward_and_backward(PEER_SCANS["parallel"], inputs), inputs)


@pytest.mark.parametrize("shape", [*SHAPES, (2, 32, 16, 3), (1, 3000, 32, 16)], ids=str)
def test_cpu_kernel_matches_the_loop(shape):
    inputs = scan_inputs(*shape)
    assert_matches_the_loop(forward_and_backward(selective_scan, inputs), inputs)


@pytest.mark.parametrize("shape", SHAPES[2:], ids=str)
def test_triton_kernel_matches_the_loop(triton_scan, tmp_path, shape):
    inputs = scan_inputs(*shape)
    assert_matches_the_loop(triton_scan(inputs, tmp_path), inputs)


def test_steps_from_zero_to_huge_stay_exact():
    u, delta, *others = scan_inputs(2, 70)
    delta = (delta.detach() * torch.tensor([0, 1e-6, 1, 1e4]).repeat(8)).requires_grad_()
    inputs = [u, delta, *others]
    assert_matches_the_loop(forward_and_backward(selective_scan, inputs), inputs)


def test_a_nan_spreads_only_to_later_steps_of_its_own_channel():
    u, delta, *others = (tensor.detach() for tensor in scan_inputs(2, 9))
    delta[1, 4, 7] = torch.nan
    expected = torch.zeros(u.shape, dtype=torch.bool)
    expected[1, 4:, 7] = True
    assert torch.equal(selective_scan(u, delta, *others).isnan(), expected)


def test_strided_inputs_and_a_broadcast_gradient():
    inputs = [x.transpose(0, -1).contiguous().transpose(0, -1) for x in scan_inputs(3, 40)]
    exact = doubled(inputs)
    found = torch.autograd.grad(selective_scan(*inputs).sum(), inputs)
    expected = torch.autograd.grad(plain_scan(*exact).sum(), exact)
    torch.testing.assert_close(found, expected, check_dtype=False, atol=1e-4, rtol=1e-4)


def test_threads_do_not_change_the_result(monkeypatch):
    inputs, results = scan_inputs(7, 2000), []
    for threads in (1, 3):
        monkeypatch.setattr(torch, "get_num_threads", lambda threads=threads: threads)
        results.append(forward_and_backward(selective_scan, inputs))
    assert all(map(torch.equal, *results))


def test_no_state_is_held_for_every_step():
    inputs = scan_inputs(1, 65_536)
    every_state_bytes = 16 * inputs[0].nbytes
    forward_and_backward(selective_scan, scan_inputs(1, 2))
    tracemalloc.start()  # sees Numba's arrays, which torch's profiler does not
    torch_bytes = peak_bytes(lambda: forward_and_backward(selective_scan, inputs), torch.device("cpu"))
    numba_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    # The output and the gradients alone come to a quarter.
    assert every_state_bytes / 4 <= torch_bytes + numba_bytes < every_state_bytes / 3


def test_the_operator_passes_torchs_own_checks():
    torch.library.opcheck(torch.ops.modsense.selective_scan.default, scan_inputs(2, 5, 3, 4))


def test_float64_has_second_derivatives_and_float32_says_so():
    inputs = scan_inputs(1, 4, 2, 3)
    assert torch.autograd.gradgradcheck(selective_scan, doubled(inputs))
    (gradient,) = torch.autograd.grad(selective_scan(*inputs).sum(), inputs[0], create_graph=True)
    with pytest.raises(UsageError, match="no second derivative"):
        gradient.sum().backward()


def test_half_precision_is_scanned_in_float32():
    inputs = [tensor.bfloat16() for tensor in scan_inputs(2, 500)]
    torch.testing.assert_close(selective_scan(*inputs), plain_scan(*doubled(inputs)).bfloat16())


def test_a_device_without_a_kernel_takes_the_plain_form():
    inputs = [tensor.detach().to("meta").requires_grad_() for tensor in scan_inputs(2, 3)]
    y, *gradients = forward_and_backward(selective_scan, inputs)
    assert "modsense" not in y.grad_fn.name()
    assert [gradient.shape for gradient in gradients] == [tensor.shape for tensor in inputs]


def test_a_second_process_compiles_nothing_and_leaves_triton_alone():
    forward_and_backward(selective_scan, scan_inputs(1, 2))
    program = """
import sys, torch
from modsense.networks import create_network
create_network("mamca")(torch.randn(2, 2, 128)).sum().backward()
from modsense.networks.scan.cpu import _backward, _forward
assert _forward.stats.cache_hits and _backward.stats.cache_hits
assert "triton" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize("position", range(6))
def test_a_wrong_shape_or_type_is_named(position):
    inputs = scan_inputs(2, 5, 4, 3)
    right = inputs[position]
    for wrong in (right[1:], right[None], right[..., 1:]):
        inputs[position] = wrong
        with pytest.raises(UsageError, match=r"A \(channel, state\).*got u \("):
            selective_scan(*inputs)
    inputs[position] = right.long()
    with pytest.raises(UsageError, match=r"floating-point.*int64"):
        selective_scan(*inputs)
