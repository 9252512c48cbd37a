"""Models that run through transformers, which the extra `images` installs."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

from crowdloom.errors import InputError, require


def require_extra(purpose: str) -> None:
    require(
        all(map(find_spec, ("torch", "transformers", "PIL"))),
        f"{purpose} needs more packages: pip install 'crowdloom[images]'",
    )


def load_network(model: str, folder: Path) -> tuple[Any, set[str]]:
    """The network, on a GPU if there is one, and the names of the weights that its file lacks.

    Neither the model's own code nor a pickle is ever loaded.
    """
    import torch
    from transformers import AutoModel
    from transformers.utils import logging

    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()  # or it reports the classifier's weights, which we do not use
    logging.disable_progress_bar()
    try:
        network, report = AutoModel.from_pretrained(
            folder,
            use_safetensors=True,
            trust_remote_code=False,
            local_files_only=True,
            output_loading_info=True,
            dtype=torch.float32,
        )
    except Exception as error:
        raise unusable(model, error) from None
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
    device = torch.accelerator.current_accelerator(check_available=True) or "cpu"
    return network.to(device).eval().requires_grad_(False), set(report["missing_keys"])


def unusable(model: str, error: Exception) -> InputError:
    """The libraries that read a model's files share no type of error."""
    reason = str(error).strip().partition("\n")[0] or type(error).__name__
    return InputError(f"the model {model!r} cannot be used: {reason}")
