from pathlib import Path

import numpy as np
import pytest

from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.source import Source
from gaitprivacy.data.video.joining import join_videos
from gaitprivacy.data.video.reader import Video
from gaitprivacy.data.video.writer import write_video
from helpers.builders import number_of, numbered_frames


@pytest.mark.parametrize("size", [(64, 48), (65, 49)])
def test_pieces_of_unlike_rates_are_joined_frame_for_frame(here, size):
    times = np.cumsum([0, *[0.01] * 19, *[1.0] * 20, *[0.04] * 20])
    images, pieces = numbered_frames(60, size), [Path(f"{own}.mp4") for own in range(3)]
    for piece, own in zip(pieces, np.s_[:20, 20:40, 40:], strict=True):
        write_video(piece, images[own], times[own] - times[own][0])
    join_videos(Path("all.mp4"), pieces, times)
    video = Video(Source("all.mp4"))
    assert list(map(number_of, video)) == list(range(60))
    np.testing.assert_allclose(video.times, times, atol=1e-4)
    assert list(map(number_of, Video(Source("all.mp4", 39, 42)))) == [39, 40, 41, 42]
    for wrong in (times[:-1], np.r_[times, 30]):
        with pytest.raises(AuditError, match="do not hold"):
            join_videos(Path("all.mp4"), pieces, wrong)
