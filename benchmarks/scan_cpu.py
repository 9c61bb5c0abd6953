"""Time the CPU scan beside mambapy's two, and show that it grows linearly with length.

python benchmarks/scan_cpu.py [THREADS]
"""

import sys
from functools import partial

import torch
from scan_cases import PEER_SCANS, SHAPES, best_times_ms, forward, forward_and_backward, scan_inputs

from modsense.networks import selective_scan


def main():
    torch.set_num_threads(int(sys.argv[1]) if len(sys.argv) > 1 else 1)
    print(f"milliseconds with {torch.get_num_threads()} threads, 32 channels and 16 states")
    for batch, length in SHAPES:
        inputs = scan_inputs(batch, length)
        ours, *peers = best_times_ms(
            *(partial(forward, x, inputs) for x in (selective_scan, *PEER_SCANS.values()))
        )
        named = ", ".join(f"{name} {time_ms:.0f}" for name, time_ms in zip(PEER_SCANS, peers, strict=True))
        print(f"{batch} x {length} forward: ours {ours:.1f}, mambapy {named}: {min(peers) / ours:.0f}x")
        scans = selective_scan, PEER_SCANS["parallel"]
        ours, peer = best_times_ms(*(partial(forward_and_backward, scan, inputs) for scan in scans))
        print(f"{batch} x {length} with backward: ours {ours:.1f}, mambapy {peer:.0f}: {peer / ours:.0f}x")

    lengths = (1024, 4096, 16_384, 65_536)
    for run in (forward, forward_and_backward):
        times_ms = best_times_ms(
            *(partial(run, selective_scan, scan_inputs(2, n)) for n in lengths), rounds=9
        )
        per_step = (
            f"{n}: {1e6 * time_ms / (2 * n):.0f}" for n, time_ms in zip(lengths, times_ms, strict=True)
        )
        print(f"{run.__name__}, nanoseconds a step at batch 2 and length", ", ".join(per_step))


if __name__ == "__main__":
    main()
