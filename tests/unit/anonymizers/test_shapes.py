"""A method on silhouettes, in a video of several chunks."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

from gaitprivacy.anonymizers import shapes
from gaitprivacy.study.settings.protectors import ContourPGD
from gaitprivacy.vision import chunks


def in_two_jobs(footage):
    """As a long video of a folder is: each job stores what it hands on."""
    carried = {}
    for chunk in footage.chunks:
        yield replace(footage, chunks=[chunk], carried=carried)
        carried = pickle.loads(pickle.dumps(carried))


@pytest.mark.parametrize("jobs", [lambda footage: [footage], in_two_jobs])
def test_a_person_keeps_their_target_and_does_not_jump_between_chunks(scene, monkeypatch, jobs):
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
    frames = [f for own in jobs(scene.footage()) for f in shapes.reshaped(ContourPGD(), own)]
    assert len(frames) == len(widths)
    assert len(draws) == 2
    assert draws[0] == draws[1]
    assert set(np.diff(widths)) == {0, 1}
