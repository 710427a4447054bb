"""Downloading and exporting models, and generating their inputs."""
