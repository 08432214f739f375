"""Where results lie, relative to the working directory. Strings, as plans hold millions."""

from enum import Enum, auto

from gaitprivacy.core.clips import ORIGINAL, Clip

RESULTS = "results"


class Holds(Enum):
    """Whose data a kind of result holds, which decides what `forget` does with it."""

    CLIPS = auto()  # each file is of one clip, under <domain>/<subject>/
    MODELS = auto()  # folders that record whom they learned from
    LINEAGE = auto()  # the records of whose data went into what
    EVERYONE = auto()
    NOBODY = auto()


KINDS: dict[str, Holds] = {}  # every place that the product writes to


def _kind(path: str, holds: Holds) -> str:
    KINDS[path] = holds
    return path


POSES = _kind("results/poses", Holds.CLIPS)
SILHOUETTES = _kind("results/silhouettes", Holds.CLIPS)
MASKS = _kind("results/masks", Holds.CLIPS)
SCANNED = _kind("results/scanned", Holds.CLIPS)
LOOKS = _kind("results/looks", Holds.CLIPS)
VIDEOS = _kind("results/videos", Holds.CLIPS)
EXPOSURE = _kind("results/exposure", Holds.CLIPS)
TRUTH = _kind("results/truth", Holds.CLIPS)

MODELS = _kind("results/models", Holds.MODELS)
FITTED = _kind("results/fitted", Holds.MODELS)
CLASSIFIERS = _kind("results/classifiers", Holds.MODELS)
LINEAGE = _kind("results/.cache/lineage", Holds.LINEAGE)

PAIRS = _kind("results/pairs", Holds.EVERYONE)
SCORES = _kind("results/scores", Holds.EVERYONE)
VERDICTS = _kind("results/verdicts", Holds.EVERYONE)
ATTRIBUTES = _kind("results/attributes.json", Holds.EVERYONE)
TABLES = _kind("results/tables", Holds.EVERYONE)
FIGURES = _kind("results/figures", Holds.EVERYONE)
CONTACT_SHEETS = _kind("results/contact-sheets", Holds.EVERYONE)
REPORT = _kind("results/report.html", Holds.EVERYONE)
SUMMARY_HTML = _kind("results/summary.html", Holds.EVERYONE)
SUMMARY_PDF = _kind("results/summary.pdf", Holds.EVERYONE)
CHECKED = _kind("results/.cache/checked.json", Holds.EVERYONE)
JOBS = _kind("results/.cache/jobs", Holds.EVERYONE)
RECEIPTS = _kind("results/.cache/receipts", Holds.EVERYONE)
SCRATCH = _kind("results/.cache/scratch", Holds.EVERYONE)
LOGS = _kind("logs", Holds.EVERYONE)
for _name in ("log", "slurm_logs", "metadata", "incomplete", "backups", "iocache"):  # name clips
    _kind(f".snakemake/{_name}", Holds.EVERYONE)

RECORDINGS = _kind("results/recordings", Holds.NOBODY)  # simulated
EXAMPLE_MODEL = _kind("results/example_model", Holds.NOBODY)
PRIOR = _kind("results/prior", Holds.NOBODY)
ENGINES = _kind("results/.cache/engines", Holds.NOBODY)
LOCKS = _kind("results/.cache/locks", Holds.NOBODY)
# It marks results that the example must not replace.
OWN_STUDY = _kind("results/.cache/own-study", Holds.NOBODY)


def places(*holds: Holds) -> list[str]:
    return [path for path, own in KINDS.items() if own in holds]


def poses(domain: str, clip: Clip) -> str:
    return f"{POSES}/{domain}/{clip.id}.parquet"


def silhouettes(domain: str, clip: Clip) -> str:
    return f"{SILHOUETTES}/{domain}/{clip.id}.parquet"


def masks(clip: Clip, domain: str = ORIGINAL) -> str:
    return f"{MASKS}/{domain}/{clip.id}.parquet"


def scanned(clip: Clip) -> str:
    """Those whom only the anonymizers' harder search finds in an original."""
    return f"{SCANNED}/{ORIGINAL}/{clip.id}.parquet"


def looks(features: str, domain: str, clip: Clip) -> str:
    return f"{LOOKS}/{domain}/{clip.id}.{features}.safetensors"


def video(anonymizer: str, clip: Clip) -> str:
    return f"{VIDEOS}/{anonymizer}/{clip.id}.mp4"


BY_INPUT = {"video": video, "silhouettes": silhouettes, "poses": poses}


def fallbacks(video: str) -> str:
    """Beside an anonymized video: the counts of frames that were covered in doubt."""
    return video.removesuffix(".mp4") + ".json"


def description(video: str) -> str:
    """Beside a video that was drawn from it."""
    return video.rpartition(".")[0] + ".parquet"


EVIDENCE = ".evidence"  # after an anonymized video's name: the private folder of its check


def scenes(video: str) -> str:
    """Likewise the folder with the empty scene of each shot."""
    return video.rpartition(".")[0] + ".scenes"


def truth(kind: str, clip: Clip) -> str:
    """The true `poses` or `masks` of a simulated clip."""
    return f"{TRUTH}/{kind}/{clip.id}.parquet"


def exposure(anonymizer: str, clip: Clip) -> str:
    return f"{EXPOSURE}/{anonymizer}/{clip.id}.json"


def sought(clip: Clip) -> str:
    """The masks of those whom only the harder search finds in an original."""
    return f"{EXPOSURE}/{ORIGINAL}/{clip.id}.parquet"


def fitted(name: str) -> str:
    return f"{FITTED}/{name}"


def model(name: str) -> str:
    return f"{MODELS}/{name}"


def checkpoint(model_folder: str, iteration: int) -> str:
    return f"{model_folder}/{iteration:06d}.safetensors"


def training_record(model_folder: str) -> str:
    return f"{model_folder}/training.json"


def contact_sheet(anonymizer: str) -> str:
    return f"{CONTACT_SHEETS}/{anonymizer}.jpg"


def scores(name: str, ending: str) -> str:
    return f"{SCORES}/{name}.{ending}"


def verdicts(split: str) -> str:
    return f"{VERDICTS}/{split}.json"


def table(name: str) -> str:
    return f"{TABLES}/{name}.csv"


def latex_table(name: str) -> str:
    return f"{TABLES}/{name}.tex"


def figure(name: str) -> list[str]:
    """Its picture as PNG and as PDF, and its numbers."""
    return [f"{FIGURES}/{name}.{ending}" for ending in ("png", "pdf", "csv")]
