"""The networks against their papers' counts, and against independent transcriptions."""

import onnxruntime
import pytest
import torch
from networks_plain import PlainMamca, plain_mobileamct
from torch import nn
from torch.nn import functional as F

from modsense.errors import UsageError
from modsense.networks import NETWORKS, create_network
from modsense.networks.baselines.generic import ComplexConv
from modsense.networks.cost import count_macs, count_parameters
from modsense.networks.export import to_onnx
from modsense.networks.layers import Conv, convolve, fold_norms
from modsense.networks.tcc import TCC1

EXACT = [
    *("mobileamct-m", "mobileamct-trans", "mobileamct-mnetv2", "mobileamct-without-former", "mamca"),
    *("resnet", "densenet", "cldnn2", "mcldnn", "icamcnet", "petcgdnn", "dae", "mobilenetv2", "mobilevit-xs"),
]
CLOSE = {
    "mobileamct-s": 0.01,
    "mobileamct-l": 0.01,
    "mobileamct-without-tcc": 0.03,
    "mobilenetv3-small": 0.01,
}


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)


def unit_power(*shape):
    frames = torch.randn(*shape)
    return frames / frames.square().sum(1, keepdim=True).mean(2, keepdim=True).sqrt()


def copy_parameters(sources, network):
    """In order of definition; layers differ only by axes of length one."""
    with torch.no_grad():
        for source, target in zip(sources, network.parameters(), strict=True):
            target.copy_(source.reshape(target.shape))


def perturbed(network):
    """Moves norms and other parameters off their neutral first values."""
    with torch.no_grad():
        for parameter in network.parameters():
            parameter += 0.05 * torch.randn_like(parameter)
    return network


@pytest.mark.parametrize(("name", "tolerance"), [*((name, 0) for name in EXACT), *CLOSE.items()])
def test_parameters_match_the_published_count(name, tolerance):
    named = create_network(name).named_parameters()
    counted = sum(values.numel() for key, values in named if not key.endswith("attention_vector"))
    assert counted == pytest.approx(NETWORKS[name].published_parameters, rel=tolerance, abs=0)


def test_mcldnn_with_ten_classes_and_mamca_with_a_hidden_layer_have_the_papers_sizes():
    assert count_parameters(create_network("mcldnn", num_classes=10)) == 406_070
    assert count_parameters(create_network("mamca", num_classes=6, length=4096, hidden=256)) == 16_786_886


def test_mobileamct_reproduces_the_papers_operations():
    """The paper adds 4 for each output of a batch norm, counts the last pooling, and misses some products."""
    network, norm_outputs = create_network("mobileamct-m").eval(), []
    for module in network.modules():
        if isinstance(module, nn.BatchNorm1d):
            module.register_forward_hook(lambda _, inputs, output: norm_outputs.append(output.numel()))
    macs = count_macs(network, 128)
    attention_products = 2 * (2 * 32 * 64 + 4 * 16 * 80 + 3 * 8 * 96)
    one_tap_branches = 128 * 16 + 2 * 64 * 24
    pooling = (8 + 1) * 320
    assert macs + 4 * sum(norm_outputs) + pooling + one_tap_branches - attention_products == 8_899_328


@pytest.mark.parametrize(
    ("name", "macs"),
    [
        ("dae", 128 * 4 * 32 * ((2 + 32) + (32 + 32)) + 32 * 32 + 32 * 16 + 16 * 11),
        ("petcgdnn", 256 + 121 * 75 * 16 + 117 * 25 * 375 + 117 * 3 * 128 * (25 + 128) + 128 * 11),
        ("transformer", 128 * 2 * 32 + 3 * 128 * (12 * 32 * 32 + 2 * 128 * 32) + 32 * 11),
        # The stem, the projections, the causal convolution, the scan with its skip term, and the head.
        ("mamca-without-denoising", 128 * (96 + (3 * 512 + 34 * 32) + 4 * 32 + 32 * (3 * 16 + 1) + 16 * 11)),
    ],
)
def test_macs_include_recurrence_attention_and_the_scan(name, macs):
    assert count_macs(create_network(name), 128) == macs


@pytest.mark.parametrize("shape", [(48, 2, 128), (3, 2, 77)], ids=["large", "odd"])
def test_mobileamct_equals_a_plain_transcription(shape):
    plain, network = perturbed(plain_mobileamct(11)), create_network("mobileamct-m")
    plain_order = dict(plain.named_parameters())
    # A module lists its own parameters first, and our one-tap branch is two such parameters.
    for key in [key for key in plain_order if key.endswith("narrow.weight")]:
        prefix = key.removesuffix("narrow.weight")
        keys = list(plain_order)
        first = keys.index(f"{prefix}wide.0.weight")
        keys[first : first + 5] = keys[first + 3 : first + 5] + keys[first : first + 3]
        plain_order = {key: plain_order[key] for key in keys}
    copy_parameters(plain_order.values(), network)

    frames = unit_power(*shape)
    ours, theirs = network(frames), plain(frames)
    torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=1e-4)
    stems = (
        torch.autograd.grad(y.square().sum(), next(x.parameters()))
        for x, y in ((network, ours), (plain, theirs))
    )
    ours, theirs = (gradient.flatten() for (gradient,) in stems)
    assert (ours - theirs).norm() < 1e-2 * theirs.norm()  # a few ReLUs at zero may fall either way
    torch.testing.assert_close(fold_norms(network)(frames), plain.eval()(frames), atol=1e-4, rtol=1e-4)


def test_mamca_equals_a_transcription_on_mambapy():
    plain, network = perturbed(PlainMamca(11, 100)).eval(), create_network("mamca", length=100).eval()
    (layer,), final_norm = plain.ssm[1].layers, plain.ssm[2]
    mamba = layer.mixer
    mamba_parameters = [
        *(
            layer.norm.weight,
            mamba.A_log,
            mamba.D,
            *mamba.in_proj.weight.chunk(2),
            *mamba.conv1d.parameters(),
        ),
        *(*mamba.x_proj.weight.split([1, 16, 16]), *mamba.dt_proj.parameters(), mamba.out_proj.weight),
    ]
    copy_parameters(
        [*plain.denoise.parameters(), *mamba_parameters, final_norm.weight, *plain.head.parameters()], network
    )
    frames = unit_power(3, 2, 100)
    torch.testing.assert_close(network(frames), plain(frames), atol=1e-4, rtol=1e-4)


def test_mamca_depth_and_width_are_options():
    one, two = (count_parameters(create_network("mamca", depth=depth)) for depth in (1, 2))
    assert two - one == 2 * 2176 + 3392 - 16  # all but the final norm repeats
    assert create_network("mamca", width=24, depth=2)(torch.randn(2, 2, 128)).shape == (2, 11)


def test_one_pooled_mamca_file_serves_every_length():
    network = perturbed(create_network("mamca-pooled")).eval()
    session = onnxruntime.InferenceSession(to_onnx(network, 128, any_length=True).SerializeToString())
    for shape in [(3, 2, 128), (2, 2, 1001), (1, 2, 65_536)]:
        frames = torch.randn(shape)
        (logits,) = session.run(None, {"frames": frames.numpy()})
        torch.testing.assert_close(torch.from_numpy(logits), network(frames), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("name", ["mobileamct-s", "mobilevit-xs", "mamca-pooled"])
@pytest.mark.parametrize("length", [1, 37, 1000])
def test_pooling_networks_take_any_length(name, length):
    assert create_network(name)(torch.randn(2, 2, length)).isfinite().all()


def test_dae_descends_its_published_loss_under_plain_cross_entropy():
    network, frames, labels = create_network("dae"), unit_power(6, 2, 40), torch.arange(6)
    polar, encoder, *head = network
    found = torch.autograd.grad(F.cross_entropy(network(frames), labels), network.parameters())

    features = polar(frames.transpose(1, 2))
    codes = encoder.encode(features)
    class_loss = F.cross_entropy(nn.Sequential(*head)(codes[:, -1]), labels)
    loss = 0.1 * class_loss + 0.9 * F.mse_loss(encoder.decode(codes), features)
    expected = torch.autograd.grad(10 * loss, network.parameters())
    torch.testing.assert_close(found, expected, atol=1e-3, rtol=1e-3)


def test_complex_convolution_equals_torchs():
    layer, signal = ComplexConv(3, 4, 5, stride=2), torch.randn(2, 3, 21, dtype=torch.complex64)
    expected = F.conv1d(signal, torch.complex(*layer.weight), stride=2, padding=2)
    found = layer(torch.cat([signal.real, signal.imag], 1).transpose(1, 2))
    torch.testing.assert_close(torch.complex(*found.transpose(1, 2).chunk(2, 1)), expected)


@pytest.mark.parametrize(
    ("kernel", "stride", "dilation", "groups"), [(1, 1, 1, 1), (1, 2, 1, 1), (5, 2, 1, 1), (3, 1, 4, 24)]
)
def test_time_major_convolution_equals_conv1d(kernel, stride, dilation, groups):
    signal, layer = torch.randn(3, 24, 1001), Conv(24, 48, kernel, groups=groups, bias=True)
    expected = F.conv1d(signal, layer.weight, layer.bias, stride, dilation * (kernel // 2), dilation, groups)
    found = convolve(signal.transpose(1, 2), layer.weight, layer.bias, stride=stride, dilation=dilation)
    torch.testing.assert_close(found.transpose(1, 2), expected)


def test_folding_removes_the_norms_and_leaves_the_original():
    block, steps = perturbed(TCC1(8, kernel=5, dilation=3)), 1 + 2 * torch.randn(4, 50, 8)
    block(steps)  # moves the running statistics
    folded = fold_norms(block)
    assert block.training
    assert not any(isinstance(module, nn.BatchNorm1d) for module in folded.modules())
    torch.testing.assert_close(folded(steps), block.eval()(steps))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: create_network("mamba"), "unknown network 'mamba'.*mobileamct-s.*mamca-pooled"),
        (lambda: create_network("mamca", num_classes=0), "num_classes must be 1 or more"),
        (lambda: create_network("mamca", length=0), "length must be 1 sample or more"),
        (lambda: create_network("mamca", depth=0), "depth must be 1 or more"),
        (lambda: create_network("cldnn2", length=8), "9 samples or more, got 8"),
        (lambda: create_network("petcgdnn", length=11), "12 samples or more, got 11"),
        (lambda: create_network("icamcnet", length=1), "2 samples or more, got 1"),
        (lambda: create_network("mcldnn")(torch.ones(2, 2, 4)), "5 samples or more, got 4"),
        (lambda: create_network("mamca")(torch.ones(2, 2, 256)), "frames of 128 samples.*got 256"),
        (lambda: to_onnx(create_network("mamca"), 256), "frames of 128 samples.*got 256"),
        (lambda: to_onnx(create_network("mamca"), 128, any_length=True), "takes only 128 samples"),
    ],
)
def test_mistakes_are_told_what_is_accepted(call, message):
    with pytest.raises(UsageError, match=message):
        call()


@pytest.mark.parametrize(
    ("name", "length"), [("cldnn2", 9), ("petcgdnn", 12), ("icamcnet", 2), ("mcldnn", 5)]
)
def test_the_shortest_accepted_frame_works(name, length):
    assert create_network(name, length=length)(torch.randn(2, 2, length)).shape == (2, 11)
