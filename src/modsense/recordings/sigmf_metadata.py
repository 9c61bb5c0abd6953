"""The keys of a SigMF metadata file that reading samples depends on."""

import json
from bisect import bisect_right
from functools import cached_property
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from modsense.errors import RecordingError
from modsense.recordings.sidefiles import read_text
from modsense.recordings.storage import Blob

NAMESPACE = "modsense"
NAMESPACE_VERSION = "1.0.0"
MAX_CHANNELS = 1024

# These describe a recording without changing how its samples are read.
_KNOWN_EXTENSIONS = {NAMESPACE, "signal", "antenna", "capture_details", "spatial", "traceability"}


def _refuse_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    return value


_Count = Annotated[int, BeforeValidator(_refuse_boolean), Field(ge=0, lt=1 << 63)]
_Hertz = Annotated[float, BeforeValidator(_refuse_boolean)]


class _CoreKeys(BaseModel):
    model_config = ConfigDict(alias_generator="core:{}".format, frozen=True)


class Extension(BaseModel):
    name: str
    version: str = ""
    optional: bool = True


class Source(BaseModel):
    """Marks metadata that we wrote beside `file`, with the values that were merely copied from it."""

    file: str
    sample_rate_hz: float | None = None
    center_hz: float | None = None


class Global(_CoreKeys):
    datatype: str
    sample_rate: _Hertz | None = None
    num_channels: Annotated[_Count, Field(ge=1, le=MAX_CHANNELS)] = 1
    offset: _Count = 0
    dataset: str | None = None
    trailing_bytes: _Count = 0
    metadata_only: bool = False
    # Before version 1.0 the extensions were an object.
    extensions: list[Extension] | dict[str, Any] = []
    source: Source | None = Field(None, alias="modsense:source")


class Capture(_CoreKeys):
    sample_start: _Count = 0
    frequency: _Hertz | None = None
    global_index: _Count | None = None
    header_bytes: _Count = 0


class Metadata(BaseModel):
    info: Global = Field(alias="global")
    listed_captures: list[Capture] = Field([], alias="captures")

    @cached_property
    def captures(self) -> list[Capture]:
        """In order, and never none."""
        return sorted(self.listed_captures, key=lambda capture: capture.sample_start) or [Capture()]

    @property
    def first_index(self) -> int:
        """The index that captures and annotations give to the file's first sample.

        The specification calls indices both absolute and relative to the file, and writers do either.
        """
        return self.info.offset if self.captures[0].sample_start >= self.info.offset else 0

    @property
    def mirror(self) -> Source | None:
        """The file that this merely mirrors, unless someone has added retunes that the file cannot tell."""
        has_retunes = len({capture.frequency for capture in self.captures}) > 1
        return None if has_retunes and not self.info.metadata_only else self.info.source

    @property
    def dataset_name(self) -> str | None:
        """The file that holds the samples, when it is not the .sigmf-data of the same name."""
        name = self.info.source.file if self.info.source else self.info.dataset
        if name and (name in (".", "..") or any(mark in name for mark in "/\\\0")):
            raise RecordingError(f"its data set must be a file name in the same folder, got {name[:80]!r}")
        return name or None

    def frequency_at(self, index: int) -> float | None:
        following = bisect_right(self.captures, index, key=lambda capture: capture.sample_start)
        return self.captures[following - 1].frequency if following else None

    def check_extensions(self) -> None:
        for extension in self.info.extensions if isinstance(self.info.extensions, list) else []:
            if not extension.optional and extension.name not in _KNOWN_EXTENSIONS:
                raise RecordingError(
                    f"requires the SigMF extension {extension.name!r}, which is not supported"
                )


def load_document(blob: Blob) -> Any:
    try:
        return json.loads(read_text(blob))
    except (ValueError, RecursionError) as error:
        raise RecordingError(f"its metadata is not valid JSON ({error})") from error


def parse_metadata(document: object) -> Metadata:
    try:
        return Metadata.model_validate(document)
    except ValidationError as error:
        first = error.errors()[0]
        place = " > ".join(map(str, first["loc"][:3])) or "the top level"
        cause = "should be an object" if first["type"] == "model_type" else first["msg"]
        raise RecordingError(f"its metadata is not valid SigMF ({place}: {cause})") from error


def load_metadata(blob: Blob) -> Metadata:
    return parse_metadata(load_document(blob))
