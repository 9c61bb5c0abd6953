"""Our modulations in the words of SigMF's `signal` extension, version 1.0.0."""

from modsense.signals import Signal

Detail = dict[str, str | int]

_DIGITAL: Detail = {"type": "digital"}
_ANALOG: Detail = {"type": "analog"}

_FAMILIES: dict[str, Detail] = {
    **{family: _DIGITAL | {"mod_class": family} for family in ("ask", "psk", "qam", "fsk")},
    **{family: _ANALOG | {"mod_class": family} for family in ("am", "ssb", "fm")},
    "ofdm": _DIGITAL | {"multiplexing": "ofdm", "carrier_variant": "multi_carrier"},
}

# What each modulation adds to its family's entry. The extension has no class for APSK, LFM or CW.
_MODULATIONS: dict[str, Detail] = {
    "OOK": {"mod_class": "ook", "order": 2},
    "PAM4": {"order": 4, "class_variant": "PAM4"},
    "BPSK": {"order": 2},
    "QPSK": {"order": 4},
    "OQPSK": {"order": 4, "symbol_variant": "offset"},
    "PI4DQPSK": {"order": 4, "symbol_variant": "differential", "class_variant": "pi/4"},
    **{f"{order}PSK": {"order": order} for order in (8, 16)},
    **{f"{order}QAM": {"order": order} for order in (16, 32, 64, 128, 256)},
    **{f"{order}APSK": {"order": order, "class_variant": "APSK"} for order in (16, 32)},
    **{f"{order}FSK": {"order": order} for order in (2, 4, 8)},
    "GFSK": {"order": 2, "class_variant": "GFSK"},
    "MSK": {"mod_class": "msk", "order": 2},
    "GMSK": {"mod_class": "msk", "order": 2, "class_variant": "GMSK"},
    "CSS": _DIGITAL | {"spreading": "css"},
    "LFM": {"class_variant": "LFM"},
    "AM": {"carrier_variant": "with_carrier"},
    "DSB-SC": {"mod_class": "dsb", "carrier_variant": "suppressed_carrier"},
    "CW": {"class_variant": "CW"},
}


def signal_detail(signal: Signal) -> Detail:
    """The value of `signal:detail`: only as much as is known, which may be nothing."""
    return _FAMILIES.get(signal.family or "", {}) | _MODULATIONS.get(signal.modulation or "", {})
