"""Check the Triton scan against a float64 loop, then time it beside mambapy's parallel scan and a floor.

    python benchmarks/scan_gpu.py

The floor is the time to move each input and output once, at the speed of a large copy on this GPU.
"""

import statistics
import sys
import time

import torch
import triton
from scan_cases import PEER_SCANS, SHAPES, forward, forward_and_backward, scan_inputs

from modsense.networks import selective_scan
from modsense.networks.scan.plain import plain_scan

CHECKED = [(400, 128, 32, 16), (4, 4096, 32, 16), (3, 1, 32, 16), (2, 333, 70, 5)]
TIMED = [*SHAPES, (1, 65536), (256, 4096)]
TOLERANCE = 1e-4


def wall_ms(work, repeats):
    """The median time of a call and the wait for its result, Python's part included."""
    times_ms = []
    for _ in range(repeats + 1):
        torch.cuda.synchronize()
        start_s = time.perf_counter()
        work()
        torch.cuda.synchronize()
        times_ms.append(1e3 * (time.perf_counter() - start_s))
    return statistics.median(times_ms[1:])


def device_ms(work, repeats=10):
    """The time of the kernels alone: calls queue up behind a long product, so none waits for Python."""
    blocker = torch.ones(8192, 8192, device="cuda")
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    blocker @ blocker @ blocker
    start.record()
    for _ in range(repeats):
        work()
    end.record()
    torch.cuda.synchronize()
    return start.elapsed_time(end) / repeats


def check():
    print("largest error over largest value, against the float64 loop")
    print(f"{'batch, time, channel, state':>28}", *(f"{name:>8}" for name in ("y", "u", "delta", *"ABCD")))
    errors = []
    for shape in CHECKED:
        inputs = scan_inputs(*shape, device="cuda")
        expected = forward_and_backward(plain_scan, [x.detach().double().requires_grad_() for x in inputs])
        pairs = zip(forward_and_backward(selective_scan, inputs), expected, strict=True)
        row = [
            ((ours - exact).abs().max() / exact.abs().max().clamp(min=1e-9)).item() for ours, exact in pairs
        ]
        print(f"{shape!s:>28}", *(f"{error:8.1e}" for error in row), flush=True)
        errors += row
    return all(error < TOLERANCE for error in errors)


def compare(batch, length, run, bytes_per_ms):
    inputs = scan_inputs(batch, length, device="cuda")
    input_bytes, output_bytes = sum(x.nbytes for x in inputs), inputs[0].nbytes
    # The backward pass reads the inputs and the output's gradient, and writes the inputs' gradients.
    moved_bytes = input_bytes + output_bytes if run is forward else 3 * input_bytes + 2 * output_bytes
    ours_ms = wall_ms(lambda: run(selective_scan, inputs), 20)
    kernels_ms = device_ms(lambda: run(selective_scan, inputs))
    peer_ms = wall_ms(lambda: run(PEER_SCANS["parallel"], inputs), 3)
    floor_ms = moved_bytes / bytes_per_ms
    print(
        f"{batch:>4} x {length:<6} {run.__name__:<21} {ours_ms:8.3f} {peer_ms:8.2f} {peer_ms / ours_ms:7.1f}x"
        f" {kernels_ms:8.3f} {floor_ms:8.3f} {kernels_ms / floor_ms:7.1f}x",
        flush=True,
    )


def main():
    if not torch.cuda.is_available():
        sys.exit("this benchmark needs a CUDA GPU")
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}, triton {triton.__version__}")
    correct = check()
    source, target = torch.empty(2, 1 << 27, device="cuda")
    bytes_per_ms = 2 * source.nbytes / device_ms(lambda: target.copy_(source))
    print(f"\nmilliseconds at 32 channels and 16 states; a copy moves {bytes_per_ms / 1e6:.0f} GB/s")
    print(" " * 35, *(f"{title:>8}" for title in ("ours", "mambapy", "gain", "kernels", "floor", "over")))
    for batch, length in TIMED:
        for run in (forward, forward_and_backward):
            compare(batch, length, run, bytes_per_ms)
    if not correct:
        sys.exit(f"the kernel is off by more than {TOLERANCE}")


if __name__ == "__main__":
    main()
