"""The one error that users see."""


class UserError(Exception):
    """A command could not run. The message names the cause and the next action."""
