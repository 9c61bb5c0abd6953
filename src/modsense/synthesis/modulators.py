"""The modulator of each modulation in the catalogue."""

from functools import partial

from modsense.modulations import FAMILIES
from modsense.synthesis import analog
from modsense.synthesis.chirps import css, lfm
from modsense.synthesis.fsk import fsk
from modsense.synthesis.linear import linear
from modsense.synthesis.ofdm import ofdm
from modsense.synthesis.on_off import on_off
from modsense.synthesis.waveform import Modulator

MODULATORS: dict[str, Modulator] = {
    "OOK": on_off,
    **{name: partial(linear, name) for name in ("PAM4", *FAMILIES["psk"], *FAMILIES["qam"])},
    **{name: partial(fsk, name) for name in FAMILIES["fsk"]},
    "OFDM": ofdm,
    "CSS": css,
    "LFM": lfm,
    "AM": analog.am,
    "DSB-SC": analog.dsb_sc,
    "SSB": analog.ssb,
    "FM": analog.fm,
    "CW": analog.carrier,
}
