"""The colours that pictures and reports share."""

# Nearly grey, so that every hue is left for the boxes.
SPECTROGRAM = ("#0b0f1a", "#46526b", "#a3adc0", "#ffffff")

_FAMILIES = {
    "ask": "#ffd92f",
    "psk": "#38c6ff",
    "qam": "#ff7ad9",
    "fsk": "#5ee05e",
    "ofdm": "#ff9933",
    "chirp": "#b491ff",
    "am": "#d9b38c",
    "ssb": "#d4f58a",
    "fm": "#ff6363",
    "carrier": "#4df0d0",
}
_NO_FAMILY = "#c4c9d4"


def colour_of(family: str | None) -> str:
    return _FAMILIES.get(family or "", _NO_FAMILY)
