"""The cores and the device that a job may use."""

import ctypes
import logging
import os
import shutil
import subprocess
import warnings
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Literal

from gaitprivacy.core.errors import AuditError

if TYPE_CHECKING:
    import torch

Device = Literal["auto", "cpu", "cuda"]

CUDA_12 = "install its CUDA 12 build, by setting GAITPRIVACY_TORCH=cu126 for `make` or conda"
# By words of PyTorch's or CUDA's error.
CAUSES = {
    ("no kernel image",): "the card is too old for it. CUDA 13 needs one of sm_75 or later. Use "
    f"a newer card, or {CUDA_12}.",
    ("too old", "insufficient"): "the driver is too old for it. CUDA 13 needs driver 580 or "
    f"later, and CUDA 12 needs 525. Update the driver, or {CUDA_12}.",
    ("not compiled",): "it is a build without CUDA. Install it anew without GAITPRIVACY_TORCH=cpu.",
    ("no NVIDIA driver", "No CUDA GPUs"): "it finds no card, or no driver. On a cluster, ask for "
    "one with the profile's `gpu_partition`.",
}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Hardware:
    threads: int = 1
    device: Device = "auto"

    def torch_device(self) -> "torch.device":
        """Sets PyTorch up, and returns the GPU if the job may use it and PyTorch can."""
        import torch

        torch.set_num_threads(self.threads)
        if self.device == "cpu":
            return torch.device("cpu")
        if not (problem := gpu_problem()):
            torch.backends.cudnn.allow_tf32 = False  # float32 means float32
            return torch.device("cuda")
        if self.device == "cuda":
            raise AuditError(f"This job needs a GPU. {problem} Or set `device: cpu`.")
        _explain_the_cpu(problem)
        return torch.device("cpu")


@cache
def gpu_problem() -> str:
    """Why PyTorch cannot compute on a card, with the remedy; empty if it can.

    It tries, because `torch.cuda.is_available` is true of a card for which the build has no code.
    """
    import torch

    try:
        with warnings.catch_warnings(action="ignore"):  # they say the same at length
            torch.ones(1, device="cuda").add(1).item()
    except (RuntimeError, AssertionError) as error:
        said = str(error).strip().partition("\n")[0]
        known = (cause for words, cause in CAUSES.items() if any(own in said for own in words))
        return f"PyTorch {torch.__version__} cannot use one: {next(known, f'{said}.')}"
    return ""


def has_gpu() -> bool:
    """Whether this machine has a card that PyTorch can use. If it has another, the log says why."""
    if not visible_gpus():
        return False
    if problem := gpu_problem():
        _explain_the_cpu(problem)
    return not problem


def why_the_cpu(problem: str) -> str:
    return f"The networks run on the CPU, though this machine has a GPU. {problem}"


@cache
def _explain_the_cpu(problem: str) -> None:
    if visible_gpus():
        log.warning(why_the_cpu(problem))


def keep_freed_memory() -> None:
    """Each batch would otherwise return its memory, and fault it in again."""
    trim_threshold, most_mappings = -1, -4  # from glibc's malloc.h
    ctypes.CDLL(None).mallopt(trim_threshold, 2**31 - 1)
    ctypes.CDLL(None).mallopt(most_mappings, 0)


def visible_gpus() -> list[str]:
    """The cards that this process may use, as CUDA_VISIBLE_DEVICES names them."""
    if (listed := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return [card for card in listed.replace(" ", "").split(",") if card not in ("", "-1")]
    if not shutil.which("nvidia-smi"):
        return []
    query = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
    answer = subprocess.run(query, capture_output=True, text=True, check=False)
    return answer.stdout.split() if answer.returncode == 0 else []
