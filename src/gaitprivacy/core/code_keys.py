"""The keys of code and of the libraries that it imports. Nothing is imported to find them."""

import ast
import sys
from collections.abc import Iterator, Mapping
from functools import cache
from importlib import metadata
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import NamedTuple

from gaitprivacy.core.installation import PACKAGE
from gaitprivacy.core.keys import digest

# These store, check or show things, and compute nothing.
INERT = {
    *("filelock", "huggingface_hub", "openpyxl", "platformdirs", "pooch", "psutil", "pyarrow"),
    *("pydantic", "pydantic_core", "requests", "safetensors", "tqdm", "typer", "urllib3", "yaml"),
}
# Looking these up among all that is installed would take a third of a second.
DISTRIBUTIONS = {
    "cv2": "opencv-python-headless",
    "PIL": "pillow",
    "ultralytics": "ultralytics-opencv-headless",
}


class Code(NamedTuple):
    key: str  # blind to comments, docstrings and layout
    imports: frozenset[str]


# By a module's package and bytes. A run hands these to its jobs, which then need parse nothing.
PARSED: dict[str, Code] = {}


@cache
def code_of(*modules: str) -> Code:
    """The modules with all that they import, when they run, of gaitprivacy and of their own
    packages. Its `imports` are the other libraries."""
    followed = {"gaitprivacy", *(name.partition(".")[0] for name in modules)}
    keys: dict[str, str] = {}
    libraries, waiting = set(), list(modules)
    while waiting:
        name = waiting.pop()
        if (top := name.partition(".")[0]) not in followed:
            libraries.add(top)
        elif name not in keys and (own := _module(name)):
            keys[name] = own.key
            waiting += [*own.imports, name.rpartition(".")[0] or name]
    used = libraries - INERT - sys.stdlib_module_names
    return Code(digest(*(keys[name] for name in sorted(keys))), frozenset(used))


def library_key(libraries: frozenset[str], pins: Mapping[str, str]) -> str:
    """`pins` are the versions, by distribution, where jobs run in another environment."""
    return digest(*(library_version(library, pins) for library in sorted(libraries)))


def library_version(library: str, pins: Mapping[str, str]) -> str:
    """By the name that it is imported under. Empty if it is not installed."""
    name = DISTRIBUTIONS.get(library, library)
    return pins.get(name) or _installed_version(name, library)


def location(package: str) -> Path | None:
    """The `__init__.py` of a top-level package, or the file of a top-level module."""
    if package == "gaitprivacy":
        return PACKAGE / "__init__.py"
    if not (spec := find_spec(package)):
        return None
    folders = list(spec.submodule_search_locations or ())
    return Path(folders[0], "__init__.py") if folders else Path(str(spec.origin))


@cache
def _module(name: str) -> Code | None:
    """None for a name that is no module, such as a function that is imported from one."""
    top, *parts = name.split(".")
    if not (file := location(top)):
        return None
    if parts:
        place = file.parent.joinpath(*parts)
        options = (place / "__init__.py", place.with_suffix(".py")) * (file.stem == "__init__")
        file = next(filter(Path.is_file, options), None)
    if not file or not file.is_file():
        return None
    if file.suffix != ".py":  # compiled
        return Code(digest(file.read_bytes().hex()), frozenset())
    source, package = (
        file.read_bytes(),
        name if file.stem == "__init__" else name.rpartition(".")[0],
    )
    if (content := digest(package, source.hex())) not in PARSED:
        imports = frozenset(_strip(tree := ast.parse(source), package))
        PARSED[content] = Code(digest(ast.dump(tree)), imports)
    return PARSED[content]


def _strip(node: ast.AST, package: str) -> Iterator[str]:
    """Takes out what never runs, and yields the names that the rest imports."""
    match node:
        case ast.Import(names=names):
            yield from (alias.name for alias in names)
        case ast.ImportFrom(module=module, names=names, level=level):
            base = resolve_name("." * level + (module or ""), package)
            yield from (base, *(f"{base}.{alias.name}" for alias in names))
    for field in ("body", "orelse", "handlers", "finalbody", "cases"):
        if isinstance(block := getattr(node, field, None), list):
            block[:] = filter(_runs, block)
            for child in block:
                yield from _strip(child, package)


def _runs(statement: ast.AST) -> bool:
    match statement:
        case ast.Expr(value=ast.Constant()) | ast.If(test=ast.Name(id="TYPE_CHECKING"), orelse=[]):
            return False
    return True


@cache
def _installed_version(name: str, library: str) -> str:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:  # it is distributed under another name, or absent
        return " ".join(sorted(map(metadata.version, _distributions().get(library, ()))))


_distributions = cache(metadata.packages_distributions)
