"""Opens a page in headless Chromium and asks it questions."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest


def chromium():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Chromium on the PATH")
    return path


def inspect(page, script, folder, size="1280,900"):
    """The value of a JavaScript expression once the page has loaded."""
    probe = f"onload = () => document.body.dataset.found = JSON.stringify({script})"
    copy = folder / "page.html"
    copy.write_text(page.read_text().replace("</body>", f"<script>{probe}</script></body>"))
    quiet = ("gpu", "quic", "background-networking", "component-update", "sync")
    options = ["--headless", "--no-first-run", *(f"--disable-{name}" for name in quiet)]
    options += ["--no-sandbox"] if os.geteuid() == 0 else []  # it refuses root otherwise
    options += [f"--user-data-dir={folder / 'profile'}", f"--window-size={size}", "--dump-dom"]
    done = subprocess.run(
        [chromium(), *options, copy.as_uri()], capture_output=True, text=True, timeout=120
    )
    return json.loads(html.unescape(re.search(r'data-found="([^"]*)"', done.stdout)[1]))
