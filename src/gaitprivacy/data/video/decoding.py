"""Opens a video, and decodes it so that each frame tells which packet it came from."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.stream import Disposition
from av.video import VideoFrame, VideoStream

from gaitprivacy.core.errors import AuditError

# Tags need not be UTF-8. PyAV 18 must be told so; later releases know, and lack the option.
ANY_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__.startswith("18.") else {}
type Packet = "av.Packet[VideoStream]"


@contextmanager
def open_video(path: str) -> Iterator[tuple[InputContainer, VideoStream]]:
    """The file and the stream that FFmpeg would show. FFmpeg's errors become messages."""
    try:
        # An absolute path, so that FFmpeg never reads a name such as "tcp:1.mp4" as an address.
        with av.open(str(Path(path).absolute()), "r", **ANY_TAGS) as container:
            streams = [
                stream
                for stream in container.streams.video
                if stream.codec_context and not stream.disposition & Disposition.attached_pic
            ]
            if not streams:
                raise AuditError(f"{path} holds no video that FFmpeg can decode.")
            stream = max(streams, key=_rank)
            stream.codec_context.thread_count = 1  # threaded decoding hides errors
            yield container, stream
    except av.FFmpegError as error:
        raise unreadable(path, error.strerror) from error


def _rank(stream: VideoStream) -> tuple[bool, int]:
    codec = stream.codec_context
    return bool(stream.disposition & Disposition.default), codec.width * codec.height


def unreadable(path: str, cause: object) -> AuditError:
    return AuditError(
        f"{path} cannot be decoded: {cause}. Replace the file, or take its clips out of the study."
    )


def packets_of(container: InputContainer, stream: VideoStream) -> Iterator[Packet]:
    return (packet for packet in container.demux(stream) if packet.size)


def decode(
    stream: VideoStream, packets: Iterable[tuple[int, Packet]]
) -> Iterator[tuple[int, VideoFrame | None]]:
    """Decodes numbered packets. Yields, in the order of display, each frame with the number of
    its packet, and None in place of a frame that is damaged.
    """
    for number, packet in packets:
        # A decoder hands a packet's stamp on to its frame, and the file's own may be repeated.
        packet.pts = packet.dts = number
        try:
            yield from map(_numbered, stream.decode(packet))
        except av.FFmpegError:
            yield number, None
    yield from map(_numbered, stream.decode(None))


def _numbered(frame: VideoFrame) -> tuple[int, VideoFrame | None]:
    return -1 if frame.pts is None else frame.pts, None if frame.is_corrupt else frame
