"""The package's exceptions and its warning."""


class Error(Exception):
    """The base of Lockstep's exceptions. `stage` is the id of the stage or input at fault."""

    __module__ = "lockstep"

    def __init__(self, message: str, stage: str = "") -> None:
        super().__init__(message)
        self.stage = stage or None


class InputError(Error, ValueError):
    """An array, parameter, pipeline or file is not valid."""

    __module__ = "lockstep"


class Unavailable(Error, RuntimeError):
    """A backend cannot be used here. The message says what to install."""

    __module__ = "lockstep"


class OutOfMemory(Error, MemoryError):
    """The host or the GPU has too little memory."""

    __module__ = "lockstep"


class StageFailure(Error, RuntimeError):
    """A stage crashed, hung or raised an exception."""

    __module__ = "lockstep"


class LockstepWarning(UserWarning):
    """A result may not be what was meant, as when the data holds NaN."""

    __module__ = "lockstep"
