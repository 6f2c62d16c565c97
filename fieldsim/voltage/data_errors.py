"""Report the `DataError` of `predictor` to the user as an `InputError`."""

from collections.abc import Iterator
from contextlib import contextmanager

from fieldsim.errors import InputError
from predictor.errors import DataError


@contextmanager
def as_input_error(source: object) -> Iterator[None]:
    try:
        yield
    except DataError as error:
        raise InputError(f"{source}: {error}") from error
