"""Platforms' exports, one platform to a file. `platforms` is the place to start reading."""
