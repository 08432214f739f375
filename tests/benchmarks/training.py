"""Times a training step of full-size GaitBase beside a plain float32 eager baseline.

    python tests/benchmarks/training.py [PEOPLE WALKS FRAMES]

The baseline is the same network written the usual way, with PyTorch's default layout; it is not
OpenGait. Both use the same losses and optimizer. Rounds alternate, and the median counts.
"""

import os
import statistics
import sys
import time

import torch
from torch import nn
from torchvision.models.resnet import BasicBlock

from gaitprivacy.hardware import Hardware
from gaitprivacy.recognizers.gaitbase.recognizer import GaitBase
from gaitprivacy.recognizers.silhouette.network import crop
from gaitprivacy.training.head import PartHead
from gaitprivacy.training.losses import cross_entropy, triplet

ROUNDS = 5
CLASSES = 74
PARAMETERS = 7_305_408


def ours(precision):
    learner = GaitBase(precision=precision, augment=False).learner()
    network = learner.build(CLASSES)
    return network, lambda batch, labels: sum(learner.losses(network, batch, labels).values())


def plain():
    layers = [nn.Conv2d(1, 64, 3, padding=1, bias=False), nn.BatchNorm2d(64), nn.ReLU(True)]
    layers.append(BasicBlock(64, 64))
    for width, stride in (64, 2), (128, 2), (256, 1):
        skip = nn.Conv2d(width, 2 * width, 1, stride, bias=False), nn.BatchNorm2d(2 * width)
        layers.append(BasicBlock(width, 2 * width, stride, nn.Sequential(*skip)))
    body, head = nn.Sequential(*layers), PartHead(512, 256, 16, CLASSES)

    def loss(batch, labels):
        maps = body((crop(batch) / 255).flatten(0, 1)[:, None])
        rows = maps.unflatten(0, batch.shape[:2]).max(1).values
        embeddings, _, cosines = head(rows.mean(3) + rows.max(3).values)
        terms = triplet(embeddings, labels, "all", 0.2), cross_entropy(cosines, labels, 0.1)
        return sum(term.mean() for term in terms)

    return nn.ModuleList([body, head]), loss


def main(people=2, walks=2, frames=8):
    threads = int(os.environ.get("OMP_NUM_THREADS", len(os.sched_getaffinity(0))))
    device = Hardware(threads).torch_device()
    # On one thread, processor time is not disturbed by other programs.
    clock = time.process_time if threads == 1 and device.type == "cpu" else time.perf_counter
    torch.manual_seed(0)
    batch = (torch.rand(people * walks, frames, 64, 64, device=device) < 0.3).byte() * 255
    labels = torch.arange(people, device=device).repeat_interleave(walks)
    contenders = {
        "plain float32 eager baseline": plain(),
        "precision: float32": ours("float32"),
        "precision: auto": ours("auto"),
    }
    optimizers, seconds = {}, {name: [] for name in contenders}
    for name, (network, _) in contenders.items():
        assert sum(p.numel() for p in network.to(device).parameters()) == PARAMETERS
        optimizers[name] = GaitBase().learner().optimizer(network)
    for _ in range(1 + ROUNDS):
        for name, (_, losses) in contenders.items():
            start = clock()
            optimizers[name].zero_grad()
            loss = losses(batch, labels)
            loss.backward()
            optimizers[name].step()
            loss.item()  # waits for a GPU
            seconds[name].append(clock() - start)

    print(f"{people} × {walks} × {frames} frames on {device.type}, {threads} thread(s)")
    medians = {name: statistics.median(times[1:]) for name, times in seconds.items()}
    for name, median in medians.items():
        ratio = medians["plain float32 eager baseline"] / median
        print(f"{name:30} {median:7.3f} s a step {ratio:5.2f}×")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
