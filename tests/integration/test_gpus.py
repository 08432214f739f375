"""How GPUs are shared out. The cards are only names in CUDA_VISIBLE_DEVICES."""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest
import torch

from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.hardware import Hardware
from helpers.builders import save_study
from helpers.workflow import TINY_NETWORK, snakemake, tiny_study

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


@pytest.mark.parametrize(("cards", "device"), [("0,1", "auto"), ("", "auto"), ("0,1", "cpu")])
def test_only_networks_ask_for_a_card_and_only_if_there_is_one(tmp_path, cards, device):
    recognizers = {"linear": {"model": "linear"}, "net": TINY_NETWORK}
    save_study(tiny_study(recognizers=recognizers, device=device), tmp_path / "study.yaml")
    output = snakemake(tmp_path, "-np", env=os.environ | {"CUDA_VISIBLE_DEVICES": cards})
    on_gpu = set(
        re.findall(r" job \S*receipts/(\w+)/\S*?(net|quick|original/0|blur/0).*=cuda", output)
    )
    networks = {("poses", "original/0"), ("poses", "blur/0"), ("train", "net"), ("evaluate", "net")}
    networks.add(("search", "original/0"))  # the pose model finds the heads of those who lie
    assert on_gpu == (networks if cards and device == "auto" else set())


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_a_gpu_job_without_a_gpu_fails():
    with pytest.raises(AuditError, match="needs a GPU"):
        Hardware(device="cuda").torch_device()
