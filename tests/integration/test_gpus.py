"""How GPUs are shared out. The cards are only names in CUDA_VISIBLE_DEVICES."""

import logging
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from unittest.mock import Mock

import pytest
import torch

from gaitprivacy.core import hardware
from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.hardware import Hardware
from helpers.builders import save_study
from helpers.workflow import TINY_NETWORK, snakemake, tiny_study

without_a_gpu = pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without one")

HOLD_A_CARD = """
import os, time
from gaitprivacy.stages.runner import own_gpu
with own_gpu():
    start = time.time()
    time.sleep(1)
    print(os.environ["CUDA_VISIBLE_DEVICES"], start, time.time())
"""


def test_jobs_spread_over_the_cards_and_never_share_one(tmp_path):
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": "2,5", "TMPDIR": str(tmp_path)}

    def hold(_):
        output = subprocess.check_output([sys.executable, "-c", HOLD_A_CARD], env=environment)
        return tuple(map(float, output.split()))

    with ThreadPoolExecutor(3) as pool:
        uses = sorted(pool.map(hold, range(3)))
    assert {card for card, _, _ in uses} == {2, 5}
    ((first, second),) = [(a, b) for a, b in pairwise(uses) if a[0] == b[0]]
    assert first[2] <= second[1]


def dry_run(folder, cards, *options, device="auto"):
    """What it prints, and the jobs that would get a card."""
    recognizers = {"linear": {"model": "linear"}, "net": TINY_NETWORK}
    save_study(tiny_study(recognizers=recognizers, device=device), folder / "study.yaml")
    output = snakemake(folder, "-np", *options, env=os.environ | {"CUDA_VISIBLE_DEVICES": cards})
    jobs = r" job \S*receipts/(\w+)/\S*?(net|quick|original/0|blur/0).*=cuda"
    return output, set(re.findall(jobs, output))


@pytest.mark.parametrize(("device", "cards"), [("auto", 2), ("auto", 0), ("cpu", 2)])
def test_only_networks_ask_for_a_card_and_only_if_there_is_one(tmp_path, device, cards):
    _, on_gpu = dry_run(tmp_path, "", "--resources", f"gpu={cards}", device=device)
    networks = {("poses", "original/0"), ("poses", "blur/0"), ("train", "net"), ("evaluate", "net")}
    networks.add(("search", "original/0"))  # the pose model finds the heads of those who lie
    assert on_gpu == (networks if cards and device == "auto" else set())


@without_a_gpu
def test_a_card_that_pytorch_cannot_use_leaves_the_work_to_the_cpu(tmp_path):
    output, on_gpu = dry_run(tmp_path, "0")
    assert on_gpu == set()
    assert output.count("The networks run on the CPU, though this machine has a GPU") == 1
    assert "takes roughly" in output
    assert "the work on the GPU" not in output


@without_a_gpu
def test_a_gpu_job_without_a_gpu_fails():
    with pytest.raises(AuditError, match=r"needs a GPU.*cannot use one"):
        Hardware(device="cuda").torch_device()


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        ("The NVIDIA driver on your system is too old (found version 12020).", "driver 580"),
        ("CUDA error: no kernel image is available for execution on the device\nMore", "sm_75"),
        ("CUDA error: out of memory\nMore", "cannot use one: CUDA error: out of memory."),
    ],
)
def test_an_unusable_card_is_explained(monkeypatch, caplog, error, cause):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    monkeypatch.setattr(torch, "ones", Mock(side_effect=RuntimeError(error)))
    monkeypatch.setattr(hardware, "gpu_problem", hardware.gpu_problem.__wrapped__)
    monkeypatch.setattr(logging.getLogger("gaitprivacy"), "propagate", True)
    assert Hardware(device="auto").torch_device().type == "cpu"
    assert cause in caplog.text
    assert not hardware.has_gpu()
    with pytest.raises(AuditError, match=cause):
        Hardware(device="cuda").torch_device()
