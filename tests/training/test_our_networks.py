"""What `modsense-short` and `modsense-qam` promise beyond every network's contract."""

import numpy as np
import pytest
import torch

from modsense.networks import create_network
from modsense.networks.carrier import upright
from modsense.networks.cost import count_macs
from modsense.training.augmentation import augment
from modsense.training.evaluation import evaluate, load_subject
from modsense.training.fit import fit
from modsense.training.settings import Settings
from modsense.training.sources import Source


def test_upright_puts_qpsk_on_the_diagonals():
    rng = np.random.default_rng(0)
    iq = np.exp(1j * (np.pi / 2 * rng.integers(4, size=(50, 64)) + np.linspace(-3, 3, 50)[:, None]))
    turned = upright(torch.tensor(iq.real), torch.tensor(iq.imag))
    np.testing.assert_allclose(torch.stack(turned).abs(), 0.5**0.5, atol=1e-4)


@pytest.mark.parametrize("name", ["modsense-short", "modsense-qam"])
def test_the_phase_of_a_frame_does_not_matter(name):
    network, rng = create_network(name).eval(), np.random.default_rng(0)
    frames = rng.normal(size=(16, 2, 128)).astype("f4")
    before, after = (network(torch.from_numpy(each)) for each in (frames, augment(frames, "phase", 1, rng)))
    torch.testing.assert_close(before, after, atol=1e-3 * before.std(dim=0).mean().item(), rtol=1e-3)


def test_the_short_network_costs_under_a_fifth_of_mobileamct():
    assert 5 * count_macs(create_network("modsense-short"), 128) < count_macs(
        create_network("mobileamct-m"), 128
    )


def test_the_qam_network_reads_a_clear_grid_and_cannot_read_noise(tmp_path):
    """At 1,024 samples the likelihood test gets 100% at 20 dB and 17% at -15 dB."""
    source = Source(location="qam", options={"frame_count": 4800})
    fit(Settings(source=source, epochs=6), tmp_path)
    subject = load_subject(str(tmp_path))
    card = evaluate(subject, subject.source("qam"))
    assert (subject.card.training.network, card.origin, card.frames) == ("modsense-qam", "replica", 960)
    assert card.per_snr[0].accuracy < 0.3
    assert card.per_snr[-1].accuracy > 0.8
