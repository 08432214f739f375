"""Fetching a video prior, by the real client from a local stand-in for the hub."""

import hashlib
import json
import shutil
from functools import partial
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import pytest
import torch
from diffusers import UNet3DConditionModel
from huggingface_hub import HfApi, snapshot_download

from gaitprivacy.anonymizers.gaitprotector.search import load_prior
from gaitprivacy.core.errors import AuditError
from gaitprivacy.study.settings.protectors import GaitProtector
from gaitprivacy.study.weights import hub, priors
from gaitprivacy.study.weights.download import fetch_weights
from helpers.site import serve
from helpers.video_model import save_video_model

NAME, COMMIT = "someone/video-1.7b", "a" * 40
TARGET = priors.DOWNLOADED / NAME / priors.FETCHED
UNET = Path("repository/unet/diffusion_pytorch_model.safetensors")


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        if not Path("repository").exists():
            return self.send_error(404)
        files = {
            path.relative_to("repository").as_posix(): path.read_bytes()
            for path in Path("repository").glob("*/*")
        }
        if "/resolve/" in self.path:
            body = files[self.path.partition(f"{COMMIT}/")[2]]
        elif "/tree/" in self.path:
            tree = [
                {"type": "file", "path": name, "size": len(data), "oid": _hash(data)}
                for name, data in files.items()
            ]
            body = json.dumps(tree).encode()
        else:
            names = [{"rfilename": name} for name in files]
            body = json.dumps({"id": NAME, "sha": COMMIT, "siblings": names}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", _hash(body))
        self.send_header("X-Repo-Commit", COMMIT)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def do_HEAD(self):
        self.do_GET()

    def log_message(self, *_):
        pass


def _hash(data):
    return hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest()


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return save_video_model(tmp_path_factory.mktemp("model"))


@pytest.fixture(autouse=True)
def _repository(model, here, monkeypatch):
    shutil.copytree(model, "repository")
    with serve(Hub) as address:
        local = {"endpoint": address, "token": False}
        monkeypatch.setattr(hub, "model_info", HfApi(**local).model_info)
        download = partial(snapshot_download, cache_dir=here / "cache", **local)
        monkeypatch.setattr(hub, "snapshot_download", download)
        yield


def shard():
    unet = UNet3DConditionModel.from_pretrained(UNET.parent, low_cpu_mem_usage=False)
    unet.save_pretrained("sharded", max_shard_size="100KB")
    shutil.rmtree(UNET.parent)
    return sorted(Path("sharded").rename(UNET.parent).glob("*.safetensors"))


def make_it_an_image_model():
    config = UNET.with_name("config.json")
    config.write_text(config.read_text().replace("UNet3D", "UNet2D"))


@pytest.mark.parametrize("sharded", [False, True])
def test_a_named_prior_is_fetched_to_where_it_is_loaded_from(sharded):
    if sharded:
        assert len(shard()) > 1
    UNET.with_suffix(".bin").write_text("the same as a pickle")
    method = GaitProtector(prior=NAME)
    key = method.key()
    assert method.downloads() == [str(TARGET)]
    fetch_weights(TARGET, None)
    assert TARGET.is_file()
    assert not list(TARGET.parent.glob("*/*.bin"))
    assert method.key() == key
    prior = load_prior.__wrapped__(priors.prior_folder(NAME), 64, torch.device("cpu"))
    assert prior.resolution == 64
    assert prior.context.shape == (1, 77, 8)  # from the fetched text encoder


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda: UNET.rename(UNET.with_suffix(".bin")), "lacks unet/diffusion_pytorch_model"),
        (lambda: UNET.rename(UNET.with_suffix(".fp16.safetensors")), "lacks unet/diffusion"),
        (lambda: UNET.write_text("version https://git-lfs.github.com/spec/v1"), "header"),
        (lambda: UNET.write_bytes(UNET.read_bytes()[:-100]), "header"),
        (lambda: shard()[0].unlink(), "model-00001-of"),
        (lambda: shutil.rmtree("repository/tokenizer"), "lacks tokenizer/"),
        (make_it_an_image_model, "UNet2DConditionModel"),
    ],
    ids=["pickle", "half", "pointer", "cut", "shard", "tokenizer", "image"],
)
def test_a_repository_without_usable_weights_is_refused(spoil, message):
    spoil()
    with pytest.raises(AuditError, match=f"{message}.*Choose another `prior`"):
        fetch_weights(TARGET, None)
    assert not TARGET.parent.exists()


def test_a_failed_fetch_keeps_what_arrived_but_is_not_done():
    fetch_weights(TARGET, None)
    TARGET.unlink()
    shutil.rmtree("repository")
    with pytest.raises(AuditError, match="could not be downloaded"):
        fetch_weights(TARGET, None)
    assert not TARGET.exists()
    assert (TARGET.parent / "unet" / UNET.name).exists()
