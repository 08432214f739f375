"""A method on silhouettes, in a video of several chunks."""

import numpy as np

from gaitprivacy.anonymizers import shapes
from gaitprivacy.study.settings.protectors import ContourPGD
from gaitprivacy.vision import chunks


def test_a_person_keeps_their_target_and_does_not_jump_between_chunks(scene, monkeypatch):
    monkeypatch.setattr(chunks, "FRAMES", 20)
    monkeypatch.setattr(chunks, "CONTEXT", 12)
    draws, widths = [], []

    def bar(method, source, target, random, setup):
        draws.append(random.random())
        masks = np.zeros_like(source.frames)
        masks[:, :, 20 : 20 + 10 * len(draws)] = 255
        return masks

    monkeypatch.setattr(shapes, "invoke", bar)
    monkeypatch.setattr(shapes, "_draw", lambda _, s, grey: widths.append((s.frame[9] > 0).sum()))
    assert len(list(shapes.reshaped(ContourPGD(), scene.footage()))) == len(widths)
    assert len(draws) == 2
    assert draws[0] == draws[1]
    assert set(np.diff(widths)) == {0, 1}
