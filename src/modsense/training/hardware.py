"""The device, the precision and the other processes, through Lightning Fabric."""

import os
import warnings
from typing import Any

import torch
from lightning.fabric import Fabric
from lightning.fabric.plugins import MixedPrecision
from lightning.fabric.plugins import Precision as FullPrecision
from lightning.fabric.plugins.environments.lightning import LightningEnvironment
from lightning.fabric.plugins.environments.torchelastic import TorchElasticEnvironment

from modsense.training.settings import Precision


class _MixedFromFullInputs(MixedPrecision):
    def convert_input(self, data: Any) -> Any:
        """Lightning would round the frames to 8 bits before a network had made its features."""
        return data


def start_fabric(precision: Precision | None) -> Fabric:
    """One device, or one for each process that `torchrun` started. A GPU works in bfloat16 if it can."""
    device = "cuda" if torch.cuda.is_available() else "cpu"
    if precision is None:
        is_native = device == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
        precision = "bf16" if is_native else "32"
    arithmetic = _MixedFromFullInputs("bf16-mixed", device) if precision == "bf16" else FullPrecision()
    # In bfloat16 MAMCA's RMS norm takes a plain kernel, and the user can do nothing about that.
    warnings.filterwarnings("ignore", "Mismatch dtype between input and weight")
    if not TorchElasticEnvironment.detect():
        return Fabric(accelerator=device, devices=1, plugins=[arithmetic, LightningEnvironment()])
    local_count = int(os.environ["LOCAL_WORLD_SIZE"])
    fabric = Fabric(
        accelerator=device,
        strategy="ddp",
        devices=local_count,
        num_nodes=int(os.environ["WORLD_SIZE"]) // local_count,
        plugins=[arithmetic, TorchElasticEnvironment()],
    )
    fabric.launch()
    return fabric


def device_name(device: torch.device) -> str:
    return torch.cuda.get_device_name(device) if device.type == "cuda" else "CPU"
