"""The two papers' tables: which networks each compares, and the accuracies that it gives, in percent."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

Published = dict[str, dict[str, float]]  # by data set, then by network

RML_10A, RML_10B, HACKRF_QAM = "RML2016.10a", "RML2016.10b", "its HackRF QAM recordings"
OURS = "modsense-short"


@dataclass(frozen=True)
class PaperTable:
    """With `lengths`, the networks are trained on the `qam` recipe at each, whatever the data."""

    title: str
    published: Published = field(default_factory=dict)
    others: tuple[str, ...] = ()  # networks that have no published figure here
    lengths: tuple[int, ...] = ()
    chosen: tuple[str, ...] = ()  # in place of all the networks above

    @property
    def networks(self) -> tuple[str, ...]:
        return self.chosen or (*next(iter(self.published.values()), {}), *self.others)

    def of_networks(self, networks: Sequence[str]) -> "PaperTable":
        return replace(self, chosen=tuple(dict.fromkeys(networks)))

    def published_beside(self, data_name: str) -> tuple[str | None, dict[str, float]]:
        """The paper's data set that is most like this one, and the paper's figures on it."""
        likest = (
            RML_10B if "10b" in data_name.lower() else HACKRF_QAM if "qam" in data_name.lower() else RML_10A
        )
        name = likest if likest in self.published else next(iter(self.published), None)
        return name, self.published.get(name or "", {})


def _on_three(rows: dict[str, tuple[float, float, float]]) -> Published:
    return {
        data: {network: figures[column] for network, figures in rows.items()}
        for column, data in enumerate((RML_10A, RML_10B, HACKRF_QAM))
    }


_MOBILEAMCT = {"mobileamct-m": 62.93}
_MOBILEAMCT_SIZES = {"mobileamct-s": 62.58, **_MOBILEAMCT, "mobileamct-l": 62.38}
_MOBILEAMCT_ABLATIONS = {
    "mobileamct-trans": 62.65,
    "mobileamct-mnetv2": 61.84,
    "mobileamct-without-former": 62.35,
    "mobileamct-without-tcc": 62.64,
}
_MOBILEAMCT_PEERS = {
    "resnet": 54.35,
    "densenet": 55.20,
    "cldnn2": 60.16,
    "mcldnn": 61.91,
    "icamcnet": 56.96,
    "mobilenetv2": 61.23,
    "mobilenetv3-small": 61.38,
    "mobilevit-xs": 61.84,
}
_MAMCA = {"mamca": (60.79, 64.05, 89.67)}
_MAMCA_PEERS = {
    "resnet1d": (57.10, 61.48, 62.41),
    "transformer": (55.34, 59.60, 74.43),
    "cvcnn": (56.37, 60.51, 64.80),
    "petcgdnn": (60.58, 63.37, 51.96),
    "mcldnn": (61.42, 63.92, 81.02),
    "icamcnet": (58.62, 62.70, 65.49),
    "dae": (60.22, 63.17, 59.64),
}
_MAMCA_ABLATIONS = {
    "mamca-without-ssm": (47.61, 52.92, 75.81),
    "mamca-without-denoising": (43.35, 50.23, 66.24),
}

PAPERS = {
    "mobileamct": {
        "sizes": PaperTable("MobileAmcT, Table 2 and Figure 9", {RML_10A: _MOBILEAMCT_SIZES}),
        "ablations": PaperTable(
            "MobileAmcT, Table 3 and Figure 10", {RML_10A: _MOBILEAMCT_ABLATIONS | _MOBILEAMCT}
        ),
        "comparison": PaperTable(
            "MobileAmcT, Table 4 and Figure 11", {RML_10A: _MOBILEAMCT_PEERS | _MOBILEAMCT}, (OURS,)
        ),
    },
    "mamca": {
        "comparison": PaperTable("MAMCA, Table II and Figure 3", _on_three(_MAMCA_PEERS | _MAMCA), (OURS,)),
        "ablations": PaperTable("MAMCA, Table IV", _on_three(_MAMCA_ABLATIONS | _MAMCA)),
        "lengths": PaperTable(
            "MAMCA, Figure 4a", others=(*_MAMCA_PEERS, *_MAMCA), lengths=(128, 256, 512, 1024, 2048, 4096)
        ),
    },
}
# Whose confusion matrices are drawn, and at which SNRs: those of MobileAmcT's Figure 12.
OWN_NETWORKS = {"mobileamct": "mobileamct-m", "mamca": "mamca"}
CONFUSION_SNRS_DB = (-10, 0, 10, 18)
