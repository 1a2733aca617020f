"""The error that the user can fix."""


class InputError(ValueError):
    """Bad input or configuration. The message is one line and names the cause."""
