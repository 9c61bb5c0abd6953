"""How well whole scenes are read: signals found, reports that are real, and false alarms in noise.

python benchmarks/scenes.py [--scenes 60] [--noise-millions 300] [--seed 100]
"""

import argparse
from statistics import mean

import numpy as np

import modsense
from modsense.modulations import FAMILY_OF
from modsense.synthesis.bands import busy_band
from modsense.synthesis.waveform import white_noise
from modsense.workflows.demo import source_of

SCENE_SAMPLES = 1 << 19
LEAST_SNR_DB = 5


def read_scenes(count, rng):
    found, real, single, family, named = [], [], [], [], []
    for _ in range(count):
        iq, sent = busy_band(SCENE_SAMPLES, int(rng.integers(1, 21)), rng)
        signals = modsense.classify(iq)
        sources = [source_of(signal, sent) for signal in signals]
        real += [source is not None for source in sources]
        for transmission in (each for each in sent if each.snr_db >= LEAST_SNR_DB):
            reports = [each for each, source in zip(signals, sources, strict=True) if source is transmission]
            found.append(bool(reports))
            single.append(len(reports) == 1)
            main = max(reports, key=lambda each: each.sample_count, default=None)
            family.append(main is not None and main.family == FAMILY_OF[transmission.modulation])
            named.append(main is not None and main.modulation == transmission.modulation)
    print(f"{len(found)} signals of {LEAST_SNR_DB} dB or more in {count} scenes")
    rows = {"found": found, "reported once": single, "right family": family, "right modulation": named}
    for name, marks in (rows | {"reports that are real": real}).items():
        print(f"  {name}: {mean(marks):.1%}")


def count_false_alarms(millions, rng):
    stream = modsense.SignalStream(modsense.load_model())
    alarms = sum(len(stream.push(white_noise(1_000_000, rng))) for _ in range(millions)) + len(stream.flush())
    print(f"{alarms} false signals in {millions} million samples of white noise")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--scenes", type=int, default=60)
    parser.add_argument("--noise-millions", type=int, default=300)
    parser.add_argument("--seed", type=int, default=100)
    options = parser.parse_args()
    read_scenes(options.scenes, np.random.default_rng(options.seed))
    count_false_alarms(options.noise_millions, np.random.default_rng(options.seed))
