"""Joins videos that `write_video` wrote, without encoding them again."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import av
import numpy as np

from gaitprivacy.core.errors import AuditError
from gaitprivacy.data.video.reader import frame_interval
from gaitprivacy.data.video.writer import TICK

DELAY = 2  # frames by which x264 may store one later than it is shown


def join_videos(path: Path, pieces: Sequence[Path], times: np.ndarray) -> None:
    """Writes an MP4 file of the pieces' frames, at `times` in seconds. Unequal counts raise."""
    shown = np.round(times / float(TICK)).astype(np.int64)
    step = max(round(frame_interval(times) / TICK), 1)
    # Each piece guessed its own first decoding times, which may lie before its neighbour's last.
    decoded = np.r_[shown[0] - step * np.arange(DELAY, 0, -1), shown]
    count, options = 0, {"fflags": "+bitexact"}
    with av.open(str(path.absolute()), "w", format="mp4", container_options=options) as joined:
        for piece in pieces:
            with av.open(str(piece.absolute())) as container:
                stamps = np.array([packet.pts for packet in _packets(container)])
            frames = count + np.argsort(np.argsort(stamps))
            if count + len(frames) > len(times):
                break
            with av.open(str(piece.absolute())) as container:
                if not count:
                    stream = joined.add_stream_from_template(container.streams.video[0])
                    stream.time_base = TICK
                for frame, packet in zip(frames, _packets(container), strict=True):
                    packet.pts, packet.dts = int(shown[frame]), int(decoded[count])
                    packet.time_base, packet.duration, packet.stream = TICK, step, stream
                    joined.mux(packet)
                    count += 1
        else:
            if count == len(times):
                return
    raise AuditError(f"The pieces in {pieces[0].parent} do not hold {len(times)} frames.")


def _packets(container: av.container.InputContainer) -> Iterator[av.Packet]:
    return (packet for packet in container.demux(video=0) if packet.size)
