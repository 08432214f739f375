"""Writes configuration.md from the typed model of a study: `python docs/generate.py`.

A setting's description is the docstring under its field, here or in a base class.
"""

import inspect
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import get_args

import yaml

from gaitprivacy.core.schema import Settings
from gaitprivacy.core.source import Camera
from gaitprivacy.study import model
from gaitprivacy.study.settings import classifiers, detectors, recognizers, registry
from gaitprivacy.study.settings.anonymizers import Fit, VideoAnonymizer
from gaitprivacy.study.settings.cohort import Cohort
from gaitprivacy.study.settings.networks import NetworkSettings

PAGE = Path(__file__).with_name("configuration.md")
Block = type[Settings]
NO_END = 2**32  # a bound such as a seed's, which nobody meets

INTRODUCTION = """\
# Settings

<!-- Written by `python docs/generate.py`. Edit the docstrings of the fields instead. -->

A study is a YAML file with these keys. It is checked before any job starts, and each error names
its line and the fix. Unknown and repeated keys are errors. Ids stay as typed, so `010` needs no
quotes. Paths start from the working directory, and a study inherits nothing from the example.
[The researcher's guide](research.md) shows a whole study."""
DETECTORS = """\
`pose` takes `model: yolo`, which is the default, or [a plug-in](plugins.md#a-pose-model).
`segmentation` takes `method: yolo`, which is the default, or `method: background`."""
SPLITS = """\
A split has one of three forms. Wherever scenes are listed, `nm-01/3` narrows a scene to one walk.
No probe may share frames with the gallery or with training."""
ANONYMIZERS = """\
`method` names one of the [methods](anonymizers.md) below, or [a plug-in](plugins.md). Beside its
own settings, a method takes [`sweep`](research.md#vary-a-setting), and one that has a `seed` takes
[`seeds`](research.md#vary-a-setting) instead."""
RECOGNIZERS = """\
`model` names one of the [recognizers](recognizers.md) below, or [a plug-in](plugins.md). Each also
takes [`sweep`](research.md#vary-a-setting). A study that lists none gets these:"""
CLASSIFIERS = "`model` is `linear`, which has no settings, or `sconet`."


def sections() -> Iterator[tuple[str, str, list[Block]]]:
    """Each heading, its text, and the blocks whose settings share its table."""

    def of(block: Block, heading: str = "") -> tuple[str, str, list[Block]]:
        return heading or f"### `{tag(block)}`", first_paragraph(block), [block]

    yield "## The study", "", [model.StudySettings]
    yield of(model.About, "### `about`")
    yield of(model.Report, "### `report`")
    yield of(Camera, "### `camera`")
    yield of(Cohort, "### `simulate`")
    yield "## Detectors", DETECTORS, [detectors.PoseModel, detectors.MaskModel]
    yield from map(of, (detectors.BackgroundSubtraction, detectors.Detr))
    yield "## Splits", SPLITS, []
    yield of(model.Split, "### Fixed")
    yield of(model.Training, "#### `train`")
    yield of(model.Test, "#### `tests`")
    yield of(model.Folds, "### Folds")
    yield of(model.Partition, "### Partition")
    unaided = names(tag(own) for own in registry.ANONYMIZERS if "motion" not in own.model_fields)
    yield "## Anonymizers", f"{ANONYMIZERS} All but {unaided} take this:", [VideoAnonymizer]
    yield from map(of, registry.ANONYMIZERS)
    yield of(Fit, "### `fit`")
    usual = [[f"`{kind}`", names(own)] for kind, own in model.DEFAULT_RECOGNIZERS.items()]
    yield "## Recognizers", f"{RECOGNIZERS}\n\n{table(['`input`', 'Recognizers'], usual)}", []
    networks = [own for own in registry.RECOGNIZERS if issubclass(own, NetworkSettings)]
    others = [own for own in registry.RECOGNIZERS if own not in networks]
    yield from map(of, (*others, recognizers.StoredEmbeddings))
    yield "### Networks", f"These are {names(map(tag, networks))}.", networks
    for sees in ("poses", "silhouettes"):
        own = [network for network in networks if network.sees == sees]
        yield f"#### Defaults on {sees}", network_defaults(own), []
    yield "## Classifiers", CLASSIFIERS, []
    yield of(classifiers.ScoNet)


def page() -> str:
    parts, shown = [INTRODUCTION], {}
    for heading, text, blocks in sections():
        own = rows(blocks)
        # What anonymizers share is described once.
        known = [row for row in own if row in shown and blocks[0] in registry.ANONYMIZERS]
        links = [f"[{row[0]}](#{shown[row]})" for row in known if shown[row] != "anonymizers"]
        new = [row for row in own if row not in known]
        shown = dict.fromkeys(new, anchor(heading)) | shown
        parts += [heading, text, settings_table(new) if new else ""]
        parts += [f"It {'also ' if new else ''}takes {series(links)}."] if links else []
    return "\n\n".join(filter(None, parts)) + "\n"


def rows(blocks: list[Block]) -> list[tuple[str, str, str, str]]:
    """The key, the default, the allowed values and the meaning of each setting."""
    holders = defaultdict(list)
    for block in blocks:
        for name in fields(block):
            holders[name, description(block, name)].append(block)
    order = list(dict.fromkeys(name for name, _ in holders))
    found = []
    for (name, text), own in sorted(holders.items(), key=lambda item: order.index(item[0][0])):
        usual = list(dict.fromkeys(default(block, name) for block in own))
        if issubclass(own[0], NetworkSettings):  # theirs have tables of their own
            usual = []
        is_exception = len(own) <= 2 < len(blocks)
        whose = f"For {names(map(tag, own))}: " if is_exception else ""
        found.append((f"`{name}`", " or ".join(usual), allowed(own[0], name), whose + text))
    return found


def fields(block: Block) -> list[str]:
    """Without the `method` or `model` that chooses the block."""
    is_chosen = hasattr(block, "code")
    return [name for name in block.model_fields if not (is_chosen and name in ("method", "model"))]


def tag(block: Block) -> str:
    field = block.model_fields.get("method") or block.model_fields["model"]
    return get_args(field.annotation)[0]


def description(block: Block, name: str) -> str:
    for base in block.__mro__:
        if (field := getattr(base, "model_fields", {}).get(name)) and field.description:
            return " ".join(field.description.split())
    raise ValueError(f"{block.__name__}.{name} has no description. Put a docstring under it.")


def first_paragraph(block: Block) -> str:
    return inspect.cleandoc(block.__doc__ or "").partition("\n\n")[0]


def default(block: Block, name: str) -> str:
    field = block.model_fields[name]
    if field.is_required():
        return "required"
    return "" if field.default_factory or field.default is None else as_yaml(field.default)


def as_yaml(value: object) -> str:
    def plain(own: object) -> object:
        if isinstance(own, Settings):
            return own.model_dump(include={"method", "model", "size"})
        return list(map(plain, own)) if isinstance(own, tuple) else own

    if plain(value) in ("", [], {}):
        return ""
    text = yaml.safe_dump([plain(value)], default_flow_style=True, width=1000, sort_keys=False)
    return f"`{text.strip()[1:-1]}`"


def allowed(block: Block, name: str) -> str:
    """The choices, or a number's range if it has an upper end."""
    schema = properties(block)[name]
    schema = schema.get("anyOf", [schema])[0]
    if choices := schema.get("enum", [schema["const"]] if "const" in schema else []):
        return ", ".join(f"`{choice}`" for choice in choices)
    if schema.get("maximum", schema.get("exclusiveMaximum", NO_END)) >= NO_END:
        schema = {"multipleOf": schema["multipleOf"]} if "multipleOf" in schema else {}
    words = {
        "minimum": "from {}",
        "exclusiveMinimum": "above {},",
        "maximum": "up to {}",
        "exclusiveMaximum": "to below {}",
        "multipleOf": "in steps of {}",
    }
    return " ".join(words[key].format(schema[key]) for key in words if key in schema)


@cache
def properties(block: Block) -> dict:
    return block.model_json_schema()["properties"]


def network_defaults(networks: list[Block]) -> str:
    """A table of the published settings, and a list of what a recipe or the size changes."""
    full = {network: network().model_dump() for network in networks}
    keys = dict.fromkeys(name for network in networks for name in fields(network))
    cells = [
        [f"`{key}`", *(as_yaml(own[key]) if key in own else "" for own in full.values())]
        for key in keys
        if key != "checkpoint"
    ]
    changes = []
    for network, usual in full.items():
        for key, value in (*(("recipe", own) for own in network.recipes), ("size", "small")):
            given = network(**{key: value}).model_dump(exclude={key})
            changed = {name: own for name, own in given.items() if own != usual[name]}
            listed = series(f"`{name}: {as_yaml(own)[1:]}" for name, own in changed.items())
            changes.append(f"- For `{tag(network)}`, `{key}: {value}` sets {listed}.")
    header = ["Key", *(f"`{tag(network)}`" for network in networks)]
    text = "They follow those published for CASIA-B. A network lacks a key whose cell is empty."
    return "\n\n".join([text, table(header, cells), "\n".join(changes)])


def settings_table(own: list[tuple[str, ...]]) -> str:
    columns = zip(("Key", "Default", "Allowed", "Meaning"), *own, strict=True)
    header, *cells = zip(*(column for column in columns if any(column[1:])), strict=True)
    return table(header, cells)


def table(header: Sequence[str], cells: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(row)} |".replace("|  ", "| ") for row in (header, *cells)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def names(words: Iterable[str]) -> str:
    return series(f"`{word}`" for word in words)


def series(words: Iterable[str]) -> str:
    *first, last = words
    return f"{', '.join(first)} and {last}" if first else last


def anchor(heading: str) -> str:
    """As GitHub names it."""
    return re.sub(r"[^\w\- ]", "", heading.lstrip("# ").lower()).replace(" ", "-")


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
