import numpy as np

from gaitprivacy.data import tracking


def test_one_person_is_settled_at_once_exactly_as_frame_by_frame(monkeypatch):
    rng, cases = np.random.default_rng(0), []
    for _ in range(200):
        frames = np.cumsum(rng.choice([1, 2, 9, 12], 8, p=[0.8, 0.15, 0.03, 0.02]))
        corners = frames[:, None] * rng.normal(0, 6, 2) + rng.normal(0, rng.uniform(0, 14), (8, 2))
        cases.append(
            (frames, np.hstack([corners, corners + np.array([30, 80])]), np.arange(100) / 10)
        )
    quick = [tracking._is_one_track(*case) for case in cases]
    monkeypatch.setattr(tracking, "_is_one_track", lambda *_: False)
    assert quick == [not tracking.track(*case).any() for case in cases]
    assert 30 < sum(quick) < 170
