"""The errors that fieldsim reports to its user without a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager


class FieldsimError(Exception):
    """The work could not be done."""


class InputError(FieldsimError, ValueError):
    """A case, table or option is wrong. The message names the place, the cause and the cure."""


class SolveError(FieldsimError):
    """A valid case gave no trustworthy field."""


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put the place in front of each line of an input error raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError("\n".join(f"{place}: {line}" for line in str(error).splitlines())) from None
