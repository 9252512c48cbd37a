"""Crowdloom: the right labels from noisy crowd answers, and who is good at what."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from crowdloom.api import *  # noqa: F403


def __getattr__(name: str) -> Any:
    """Load the public names on first use, so that `crowdloom --help` need not load NumPy."""
    api = import_module("crowdloom.api")
    if name in ("__all__", *api.__all__):
        return getattr(api, name)
    raise AttributeError(f"module 'crowdloom' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__getattr__("__all__"))
