"""The one error that a caller's input can cause."""


class InputError(ValueError):
    """A table or option cannot be used. The message names the place and the cause."""


def require(condition: bool, message: str) -> None:
    if not condition:
        raise InputError(message)
