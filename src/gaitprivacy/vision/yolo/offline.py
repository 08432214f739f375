"""Imports ultralytics with its network use switched off.

It sends analytics by default, and installs packages at run time. It reads these switches while it
is imported, so no other module imports it directly.
"""

import atexit
import os
import shutil
import tempfile

# A private settings folder: the user's own ultralytics settings neither apply nor change.
_settings = tempfile.mkdtemp(prefix="gaitprivacy-")
atexit.register(shutil.rmtree, _settings, ignore_errors=True)
os.environ.update(
    YOLO_OFFLINE="true",
    YOLO_AUTOINSTALL="false",
    YOLO_CONFIG_DIR=_settings,
    YOLO_VERBOSE="false",
    ULTRALYTICS_SAFE_LOAD="true",  # weights are pickles; admit only the known classes
)

import ultralytics.nn.tasks  # noqa: E402
import ultralytics.utils.loss  # noqa: E402

__all__ = ["ultralytics"]
