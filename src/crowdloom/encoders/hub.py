"""A pretrained model's files, from a folder or from the Hugging Face hub."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from crowdloom.errors import InputError
from crowdloom.wording import some

LONGEST_WAIT = 3600  # seconds; a timeout of years overflows when the hub's client connects


def full_name(model: str) -> str:
    """A folder gets its whole path, so that a saved model finds it from anywhere."""
    return str(Path(model).resolve()) if Path(model).is_dir() else model


def version(model: str) -> str:
    """What must stay the same for cached embeddings to hold."""
    folder = Path(model)
    if not folder.is_dir():
        return model
    files = sorted(path for pattern in ("*", "*/*") for path in folder.glob(pattern))
    return repr([(str(f), f.stat().st_size, f.stat().st_mtime_ns) for f in files if f.is_file()])


def on_disk(model: str, choices: Sequence[str]) -> Path | None:
    """The first of the files that is here already. This never touches the network."""
    if Path(model).is_dir():
        return next((path for name in choices if (path := Path(model, name)).is_file()), None)
    return _first(model, choices, download=False)


def fetch(model: str, choices: Sequence[str]) -> Path | None:
    if (path := on_disk(model, choices)) or Path(model).is_dir():
        return path
    return _first(model, choices, download=True)


def required(model: str, choices: Sequence[str], advice: str) -> Path:
    if path := fetch(model, choices):
        return path
    files = some(choices).replace(", ", " or ")
    if Path(model).is_dir():
        raise InputError(f"the model's folder {model} has no {files}. {advice}")
    raise InputError(
        f"the model {model!r} cannot be fetched: it is not a folder, and the Hugging Face hub is "
        f"out of reach or has no {files} under that name. {advice}"
    )


def _first(model: str, choices: Sequence[str], download: bool) -> Path | None:
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url
    from huggingface_hub.errors import HfHubHTTPError

    wait = min(constants.HF_HUB_ETAG_TIMEOUT, LONGEST_WAIT)
    for name in choices:
        try:
            if download:  # This fails at once without a network; a download retries for 25 s.
                url = hf_hub_url(model, name)
                with suppress(HfHubHTTPError):  # A hub that is only busy is worth those retries.
                    get_hf_file_metadata(url, timeout=wait)
            return Path(hf_hub_download(model, name, local_files_only=not download))
        except Exception:  # The hub passes on the errors of whichever HTTP client it has.
            continue
    return None
