"""The sizes of networks, and the MAMCA paper's study of their speed and memory on this machine."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch

from modsense.errors import UsageError
from modsense.networks.cost import count_macs, count_parameters
from modsense.networks.registry import PUBLISHED_CLASSES, create_network, find_architecture
from modsense.reports.network_tables import Curves, NetworkSize
from modsense.workflows.efficiency_probes import Step, inference_step, peak_bytes, step_time_s, training_step

PAPER_NETWORKS = ("mamca", "resnet1d", "transformer", "cvcnn", "petcgdnn", "mcldnn", "icamcnet", "dae")
MAX_HOST_BYTES = 2 << 30  # a GPU reports that it is full, but a host would swap or kill the process


def network_size(
    name: str, *, num_classes: int = PUBLISHED_CLASSES, length: int | None = None
) -> NetworkSize:
    """At the network's usual length unless one is given."""
    architecture = find_architecture(name)
    length = architecture.length if length is None else length
    try:
        network = create_network(name, num_classes=num_classes, length=length)
    except UsageError as error:
        raise UsageError(f"{name}: {error}") from error
    as_published = (num_classes, length) == (PUBLISHED_CLASSES, architecture.length)
    return NetworkSize(
        name=name,
        length=length,
        parameters=count_parameters(network),
        published_parameters=architecture.published_parameters if as_published else None,
        macs=count_macs(network, length),
        published_operations=architecture.published_operations if as_published else None,
    )


def choose_device(name: str | None) -> torch.device:
    """The named device, or else the accelerator if there is one."""
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    accepted = ["cpu"]
    if accelerator is not None:
        numbered = (f"{accelerator.type}:{index}" for index in range(torch.accelerator.device_count()))
        accepted = [accelerator.type, *numbered, "cpu"]
    if name is not None and name not in accepted:
        raise UsageError(f"there is no device {name!r} here; the devices are {', '.join(accepted)}")
    return torch.device(name or accepted[0])


@dataclass(frozen=True)
class Study:
    """Lengths are swept at `batch`, and batches at the longest length.

    A sweep ends early where a step is expected to pass `max_step_s`, or memory to run out.
    """

    device: torch.device
    lengths: tuple[int, ...] = (128, 256, 512, 1024, 2048, 4096)
    batch: int = 16
    batches: tuple[int, ...] = (1, 4, 16, 64, 256, 1024)
    max_step_s: float = 2.0
    num_classes: int = PUBLISHED_CLASSES

    def __post_init__(self) -> None:
        if self.batch < 2:
            raise UsageError(f"batch norm needs a batch of 2 frames or more to train, got {self.batch}")
        if not self.max_step_s > 0:
            raise UsageError(f"the longest step must be above 0 seconds, got {self.max_step_s}")

    def describe(self) -> str:
        name = torch.cuda.get_device_name(self.device) if self.device.type == "cuda" else str(self.device)
        return f"{name}, torch {torch.__version__}, CPU threads: {torch.get_num_threads()}"

    def run(self, names: Sequence[str], notify: Callable[[str], None]) -> list[Curves]:
        """Training time and inference time against length; throughput and peak memory against batch."""
        for name in names:
            find_architecture(name)
        by_length = f"length (batch {self.batch})", self.lengths
        by_batch = f"batch (length {self.lengths[-1]:,})", self.batches
        training, inference, throughput, memory = study = [
            Curves("Training step in ms", *by_length, {}),
            Curves("Inference in ms", *by_length, {}),
            Curves("Inference in frames/s", *by_batch, {}),
            Curves("Peak memory of inference in MB", *by_batch, {}),
        ]
        for name in names:
            notify(f"timing {name}")
            training.values[name] = self._sweep_lengths(name, training_step)
            inference.values[name] = self._sweep_lengths(name, inference_step)
            throughput.values[name], memory.values[name] = self._sweep_batches(name)
        return study

    def _sweep_lengths(
        self, name: str, make_step: Callable[[torch.nn.Module, torch.Tensor], Step]
    ) -> dict[int, float]:
        times_ms: dict[int, float] = {}
        for length in self.lengths:
            if _expected(times_ms, length) > 1e3 * self.max_step_s:
                break
            try:
                step = make_step(self._network(name, length), self._frames(self.batch, length))
                times_ms[length] = 1e3 * step_time_s(step, self.device)
            except UsageError:  # not a length that this network takes
                continue
            except torch.OutOfMemoryError:
                break
        return times_ms

    def _sweep_batches(self, name: str) -> tuple[dict[int, float], dict[int, float]]:
        times_s: dict[int, float] = {}
        step_bytes: dict[int, float] = {}
        held_bytes = 0
        try:
            network = self._network(name, self.lengths[-1])
            held_bytes = sum(tensor.nbytes for tensor in network.state_dict().values())
            for batch in self.batches:
                too_large = self.device.type != "cuda" and _expected(step_bytes, batch) > MAX_HOST_BYTES
                if too_large or _expected(times_s, batch) > self.max_step_s:
                    break
                frames = self._frames(batch, self.lengths[-1])
                step = inference_step(network, frames)
                times_s[batch] = step_time_s(step, self.device)
                step_bytes[batch] = frames.nbytes + peak_bytes(step, self.device)
        except (UsageError, torch.OutOfMemoryError):
            pass  # the sweep ends with what it has
        return (
            {batch: batch / time_s for batch, time_s in times_s.items()},
            {batch: (held_bytes + size_bytes) / 1e6 for batch, size_bytes in step_bytes.items()},
        )

    def _network(self, name: str, length: int) -> torch.nn.Module:
        return create_network(name, num_classes=self.num_classes, length=length).to(self.device)

    def _frames(self, batch: int, length: int) -> torch.Tensor:
        return torch.randn(batch, 2, length, device=self.device)


def _expected(measured: dict[int, float], size: int) -> float:
    """The last measurement, grown in proportion to `size`."""
    if not measured:
        return 0
    last_size = max(measured)
    return measured[last_size] * size / last_size
