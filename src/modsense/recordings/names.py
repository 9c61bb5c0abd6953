"""The sample format, rate and centre that recorders put in file names."""

import re
from dataclasses import dataclass
from decimal import Decimal

SUFFIX_FORMATS = {
    **{f".{name}": name for name in ("cu8", "cs8", "cu16", "cs16", "cs32", "cf32", "cf64")},
    **{".data": "cu8", ".cfile": "cf32", ".complex": "cf32", ".fc32": "cf32", ".sc16": "cs16"},
    # URH counts the bits of the pair; PortaPack counts those of one component.
    **{".complex16u": "cu8", ".complex16s": "cs8", ".complex32u": "cu16", ".complex32s": "cs16"},
    **{".c8": "cs8", ".c16": "cs16"},
}
# Suffixes of recordings that say nothing of the format.
VAGUE_SUFFIXES = (".bin", ".dat", ".iq", ".raw")

_SIGDIGGER_FORMATS = {"float32": "cf32", "unsigned8": "cu8", "signed8": "cs8", "signed16": "cs16"}
_RECORDERS = (
    (r"gqrx_\d{8}_\d{6}_(?P<center>\d+)_(?P<rate>\d+)_fc", "cf32"),
    *(
        (rf"sigdigger_(?:\d{{8}}_\d{{6}}z_)?(?P<rate>\d+)_(?P<center>\d+)_{word}_iq", name)
        for word, name in _SIGDIGGER_FORMATS.items()
    ),
    (r"iq_pcm16_ch1_cf(?P<center>\d+)_sr(?P<rate>\d+)_dt", "cs16"),  # WavViewDX
    (r"^\d{8}t\d{6}z_(?P<center>\d+)_(?:.*_)?iq\.wav", None),  # KiwiSDR
    (r"\.sr(?P<rate>\d+)\.", None),  # quadrs
)
_TOKEN = re.compile(
    r"(?<![a-z\d])(?<!\d[.,])(\d+(?:[.,]\d+)?) ?([kmg]?)(hz|sps|)(?![a-z\d])", re.IGNORECASE | re.ASCII
)
# URH writes frequency, rate and bandwidth, with an underscore for the decimal point.
_URH = re.compile(r"-(\d+(?:_\d+)?)([kmg]?)hz-(\d+(?:_\d+)?)([kmg]?)sps", re.ASCII)
_MULTIPLIERS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9}
_WAV_RECORDER = re.compile(r"sdr|hackrf|baseband|(?<![a-z])iq(?![a-z])|\d{8}[_t-]\d{6}")
_AUDIO = re.compile(r"^audio_\d+hz_|hz_af\.wav$")


@dataclass(frozen=True)
class NameFacts:
    sample_format: str | None = None
    sample_rate_hz: float | None = None
    center_hz: float | None = None


def is_demodulated_audio(file_name: str) -> bool:
    """Whether SDR++, SDR# or HDSDR named this WAV as audio, whose two channels are not I and Q."""
    return _AUDIO.search(file_name.lower()) is not None


def parse_name(file_name: str) -> NameFacts:
    name = file_name.lower()
    suffix_format = SUFFIX_FORMATS.get(name[name.rfind(".") :])
    for pattern, recorder_format in _RECORDERS:
        if match := re.search(pattern, name, re.ASCII):
            numbers = {key: float(digits) for key, digits in match.groupdict().items()}
            return NameFacts(suffix_format or recorder_format, numbers.get("rate"), numbers.get("center"))
    if match := _URH.search(name):
        center_hz, rate_hz = _hertz(*match.group(1, 2)), _hertz(*match.group(3, 4))
        return NameFacts(suffix_format, rate_hz, center_hz)
    if is_demodulated_audio(name):
        return NameFacts(suffix_format)
    return NameFacts(suffix_format, *_parse_tokens(file_name))


def _parse_tokens(file_name: str) -> tuple[float | None, float | None]:
    """Rate and centre by rtl_433's rules: 250k and 2Msps are rates, 433.92M and 7100kHz frequencies."""
    name = file_name.lower()
    # In a WAV that no recorder named, 48kHz is as likely to be the rate as the tuning.
    trust_kilohertz = not name.endswith(".wav") or _WAV_RECORDER.search(name)
    rates, centers, maybe_metres = set(), set(), set()
    for digits, prefix, unit in _TOKEN.findall(file_name):
        value = _hertz(digits, prefix)
        match prefix.lower(), unit.lower():
            case (_, "sps") | ("k", ""):
                rates.add(value)
            case "m", "" if prefix == "m" and digits.isdigit():
                maybe_metres.add(value)
            case "m", "":
                centers.add(value)
            case scale, "hz" if trust_kilohertz or scale in ("m", "g"):
                centers.add(value)
    # 40m alone is an amateur band; beside a rate it is rtl_433's name in lower case.
    if rates and not centers:
        centers = maybe_metres
    return _only(rates), _only(centers)


def _hertz(digits: str, prefix: str) -> float:
    return float(Decimal(re.sub("[,_]", ".", digits)) * _MULTIPLIERS[prefix.lower()])


def _only(values: set[float]) -> float | None:
    """A name that gives two values gives none."""
    return values.pop() if len(values) == 1 else None
