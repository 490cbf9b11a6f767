"""The one place that states the version."""

VERSION = "2.0.0"
