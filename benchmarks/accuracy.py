"""A model's accuracy and calibration on new `field` signals, and what it says of ones it was not taught.

python benchmarks/accuracy.py [--model FILE] [--signals 6000] [--confusion FILE.png]
"""

import argparse
from collections import Counter
from itertools import islice, pairwise

import numpy as np
from matplotlib.figure import Figure

import modsense
from modsense.datasets.field import field_examples
from modsense.dsp.constellations import apsk
from modsense.models.decision import decide
from modsense.models.judgement import judge
from modsense.modulations import FAMILY_OF, MODULATIONS
from modsense.synthesis.fsk import gaussian_steps, shift_frequency
from modsense.synthesis.linear import raised_cosine, shape_pulses
from modsense.synthesis.modulators import MODULATORS
from modsense.synthesis.scenes import mix, place
from modsense.synthesis.waveform import Waveform

TEST_STREAM = 2  # training draws from stream 0, and calibration from 1
SNR_EDGES_DB = (-np.inf, 5, 10, 15, 20, 30, np.inf)
COUNT = 40_000


def decisions(model, count):
    """The truth and the decision for each of `count` detected signals."""
    examples = field_examples(np.random.default_rng([TEST_STREAM, 0]))
    for example in islice((each for each in examples if each.source and not each.is_mixture), count):
        (evidence,) = judge(model, [example.detection])
        yield example.source, decide(evidence.probabilities(model.card.calibration), model.card)


def print_rates(title, cases):
    def shares(pairs):
        counts = Counter(
            "unsure" if said is None else "right" if said == true else "wrong" for true, said in pairs
        )
        return " | ".join(f"{100 * counts[key] / len(cases):.1f}" for key in ("right", "unsure", "wrong"))

    families = shares((FAMILY_OF[source.modulation], said.family) for source, said in cases)
    modulations = shares((source.modulation, said.modulation) for source, said in cases)
    print(f"| {title} | {len(cases)} | {families} | {modulations} |")


def print_calibration(cases):
    confidence = np.array([said.candidates[0].confidence for _, said in cases])
    is_right = np.array([said.candidates[0].modulation == source.modulation for source, said in cases])
    gaps = np.bincount(np.minimum(confidence * 15, 14).astype(int), confidence - is_right)
    print(
        f"likeliest is right: {is_right.mean():.1%}; calibration error: {np.abs(gaps).sum() / len(cases):.3f}"
    )


def draw_confusion(cases, path):
    counts = np.zeros((len(MODULATIONS), len(MODULATIONS)))
    for source, said in cases:
        counts[MODULATIONS.index(source.modulation), MODULATIONS.index(said.candidates[0].modulation)] += 1
    shares = 100 * counts / counts.sum(axis=1, keepdims=True).clip(1)
    figure = Figure(figsize=(8.5, 8), layout="constrained")
    axes = figure.subplots()
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=100)
    for row, column in np.argwhere(shares >= 2):
        colour = "white" if shares[row, column] > 55 else "black"
        axes.text(column, row, f"{shares[row, column]:.0f}", ha="center", va="center", size=7, color=colour)
    axes.set_xticks(range(len(MODULATIONS)), MODULATIONS, rotation=90)
    axes.set_yticks(range(len(MODULATIONS)), MODULATIONS)
    axes.set(xlabel="likeliest (% of the row)", ylabel="sent")
    figure.savefig(path, dpi=90)


def shaped(points, rng):
    response = np.sqrt(raised_cosine(np.fft.fftfreq(COUNT) * 10, rng.uniform(0.2, 0.5)))
    return shape_pulses(rng.choice(points, COUNT // 10), response)


def keyed_tones(order, rng):
    levels = 2.0 * rng.integers(order, size=COUNT // 100) - order + 1
    return shift_frequency(gaussian_steps(levels, 20), rng.uniform(0.7, 1.5), 1 / 150, COUNT)


def collision(rng):
    names = rng.choice([name for name in MODULATIONS if name != "CW"], 2)
    first, second = (MODULATORS[name](COUNT, 0.1 * rng.uniform(0.7, 1), rng).iq for name in names)
    beat = np.exp(2j * np.pi * rng.uniform(-0.02, 0.02) * np.arange(COUNT))
    iq = first / np.linalg.norm(first) + beat * second / np.linalg.norm(second)
    return iq.astype(np.complex64), {FAMILY_OF[name] for name in names}


UNTAUGHT = {
    "32PSK": lambda rng: (shaped(apsk((32,), (1,), (0,)), rng), {"psk"}),
    "8PAM": lambda rng: (shaped(np.arange(-7, 8, 2) + 0j, rng), {"ask"}),
    "8QAM": lambda rng: (shaped(np.add.outer([-3, -1, 1, 3], [-1j, 1j]).ravel(), rng), {"qam"}),
    "64APSK": lambda rng: (shaped(apsk((4, 12, 20, 28), (1, 2.4, 4.3, 7), (0.5,) * 4), rng), {"qam"}),
    "16FSK": lambda rng: (keyed_tones(16, rng), {"fsk"}),
    "two at once": collision,
}


def print_untaught(model, repeats=50):
    rng = np.random.default_rng([TEST_STREAM, 1])
    print("| Sent | no family | right family | wrong family | a modulation named |")
    for name, make in UNTAUGHT.items():
        counts = Counter()
        for _ in range(repeats):
            iq, families = make(rng)
            sent = place(name, Waveform(iq), start_sample=10_000, offset=0.2, snr_db=rng.uniform(10, 30))
            signals = modsense.classify(mix([sent], COUNT + 20_000, rng), model=model)
            main = max(
                signals, key=lambda each: each.sample_count * 10 ** (each.power_dbfs / 10), default=None
            )
            family = main and main.family
            counts["none" if family is None else "right" if family in families else "wrong"] += 1
            counts["named"] += bool(main and main.modulation)
        print(
            f"| {name} |",
            *(f"{100 * counts[key] / repeats:.0f} |" for key in ("none", "right", "wrong", "named")),
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--model")
    parser.add_argument("--signals", type=int, default=6000)
    parser.add_argument("--confusion", help="draw the signals of 10 dB or more")
    options = parser.parse_args()
    model = modsense.load_model(options.model)
    cases = list(decisions(model, options.signals))
    print("| SNR | signals | family right | unsure | wrong | modulation right | unsure | wrong |")
    for low, high in pairwise(SNR_EDGES_DB):
        print_rates(f"{low} to {high} dB", [case for case in cases if low <= case[0].snr_db < high])
    print_rates("all", cases)
    print_calibration(cases)
    print_untaught(model)
    if options.confusion:
        draw_confusion([case for case in cases if case[0].snr_db >= 10], options.confusion)
