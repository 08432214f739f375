"""Reads embeddings that were computed elsewhere, one .npy file for each clip."""

from collections import Counter
from itertools import product
from pathlib import Path

import numpy as np

from gaitprivacy.core import layout
from gaitprivacy.core.clips import Clip, Input
from gaitprivacy.core.domains import Domain
from gaitprivacy.core.errors import AuditError, raise_all
from gaitprivacy.core.source import clip_files
from gaitprivacy.study.settings.recognizers import StoredEmbeddings

HOW = (
    "Embed each of these clips, and run again. `gaitprivacy run STUDY all_anonymize` makes all "
    "anonymized clips, under results/videos, results/poses or results/silhouettes."
)


def read_embeddings(
    settings: StoredEmbeddings, domains: list[Domain], clips: list[Clip], input: Input
) -> dict[str, np.ndarray]:
    """By domain, [clips, width, parts]. All files that are missing, outdated or unusable are
    listed."""
    files = {
        settings.stored(domain.name, clip): _source(domain, clip, input)
        for domain, clip in product(domains, clips)
    }
    vectors, problems = {}, []
    for file, source in files.items():
        try:
            vectors[file] = _read(file)
            # A vector of an earlier, stronger setting would pass for privacy.
            if Path(file).stat().st_mtime_ns < _last_change(source):
                problems.append(f"{file} is older than its clip, {source}.")
        except OSError as error:
            problems.append(f"{file}: {error.strerror}.")
        except (ValueError, EOFError) as error:
            problems.append(f"{file} is no usable embedding: {error}")
    shapes = Counter(vector.shape for vector in vectors.values())
    for usual, _ in shapes.most_common(1):
        problems += [
            f"{file} has width and parts {vector.shape}, and most others have {usual}."
            for file, vector in vectors.items()
            if vector.shape != usual
        ]
    if problems:
        count = f"{len(problems)} of {len(files)} files of {settings.path} cannot be used."
        raise_all([f"{count} {HOW}", *problems])

    by_domain = {
        domain.name: np.stack([vectors[settings.stored(domain.name, clip)] for clip in clips])
        for domain in domains
    }
    for domain, values in by_domain.items():
        if (values == values[0]).all():
            raise AuditError(
                f"{settings.path} holds the same vector for every clip of {domain}, which would "
                "look like privacy. Check the program that wrote them."
            )
    return by_domain


def _source(domain: Domain, clip: Clip, input: Input) -> str:
    is_supplied = domain.is_recorded or domain.pattern
    return domain.path(clip) if is_supplied else layout.BY_INPUT[input](domain.name, clip)


def _last_change(source: str) -> int:
    files = clip_files(source) if Path(source).is_dir() else [source]
    return max(Path(file).stat().st_mtime_ns for file in files)


def _read(file: str) -> np.ndarray:
    with Path(file).open("rb") as stream:
        values = np.lib.format.read_array(stream, allow_pickle=False)
    if values.ndim > 1 and len(values) == 1:  # a batch of one, as networks return it
        values = values[0]
    if values.dtype.kind not in "fiub" or values.ndim not in (1, 2) or not values.size:
        raise ValueError(f"it holds {values.dtype} {values.shape}, not [width] or [width, parts].")
    if not np.isfinite(values).all():
        raise ValueError("not all its values are finite.")
    return values.reshape(len(values), -1).astype(np.promote_types(values.dtype, np.float32))
