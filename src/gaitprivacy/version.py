"""The release. A module of its own, so that changing it reruns only the report."""

VERSION = "0.1.0"
