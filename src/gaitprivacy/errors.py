"""The one error that is shown to users without a traceback."""


class AuditError(Exception):
    """A fault that the user can fix. The message names the place and the fix."""
