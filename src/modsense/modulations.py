"""The catalogue of modulations and their families, under every spelling."""

import re

FAMILIES: dict[str, tuple[str, ...]] = {
    "ask": ("OOK", "PAM4"),
    "psk": ("BPSK", "QPSK", "OQPSK", "PI4DQPSK", "8PSK", "16PSK"),
    "qam": ("16QAM", "32QAM", "64QAM", "128QAM", "256QAM", "16APSK", "32APSK"),
    "fsk": ("2FSK", "GFSK", "MSK", "GMSK", "4FSK", "8FSK"),
    "ofdm": ("OFDM",),
    "chirp": ("CSS", "LFM"),
    "am": ("AM", "DSB-SC"),
    "ssb": ("SSB",),
    "fm": ("FM",),
    "carrier": ("CW",),
}
FAMILY_OF = {modulation: family for family, members in FAMILIES.items() for modulation in members}
MODULATIONS = tuple(FAMILY_OF)

# The label of a detection that is no transmission: noise, or an artefact of the receiver.
NOISE = "noise"

# Classes of the public benchmarks that the shipped model does not name.
_OTHERS: dict[str, tuple[str, ...]] = {
    "ask": ("ASK", "4ASK", "8ASK", "PAM8", "PAM16"),
    "psk": ("PSK", "32PSK", "64PSK"),
    "qam": ("QAM", "4QAM", "8QAM", "512QAM", "1024QAM", "64APSK", "128APSK"),
    "fsk": ("FSK", "CPFSK", "16FSK"),
    "ssb": ("SSB-WC", "USB", "LSB"),
    "fm": ("WBFM", "NBFM", "PM"),
}
_SYNONYMS = {
    "2PSK": "BPSK",
    "4PSK": "QPSK",
    "BFSK": "2FSK",
    "PI4QPSK": "PI4DQPSK",
    "AM-DSB": "AM",
    "AM-DSB-WC": "AM",
    "AM-DSB-SC": "DSB-SC",
    "AM-SSB": "SSB",
    "AM-SSB-SC": "SSB",
    "SSB-SC": "SSB",
    "AM-SSB-WC": "SSB-WC",
    "AM-USB": "USB",
    "AM-LSB": "LSB",
    "WFM": "WBFM",
    "NFM": "NBFM",
    "32QAM-cross": "32QAM",
    "128QAM-cross": "128QAM",
    "512QAM-cross": "512QAM",
}
_KNOWN_FAMILIES = FAMILY_OF | {name: family for family, members in _OTHERS.items() for name in members}


def _spelling_key(name: str) -> str:
    """What is left of a name without its case, its separators and the side that its order stands on."""
    bare = re.sub(r"[-_/ ]", "", name.replace("π", "PI").upper())
    return re.sub(r"^([A-Z]+)(\d+)$", r"\2\1", bare)


_CANONICAL = {_spelling_key(name): name for name in (*_KNOWN_FAMILIES, NOISE)} | {
    _spelling_key(synonym): name for synonym, name in _SYNONYMS.items()
}


def canonical_name(name: str) -> str:
    """Our spelling of a class: QAM16, 16-qam and 16QAM are all 16QAM. A name of the user's own is kept."""
    return _CANONICAL.get(_spelling_key(name.strip()), name.strip())


def family_of(name: str) -> str | None:
    """The family of a class in any spelling; None for noise and for a class of the user's own."""
    return _KNOWN_FAMILIES.get(canonical_name(name))
