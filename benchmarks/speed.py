"""Time classification through each interface, beside a bare spectrogram and, if installed, rtl_433.

python benchmarks/speed.py [--seconds 120] [--seed 7]

Commands are timed as whole processes, in turn, and the best of three counts. The recordings are 8-bit.
"""

import argparse
import contextlib
import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

import modsense
from modsense.synthesis.modulators import MODULATORS
from modsense.synthesis.scenes import mix, place

RATE_HZ = 2_400_000
BLOCK_SAMPLES = 1 << 22
CROWD = ("QPSK", "GFSK", "FM", "64QAM", "16QAM", "4FSK", "BPSK", "CSS", "8PSK", "GMSK")
MODSENSE = [sys.executable, "-m", "modsense"]
SPECTROGRAM = """
import sys, numpy, scipy.fft
taper = numpy.hanning(1024).repeat(2).astype(numpy.float32)
with open(sys.argv[1], "rb") as stream:
    while len(data := stream.read(1 << 17)) == 1 << 17:
        block = numpy.frombuffer(data, numpy.uint8).astype(numpy.float32).reshape(64, -1)
        block -= 128
        block *= taper
        abs(scipy.fft.fft(block.view(numpy.complex64), overwrite_x=True))
"""


def sparse_block(rng):
    """A burst of 20 ms about five times a second."""
    bursts = []
    for start in range(100_000, BLOCK_SAMPLES - 200_000, 470_000):
        name = ("OOK", "2FSK", "QPSK")[rng.integers(3)]
        waveform = MODULATORS[name](48_000, 0.025, rng)
        bursts.append(place(name, waveform, start_sample=start, offset=rng.uniform(-0.4, 0.4), snr_db=25))
    return mix(bursts, BLOCK_SAMPLES, rng)


def crowded_block(count, rng):
    """Signals that never stop, each a fortieth of the band wide."""
    signals = []
    for index in range(count):
        name = CROWD[index % len(CROWD)]
        waveform = MODULATORS[name](BLOCK_SAMPLES, 0.025, rng)
        offset = round(0.96 * ((index + 0.5) / count - 0.5) * BLOCK_SAMPLES) / BLOCK_SAMPLES
        signals.append(place(name, waveform, start_sample=0, offset=offset, snr_db=rng.uniform(12, 22)))
    return mix(signals, BLOCK_SAMPLES, rng)


def save(block, seconds, path):
    """The block, repeated for that long."""
    parts = block.view(np.float32)
    stored = np.rint(parts * min(4, 127 / np.abs(parts).max()) + 128).astype(np.uint8)
    with path.open("wb") as file:
        for start in range(0, total := 2 * int(seconds * RATE_HZ), stored.size):
            stored[: total - start].tofile(file)
    return path


def best_seconds(commands):
    def once(command):
        start_s = time.perf_counter()
        subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
        return time.perf_counter() - start_s

    return np.min([[once(command) for command in commands] for _ in range(3)], axis=0)


def watch(command):
    """The signals that a command reports, and the peak memory of all its processes in MB."""
    with tempfile.TemporaryFile() as output:
        process, peak_bytes = psutil.Popen(command, stdout=output), 0
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                sizes = (each.memory_full_info() for each in [process, *process.children(recursive=True)])
                peak_bytes = max(peak_bytes, sum(getattr(size, "pss", size.uss) for size in sizes))
            time.sleep(0.05)
        output.seek(0)
        return len(json.load(output)["signals"]), peak_bytes / 1e6


def classify_command(path):
    return [*MODSENSE, "classify", "--json", "--rate", str(RATE_HZ), str(path)]


def time_recording(title, path):
    """Prints a row, and returns the samples per second."""
    millions = path.stat().st_size / 2e6
    ours_s, bare_s = best_seconds([classify_command(path), [sys.executable, "-c", SPECTROGRAM, path]])
    count, peak_mb = watch(classify_command(path))
    rate = millions / ours_s
    print(
        f"| {title} | {ours_s:.2f} | {rate:.1f} | {ours_s / bare_s:.1f} | {count} | {peak_mb:.0f} |",
        flush=True,
    )
    return 1e6 * rate


def time_others(path):
    millions = path.stat().st_size / 2e6
    start_s = time.perf_counter()
    modsense.classify(path, sample_rate_hz=RATE_HZ)
    print(f"modsense.classify, one core: {millions / (time.perf_counter() - start_s):.1f} MS/s")
    if shutil.which("rtl_433"):
        (peer_s,) = best_seconds([["rtl_433", "-c", "0", "-R", "0", "-A", "-s", str(RATE_HZ), "-r", path]])
        print(f"rtl_433 -A: {millions / peer_s:.1f} MS/s")


def time_start(path):
    imports = [sys.executable, "-c", "import scipy.signal, onnxruntime"]
    imports_s, small_s, help_s = best_seconds([imports, classify_command(path), [*MODSENSE, "--help"]])
    print(f"importing scipy.signal and onnxruntime: {imports_s:.2f} s")
    print(f"a small file: {small_s:.2f} s, {small_s / imports_s:.2f} of that")
    print(f"--help: {help_s:.2f} s, {help_s / imports_s:.2f} of that")


def time_listening(path, rate_hz):
    """Feed a file to `listen` at the pace of a receiver, and pass on what it says of drops."""
    command = [*MODSENSE, "listen", "-", "--json", "--format", "cu8", "--rate", str(rate_hz)]
    with tempfile.TemporaryFile() as output, path.open("rb") as file:
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=output)
        process.stdin.write(file.read(1 << 18))  # this returns once it has started
        start_s, worst_lag_s = time.perf_counter(), 0.0
        while chunk := file.read(1 << 18):
            lag_s = time.perf_counter() - start_s - file.tell() / 2 / rate_hz
            worst_lag_s = max(worst_lag_s, lag_s)
            time.sleep(max(0.0, -lag_s))
            process.stdin.write(chunk)
        process.communicate()
        output.seek(0)
        count = sum(json.loads(line)["final"] for line in output)
    print(f"listen at {rate_hz / 1e6:.1f} MS/s: {count} signals; the feed waited at most {worst_lag_s:.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seconds", type=float, default=120)
    parser.add_argument("--seed", type=int, default=7)
    options = parser.parse_args()
    rng, seconds = np.random.default_rng(options.seed), options.seconds
    with tempfile.TemporaryDirectory() as folder:
        path, sparse = Path(folder) / "band.cu8", sparse_block(rng)
        time_start(save(sparse, 0.1, path))
        print("| Recording | s | MS/s | spectrogram passes | signals | peak MB |")
        time_recording(f"sparse, {seconds / 10:g} s", save(sparse, seconds / 10, path))
        for count in (2, 20):
            time_recording(
                f"{count} at once, {seconds / 2:g} s", save(crowded_block(count, rng), seconds / 2, path)
            )
        rate_hz = time_recording(f"sparse, {seconds:g} s", save(sparse, seconds, path))
        time_others(path)
        time_listening(path, round(rate_hz / 2))
