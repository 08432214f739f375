"""A program that tells planning, which cannot decode, the pixels and frames of some recordings."""

import json
import sys

from gaitprivacy.core.errors import AuditError
from gaitprivacy.core.source import Source
from gaitprivacy.data.video.reader import Video

if __name__ == "__main__":
    for path, topic in json.load(sys.stdin):
        try:
            video = Video(Source(path, topic=topic))
            print(json.dumps([*video.info.size, len(video)]))
        except AuditError:
            continue  # the study's first job reports it
