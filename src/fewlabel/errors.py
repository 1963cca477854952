"""The one error that means "fix your input"; the command prints it as a single line."""


class InputError(ValueError):
    """Input that cannot be used. The message names the cause and the remedy."""
