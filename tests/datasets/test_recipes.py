import numpy as np
import pytest
from scipy.signal import welch
from typer.testing import CliRunner

from modsense.cli.main import app
from modsense.cli.synth import Recipe
from modsense.datasets.opening import open_dataset
from modsense.datasets.recipes import RECIPES
from modsense.errors import UsageError
from modsense.synthesis.dense_qam import ALPHABETS
from modsense.synthesis.rml2016 import rml2016_frames


def complex_frames(data, name, snr_db):
    real = data.frames[(data.labels == data.classes.index(name)) & (data.snr_db == snr_db)]
    return real[:, 0] + 1j * real[:, 1]


def matched_symbols(frames, samples_per_symbol, roll_off=0.35):
    """Through the textbook's root-raised-cosine taps, at the symbol instants."""
    t = np.arange(-16 * samples_per_symbol, 16 * samples_per_symbol + 1) / samples_per_symbol + 1e-8
    taps = np.sin(np.pi * t * (1 - roll_off)) + 4 * roll_off * t * np.cos(np.pi * t * (1 + roll_off))
    taps /= np.pi * t * (1 - (4 * roll_off * t) ** 2) * samples_per_symbol
    return np.concatenate([np.convolve(frame, taps, "valid")[::samples_per_symbol] for frame in frames])


def replica(name, label_db, count=400):
    return rml2016_frames(name, label_db, count, np.random.default_rng(0))


def snr_db_of(frames):
    """The noise is read where no signal reaches."""
    frequencies, density = welch(frames, window="blackman", nperseg=128, detrend=False, return_onesided=False)
    return 10 * np.log10(np.mean(density.mean(axis=1) / density[:, abs(frequencies) > 0.25].mean(axis=1)) - 1)


@pytest.mark.parametrize("recipe", RECIPES)
def test_the_seed_alone_sets_a_recipe(recipe):
    first, again, other = (open_dataset(recipe, seed=seed, frame_count=6).frames for seed in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert not np.isclose(first, other).all(axis=(1, 2)).any()


def test_field_keeps_the_frames_of_a_signal_together():
    data = open_dataset("field", frame_count=40)
    assert data.frames.shape == (40, 2, 4096)
    is_signal = data.labels != data.classes.index("noise")
    np.testing.assert_array_equal(np.isfinite(data.snr_db), is_signal)
    assert len(set(data.groups[is_signal])) == len(set(data.snr_db[is_signal])) < is_signal.sum()


def test_the_replica_has_the_benchmark_s_grid_and_scale():
    data = open_dataset("rml2016", frame_count=430)
    assert (data.frames.shape, len(data.classes), data.is_replica) == ((440, 2, 128), 11, True)
    assert sorted(set(data.snr_db)) == list(range(-20, 20, 2))
    np.testing.assert_allclose(np.hypot(data.frames[:, 0], data.frames[:, 1]).sum(axis=1), 1, rtol=1e-5)


def test_two_labelled_db_of_the_replica_are_four_real_ones():
    assert snr_db_of(replica("QPSK", 6)) - snr_db_of(replica("QPSK", 4)) == pytest.approx(4, abs=0.2)


@pytest.mark.parametrize(
    ("name", "genuine_rms"), [("QPSK", 1.82), ("AM", 1.85), ("PAM4", 4.1), ("16QAM", 5.3), ("64QAM", 10.2)]
)
def test_the_replica_s_classes_are_as_loud_as_the_genuine_ones(name, genuine_rms):
    assert snr_db_of(replica(name, 0)) == pytest.approx(20 * np.log10(genuine_rms), abs=1.5)


def test_the_replica_s_ssb_is_noise_alone():
    frames = replica("SSB", 18)
    assert abs(np.vdot(frames[:, 1:], frames[:, :-1]) / np.vdot(frames, frames)) < 4 / np.sqrt(frames.size)


@pytest.mark.parametrize(("name", "step_rad"), [("CPFSK", np.pi / 16), ("GFSK", 0.1)])
def test_the_replica_s_fsk_turns_as_documented(name, step_rad):
    frames = replica(name, 30)
    steps_rad = abs(np.angle(frames[:, 1:] * frames[:, :-1].conj()))
    assert np.quantile(steps_rad, 0.75) == pytest.approx(step_rad, rel=0.03)


def test_the_replica_s_fm_is_a_bare_carrier_over_half_the_time():
    frames = replica("WBFM", 30, 2000)
    assert np.mean(np.angle(frames / frames[:, :1]).std(axis=1) < 0.01) == pytest.approx(0.56, abs=0.04)


@pytest.mark.parametrize(("name", "side", "energy"), [("512QAM", 24, 330), ("1024QAM", 32, 682)])
def test_the_densest_alphabets_are_the_textbook_ones(name, side, energy):
    """On the odd integers a square has a mean energy of 2 (M - 1) / 3, and a cross 2 (31 M / 32 - 1) / 3."""
    points = ALPHABETS[name] * np.sqrt(energy)
    np.testing.assert_allclose(points.view(float) % 2, 1)
    assert (len(set(points.round())), points.real.max().round()) == (int(name[:-3]), side - 1)


@pytest.mark.parametrize("samples_per_symbol", [2, 8])
def test_qam_has_fixed_timing_and_phase_and_the_stated_snr(samples_per_symbol):
    data = open_dataset("qam", frame_count=48 * 4, frame_samples=4096, samples_per_symbol=samples_per_symbol)
    for name in data.classes:
        assert np.mean(abs(complex_frames(data, name, -5)) ** 2) == pytest.approx(1 + 10**0.5, rel=0.04)
        assert np.mean(abs(complex_frames(data, name, 20)) ** 2) == pytest.approx(1.01, rel=0.06)
    symbols = matched_symbols(complex_frames(data, "32QAM", 20), samples_per_symbol)
    errors = abs(symbols[:, None] - ALPHABETS["32QAM"]).min(axis=1)
    assert np.mean(errors**2) == pytest.approx(0.01 / samples_per_symbol, rel=0.1)


def test_impaired_qam_keeps_its_power_and_loses_its_phase():
    plain, impaired = (
        complex_frames(open_dataset("qam", frame_count=48 * 30, impaired=each), "64QAM", 20)
        for each in (False, True)
    )
    assert np.mean(abs(impaired) ** 2) == pytest.approx(1.01, rel=0.03)
    assert abs(np.mean(impaired**4)) < 0.25 * abs(np.mean(plain**4))


@pytest.mark.parametrize(
    ("recipe", "options", "cause"),
    [
        ("rml2016", {"frame_samples": 256}, "rml2016 makes frames of 128 samples, not 256"),
        ("field", {"impaired": True}, "field has no option impaired"),
        ("qam", {"frame_count": 0}, "frame_count must be at least 1"),
        ("qam", {"samples_per_symbol": 1}, "samples_per_symbol must be from 2"),
        ("qam", {"frame_count": 10**16}, "more than memory holds"),
    ],
)
def test_a_wrong_option_is_refused(recipe, options, cause):
    with pytest.raises(UsageError, match=cause):
        open_dataset(recipe, **options)


@pytest.mark.parametrize("name", ["set.npz", "set.h5", "set"])
def test_synth_writes_what_the_recipe_makes_and_overwrites_only_when_told(name, tmp_path):
    out = tmp_path / "new" / name
    call = ["synth", "qam", "--out", str(out), "--frames", "96", "--length", "200"]
    assert CliRunner().invoke(app, call).exit_code == 0
    assert "already exists" in str(CliRunner().invoke(app, [*call, "--seed", "3"]).exception)
    assert CliRunner().invoke(app, [*call, "--seed", "3", "--force"]).exit_code == 0
    stored, made = open_dataset(out), open_dataset("qam", seed=3, frame_count=96, frame_samples=200)
    for key, value in vars(made).items():
        np.testing.assert_array_equal(getattr(stored, key), value)
    assert list(out.parent.iterdir()) == [out]


def test_synth_offers_every_recipe():
    assert set(Recipe) == set(RECIPES)
