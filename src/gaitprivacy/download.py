"""The only code that uses the network."""

import http.client
import shutil
import urllib.request
import zipfile
from pathlib import Path

from tqdm import tqdm

from gaitprivacy.errors import AuditError
from gaitprivacy.files import atomic

ULTRALYTICS_RELEASE = "https://github.com/ultralytics/assets/releases/download/v8.3.0"


def download(url: str, target: Path) -> None:
    """Saves a whole file or nothing."""
    try:
        with urllib.request.urlopen(url, timeout=60) as response, atomic(target) as path:
            length = int(response.headers.get("Content-Length", 0))
            bar = tqdm.wrapattr(response, "read", length or None, desc=target.name, disable=None)
            with bar as stream, path.open("wb") as file:
                shutil.copyfileobj(stream, file)
            if path.stat().st_size < length:
                raise OSError(f"only {path.stat().st_size} of {length} bytes arrived")
            if target.suffix in (".pt", ".zip"):  # PyTorch files are zip archives, with checksums
                with zipfile.ZipFile(path) as archive:
                    if damaged := archive.testzip():
                        raise OSError(f"{damaged} is damaged")
    except (OSError, http.client.HTTPException, zipfile.BadZipFile) as error:
        raise AuditError(
            f"{url} could not be downloaded: {error}. Try again, or fetch it on another machine "
            f"and save it as {target}."
        ) from error
