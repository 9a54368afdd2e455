"""The one error that users see."""


class EyelineError(Exception):
    """A fault in the input, the settings or a device. The message is one line that names the cause."""
