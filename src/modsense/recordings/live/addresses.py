"""From what the user typed to a live source."""

from urllib.parse import urlsplit

from modsense.errors import UsageError
from modsense.recordings.formats import parse_format
from modsense.recordings.live.pipe import PipeSource
from modsense.recordings.live.rtl_tcp import DEFAULT_PORT, Gain, RtlTcpSource
from modsense.recordings.live.source import Source
from modsense.recordings.recording import check_tuning

_STANDARD_INPUT = 0


def open_source(
    address: str,
    *,
    sample_rate_hz: float | None = None,
    center_hz: float | None = None,
    gain_db: Gain | None = None,
    sample_format: str | None = None,
) -> Source:
    """Checks the settings. Nothing is connected until the source is read."""
    check_tuning(sample_rate_hz, center_hz)
    given_format = None if sample_format is None else parse_format(sample_format)
    if given_format and not given_format.is_complex:
        raise UsageError(f"a live source must send I and Q, but {sample_format} is real")
    scheme, host, port = ("-", "", None) if address == "-" else _split(address)
    if scheme == "rtl_tcp":
        if given_format not in (None, RtlTcpSource.sample_format):
            raise UsageError("rtl_tcp always sends cu8; leave out --format")
        return RtlTcpSource(host, port or DEFAULT_PORT, sample_rate_hz, center_hz, gain_db)
    if gain_db is not None:
        raise UsageError("--gain applies to rtl_tcp only; set it in the program that sends the samples")
    if scheme == "zmq":
        from modsense.recordings.live.zeromq import ZmqSource

        if port is None:
            raise UsageError(f"{address} needs a port, as in zmq://127.0.0.1:5555")
        return ZmqSource(host, port, given_format or parse_format("cf32"), sample_rate_hz)
    if given_format is None:
        raise UsageError("give --format: cu8 for rtl_sdr, cs8 for hackrf_transfer, or cs16 or cf32")
    return PipeSource(_STANDARD_INPUT, given_format, sample_rate_hz)


def _split(address: str) -> tuple[str, str, int | None]:
    # An underscore is not allowed in a URL's scheme, so urlsplit gets only the rest.
    scheme, _, rest = address.partition(":")
    try:
        parts = urlsplit("//" + rest.removeprefix("//"))
        if scheme in ("rtl_tcp", "zmq") and parts.hostname:
            return scheme, parts.hostname, parts.port
    except ValueError as error:
        raise UsageError(f"{address}: {error}") from error
    raise UsageError(f"the source must be rtl_tcp://HOST:PORT, zmq://HOST:PORT or -, got {address!r}")
