"""Time exported networks beside eager torch, on one thread.

"Eager" is the package's own network, and "plain" its transcription in ordinary layers, with mambapy's scan.
In batches, each runs at whichever size suits it best.

python benchmarks/exported.py [OUR_NETWORK]
"""

import sys
from functools import partial

import onnxruntime
import torch
from networks_plain import PlainMamca, plain_mobileamct
from scan_cases import best_times_ms

from modsense.networks import create_network
from modsense.networks.export import to_onnx

BATCHES = (32, 128, 400)
ROUNDS = 12


def exported(name, length):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    graph = to_onnx(create_network(name, length=length), length)
    session = onnxruntime.InferenceSession(graph.SerializeToString(), options)
    return lambda frames: session.run(None, {"frames": frames.numpy()})


def frame_times_ms(runners, length, batches):
    """Each runner's least time for a frame. Each call is made twice running, so one finds warm caches."""
    inputs = [torch.randn(batch, 2, length) for batch in batches]
    calls = [partial(run, frames) for run in runners for frames in inputs for _ in range(2)]
    with torch.inference_mode():
        times_ms = torch.tensor(best_times_ms(*calls, rounds=ROUNDS if max(batches) > 1 else 5 * ROUNDS))
    return (times_ms.view(len(runners), -1, 2) / torch.tensor(batches)[:, None]).amin(dim=(1, 2)).tolist()


def report(title, ours_ms, eager_ms, plain_ms):
    print(
        f"{title}: {ours_ms:.4f} ms a frame; eager {eager_ms:.3f} ({eager_ms / ours_ms:.1f}x), "
        f"plain {plain_ms:.3f} ({plain_ms / ours_ms:.1f}x)"
    )


def main():
    torch.set_num_threads(1)
    name = sys.argv[1] if len(sys.argv) > 1 else "modsense-short"
    peers = create_network("mobileamct-m").eval(), plain_mobileamct(11).eval()
    mobileamct = exported("mobileamct-m", 128)
    report("MobileAmcT-M, one frame", *frame_times_ms((mobileamct, *peers), 128, [1]))
    theirs_ms, ours_ms, *peers_ms = frame_times_ms((mobileamct, exported(name, 128), *peers), 128, BATCHES)
    report("MobileAmcT-M in batches", theirs_ms, *peers_ms)
    report(f"{name} against MobileAmcT-M, in batches", ours_ms, *peers_ms)

    mamcas = exported("mamca", 4096), create_network("mamca", length=4096).eval(), PlainMamca(11, 4096).eval()
    report("MAMCA at 4,096 samples, one frame", *frame_times_ms(mamcas, 4096, [1]))
    report("MAMCA at 4,096 samples, 16 frames", *frame_times_ms(mamcas, 4096, [16]))


if __name__ == "__main__":
    main()
