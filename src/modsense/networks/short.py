"""`modsense-short`: for frames of a few symbols, such as RadioML's 128 samples.

It follows the likelihood test: filter, score each sample as if it were a symbol, add up the scores for each
guess of the phase and the timing, and keep the best guess. Only the scoring and the filter are learned.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from modsense.errors import UsageError
from modsense.networks.carrier import upright
from modsense.networks.classifier import Classifier
from modsense.networks.field.phasors import Phasors, nonzero, turning
from modsense.networks.layers import BatchNorm, Conv, Pointwise

SYMBOL_SAMPLES = 8
PHASE_GUESSES = 3  # within a quarter turn; the fourth power alone misses the phase of 8PSK or a weak signal
LONGEST_SAMPLES = 1024  # the filter and the transform are square matrices
FILTER_REACH = 12
BAND_EDGES = (0, 1, 2, 3, 5, 8, 12, 16, 20, 24, 32, 48, 128)  # in 256ths of the sample rate
MOMENTS = 10  # in the summary, beside the bands
TRACE_MEANS = (1.2, 0.5, 1.0, 1.0, 0.2)  # roughly
TRACE_WIDTH, SCORE_WIDTH, TIMING_WIDTH, HEAD_WIDTH = 32, 24, 48, 96


class _FrontEnd(nn.Module):
    """A summary of the frame, and traces of its samples at each guess of the phase in turn."""

    lags: Tensor
    cosines: Tensor
    bands: Tensor
    guesses: Tensor

    def __init__(self, length: int) -> None:
        super().__init__()
        window = torch.hann_window(FILTER_REACH + 1, periodic=False)
        self.taps = nn.Parameter(F.pad(window / window.sum(), (FILTER_REACH // 2,) * 2))
        time = torch.arange(length)
        lags = (time[:, None] - time + FILTER_REACH + 1).clamp(0, 2 * FILTER_REACH + 2)
        self.register_buffer("lags", lags, persistent=False)
        cosines = (math.pi * (time[:, None] + 0.5) * time / length).cos() * math.sqrt(2 / length)
        self.register_buffer("cosines", cosines, persistent=False)
        band_of = torch.bucketize(time * BAND_EDGES[-1] // length, torch.tensor(BAND_EDGES[1:]), right=True)
        # Short frames leave some bands empty, and a batch norm would blow up a constant's rounding.
        bands = F.normalize(F.one_hot(torch.unique(band_of, return_inverse=True)[1]).float(), p=1, dim=0)
        self.register_buffer("bands", bands, persistent=False)
        guesses = turning(torch.arange(PHASE_GUESSES)[:, None] / (4 * PHASE_GUESSES))
        self.register_buffer("guesses", torch.stack(guesses), persistent=False)

    def forward(self, frames: Tensor) -> tuple[Tensor, Tensor]:
        frames = frames * torch.rsqrt(_power(frames).clamp(min=1e-20))[:, :, None]
        filtered = frames @ F.pad(self.taps, (1, 1))[self.lags]
        passed, rejected = nonzero(_power(filtered)), _power(frames - filtered)
        signal = upright(*(filtered * passed.rsqrt()[:, :, None]).unbind(1))
        power = signal.power()
        amplitude = (power + 1e-6).sqrt()
        frequency = F.pad(
            signal.imag[:, 2:] * signal.real[:, :-2] - signal.real[:, 2:] * signal.imag[:, :-2], (1, 1)
        )

        squared = signal.times(signal)
        lines = [
            (Phasors(*map(_mean, each)).power() + 1e-8).sqrt()
            for each in (signal, squared, squared.times(squared))
        ]
        levels = [
            *(1 - each for each in (lines[0], lines[1], _mean(amplitude))),  # how far from a pure carrier
            *(passed, rejected, _mean(frequency * frequency)),
            (frames @ self.cosines).square().sum(dim=1) @ self.bands,
        ]
        summary = torch.cat(
            [*lines, _mean(power * power), (torch.cat(levels, dim=1).abs() + 3e-5).log()], dim=1
        )
        turned = Phasors(signal.real[:, None], signal.imag[:, None]).times(
            Phasors(self.guesses[0], self.guesses[1])
        )
        across, up = (part.abs().flatten(1) for part in turned)
        unturned = (
            torch.cat([trace] * PHASE_GUESSES, dim=1) for trace in (amplitude, power, frequency.abs())
        )
        traces = across + up, (across - up).abs(), *unturned
        centred = [2 * (trace - mean) for trace, mean in zip(traces, TRACE_MEANS, strict=True)]
        return summary, torch.stack([*centred, torch.ones_like(across)], dim=1).transpose(1, 2)


def _mean(trace: Tensor) -> Tensor:
    return trace.mean(dim=1, keepdim=True)


def _power(frames: Tensor) -> Tensor:
    return 2 * _mean((frames * frames).flatten(1))


class ShortNetwork(Classifier):
    """Best where a symbol lasts 8 samples. The gain and the phase of a frame do not matter."""

    def __init__(self, num_classes: int, length: int) -> None:
        if length % SYMBOL_SAMPLES or length > LONGEST_SAMPLES:
            raise UsageError(
                f"this network takes multiples of {SYMBOL_SAMPLES} samples to {LONGEST_SAMPLES}, got {length}"
            )
        super().__init__(length=length)
        self.front_end = _FrontEnd(length)
        summary_width = MOMENTS + self.front_end.bands.shape[1]
        self.summary_norm = BatchNorm(summary_width)
        self.context = nn.Linear(summary_width, TRACE_WIDTH)
        self.trace = nn.Linear(len(TRACE_MEANS), TRACE_WIDTH, bias=False)
        self.score = nn.Sequential(nn.ReLU(), Pointwise(TRACE_WIDTH, SCORE_WIDTH), nn.ReLU())
        self.timing = nn.Sequential(BatchNorm(SCORE_WIDTH), Conv(SCORE_WIDTH, TIMING_WIDTH), nn.ReLU())
        width = summary_width + 2 * TIMING_WIDTH
        self.head = nn.Sequential(
            *(BatchNorm(width), Conv(width, HEAD_WIDTH), nn.ReLU(), Conv(HEAD_WIDTH, HEAD_WIDTH), nn.ReLU()),
            *(nn.Flatten(), nn.Linear(HEAD_WIDTH, num_classes)),
        )

    def forward(self, frames: Tensor) -> Tensor:
        self._check(frames)
        # Half precision would hide the noise of a strong signal.
        with torch.autocast(frames.device.type, enabled=False):
            summary, traces = self.front_end(frames)
        summary = self.summary_norm(summary)
        # The summary tells the scorer how much noise to allow for.
        # As the weights of a last trace of ones, it costs less than being added to every sample.
        weights = F.pad(self.trace.weight.T, (0, 0, 0, 1)) + F.pad(
            self.context(summary)[:, None], (0, 0, len(TRACE_MEANS), 0)
        )
        scores = self.score(traces @ weights)
        by_symbol = torch.unflatten(scores.flatten(1), 1, (PHASE_GUESSES, -1, SYMBOL_SAMPLES * SCORE_WIDTH))
        guesses = self.timing(torch.unflatten(by_symbol.mean(dim=2).flatten(1), 1, (-1, SCORE_WIDTH)))
        logits: Tensor = self.head(
            torch.cat([summary, guesses.amax(dim=1), guesses.mean(dim=1)], dim=1)[:, None]
        )
        return logits
