"""One JSON object a line, for scripts."""

import json
from dataclasses import asdict

from modsense.reports.results import Failure, Result, TimedSighting


def result_line(result: Result | Failure) -> str:
    if isinstance(result, Failure):
        return json.dumps({"path": result.path, "error": result.message})
    return json.dumps(
        {
            "path": result.path,
            "member": result.member,
            "sample_rate_hz": result.sample_rate_hz,
            "sample_rate_from": result.rate_origin,
            "center_hz": result.center_hz,
            "center_from": result.center_origin,
            "segments": [asdict(segment) for segment in result.segments],
            "notes": result.notes,
            "signals": [
                asdict(signal) | {"channel": channel}
                for channel, signals in enumerate(result.channels)
                for signal in signals
            ],
        }
    )


def sighting_line(timed: TimedSighting) -> str:
    time = timed.time.strftime("%Y-%m-%dT%H:%M:%S.%fZ")
    sighting = timed.sighting
    return json.dumps({"time": time, "id": sighting.id, "final": sighting.final} | asdict(sighting.signal))
