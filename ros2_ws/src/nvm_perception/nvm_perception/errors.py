"""The one exception that commands and nodes report without a traceback."""

import re

# Control characters other than the line feed, and those that reverse the direction of text.
_UNPRINTABLE = re.compile("[\0-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """With escape codes spelled out, so that text from a file cannot steer a terminal."""
    return _UNPRINTABLE.sub(lambda found: repr(found[0])[1:-1], text)


class InputError(ValueError):
    """A file, message or option that cannot be used. The text names the cause."""

    def __str__(self) -> str:
        return printable(super().__str__())
