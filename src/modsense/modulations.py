"""The catalogue of modulations and their families."""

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
