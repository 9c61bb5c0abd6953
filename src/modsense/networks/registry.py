"""The table of networks."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from torch import nn

from modsense.errors import UsageError
from modsense.networks import mobileamct
from modsense.networks.baselines import autoencoder, convolutional, generic, recurrent, vision
from modsense.networks.field.network import FieldNetwork
from modsense.networks.mamca import Mamca
from modsense.networks.mobileamct import MobileAmcT
from modsense.networks.qam import qam_network
from modsense.networks.short import ShortNetwork

PUBLISHED_CLASSES = 11


@dataclass(frozen=True)
class Architecture:
    """`build` takes the number of classes and the frame length, then any options by keyword.

    The published figures are for `PUBLISHED_CLASSES` and for `length`, the network's usual frame.
    """

    build: Callable[..., nn.Module]
    published_parameters: int | None = None
    published_operations: int | None = None
    length: int = 128


def _any_length(network: Callable[..., nn.Module], **settings: Any) -> Callable[..., nn.Module]:
    return lambda num_classes, length, **options: network(num_classes, **settings | options)


NETWORKS: dict[str, Architecture] = {
    "mobileamct-s": Architecture(_any_length(MobileAmcT, size=mobileamct.SMALL), 310_752, 4_717_248),
    "mobileamct-m": Architecture(_any_length(MobileAmcT), 575_064, 8_899_328),
    "mobileamct-l": Architecture(_any_length(MobileAmcT, size=mobileamct.LARGE), 1_146_440, 18_516_160),
    "mobileamct-trans": Architecture(
        _any_length(MobileAmcT, global_unit=mobileamct.transformer_unit), 1_135_016, 8_454_032
    ),
    "mobileamct-mnetv2": Architecture(
        _any_length(MobileAmcT, local_unit=mobileamct.mobilenet_unit), 540_352, 8_578_176
    ),
    "mobileamct-without-former": Architecture(_any_length(MobileAmcT, global_unit=None), 290_856, 4_748_672),
    "mobileamct-without-tcc": Architecture(
        _any_length(MobileAmcT, local_unit=mobileamct.widening_unit), 521_120, 66_596_608
    ),
    "mamca": Architecture(Mamca, 30_411),
    "mamca-pooled": Architecture(partial(Mamca, pooled=True)),
    "mamca-without-ssm": Architecture(partial(Mamca, ssm=False)),
    "mamca-without-denoising": Architecture(partial(Mamca, denoising=False)),
    "resnet": Architecture(convolutional.resnet, 3_098_283, 248_425_410),
    "densenet": Architecture(convolutional.densenet, 3_282_603, 342_797_250),
    "cldnn2": Architecture(recurrent.cldnn2, 517_643, 117_635_426),
    "mcldnn": Architecture(recurrent.mcldnn, 406_199, 35_773_612),
    "icamcnet": Architecture(convolutional.icamcnet, 1_264_011, 29_686_722),
    "petcgdnn": Architecture(recurrent.petcgdnn, 71_871),
    "dae": Architecture(_any_length(autoencoder.dae), 14_989),
    "resnet1d": Architecture(_any_length(generic.resnet1d)),
    "transformer": Architecture(_any_length(generic.transformer)),
    "cvcnn": Architecture(_any_length(generic.cvcnn)),
    "mobilenetv2": Architecture(_any_length(vision.mobilenet_v2), 2_194_475, 24_250_880),
    "mobilenetv3-small": Architecture(_any_length(vision.mobilenet_v3_small), 1_636_483, 19_411_840),
    "mobilevit-xs": Architecture(_any_length(vision.mobilevit_xs), 1_639_952, 27_083_296),
    "modsense-short": Architecture(ShortNetwork),
    "modsense-qam": Architecture(qam_network, length=4096),
    "modsense-field": Architecture(FieldNetwork, length=4096),
}


def find_architecture(name: str) -> Architecture:
    if name not in NETWORKS:
        raise UsageError(f"unknown network {name!r}; the networks are {', '.join(NETWORKS)}")
    return NETWORKS[name]


def create_network(
    name: str, *, num_classes: int = PUBLISHED_CLASSES, length: int = 128, **options: Any
) -> nn.Module:
    """A newly initialised network from (batch, 2, time) I/Q frames to (batch, class) logits.

    `options` go to the network's own constructor, such as MAMCA's `depth` and `width`.
    """
    architecture = find_architecture(name)
    if num_classes < 1:
        raise UsageError(f"num_classes must be 1 or more, got {num_classes}")
    if length < 1:
        raise UsageError(f"length must be 1 sample or more, got {length}")
    return architecture.build(num_classes, length, **options)
