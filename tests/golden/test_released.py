"""What users stored with a release still opens, and means the same.

Each folder of `released/` holds one simulated clip and the models that its study.yaml gave, and in
expected.npz what that release read from them. Never make them anew; add a folder for a new format.
"""

from pathlib import Path

import numpy as np
import pytest

from gaitprivacy.core.hardware import Hardware
from gaitprivacy.data.formats.masks import read_masks
from gaitprivacy.data.formats.poses import read_poses
from gaitprivacy.data.formats.silhouettes import read_silhouettes
from gaitprivacy.data.walks import Walk
from gaitprivacy.study.load import load_study
from gaitprivacy.study.settings.base import invoke


def contents(folder):
    poses, masks = read_poses(folder / "poses.parquet"), read_masks(folder / "masks.parquet")
    walks = {
        "poses": Walk(poses.joints.astype(float), poses.video.times[poses.frame]),
        "silhouettes": read_silhouettes(folder / "silhouettes.parquet").walk(),
    }
    found = {name: getattr(poses, name) for name in ("frame", "track", "walker", "box", "joints")}
    found |= {"masks": [(*mask.box, mask.pixels().sum()) for mask in masks]}
    found |= vars(walks["silhouettes"])
    for name, model in load_study([folder / "study.yaml"]).settings.recognizers.items():
        exact = model.model_copy(update={"precision": "float32"})
        embed = invoke(exact).embedder([walks[model.sees]], Hardware())
        found[name] = embed(str(folder / f"{name}.safetensors"))
    return found


@pytest.mark.parametrize("folder", sorted((Path(__file__).parents[1] / "released").iterdir()))
def test_studies_poses_and_checkpoints_of_a_release_open_whole(folder):
    found, expected = contents(folder), np.load(folder / "expected.npz")
    assert set(found) == set(expected)
    for name, values in found.items():
        np.testing.assert_allclose(values, expected[name], rtol=1e-3, atol=1e-4, err_msg=name)
