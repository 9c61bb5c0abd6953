"""Time and memory of a training step: MAMCA beside mambapy, MobileAmcT-M beside a plain transcription.

python benchmarks/networks_training.py [THREADS]
"""

import sys

import torch
from networks_plain import PlainMamca, plain_mobileamct
from scan_cases import SHAPES, best_times_ms

from modsense.networks import create_network
from modsense.workflows.efficiency_probes import peak_bytes, training_step

CPU = torch.device("cpu")


def compare(name, peer, batch, length, rounds):
    frames = torch.randn(batch, 2, length)
    steps = [training_step(network, frames) for network in (create_network(name, length=length), peer)]
    ours_ms, peer_ms = best_times_ms(*steps, rounds=rounds)
    ours_mb, peer_mb = (peak_bytes(step, CPU) / 1e6 for step in steps)
    print(
        f"{name} {batch} x {length}: {ours_ms:.0f} ms against {peer_ms:.0f} ({peer_ms / ours_ms:.2f}x); "
        f"{ours_mb:.0f} MB against {peer_mb:.0f} ({ours_mb / peer_mb:.2f} of it)",
        flush=True,
    )


def main():
    torch.set_num_threads(int(sys.argv[1]) if len(sys.argv) > 1 else 1)
    print(f"{torch.get_num_threads()} threads")
    for batch, length in SHAPES:
        compare("mobileamct-m", plain_mobileamct(11), batch, length, rounds=8)
    for batch, length in SHAPES:
        compare("mamca", PlainMamca(11, length), batch, length, rounds=4)

    network, lengths = create_network("mamca-pooled"), (4096, 16_384, 65_536)
    steps = [training_step(network, torch.randn(2, 2, length)) for length in lengths]
    for length, step, time_ms in zip(lengths, steps, best_times_ms(*steps), strict=True):
        time_us, size_bytes = 1e3 * time_ms / (2 * length), peak_bytes(step, CPU) / (2 * length)
        print(f"mamca-pooled 2 x {length}: {time_us:.2f} us and {size_bytes:.0f} bytes a sample")


if __name__ == "__main__":
    main()
