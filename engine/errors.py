"""The one error that is the user's to fix."""


class InputError(ValueError):
    """Input that is refused. The message names the cause and what to do, and is shown as it is."""
