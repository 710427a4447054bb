"""The exception that fails one item of a check."""


class CheckFailure(Exception):
    """An item did not pass; the message gives the cause."""


def expect(condition: object, message: str) -> None:
    if not condition:
        raise CheckFailure(message)


def shorten_message(message: object) -> str:
    """Returns `message` on one line of at most 200 characters."""
    return " ".join(str(message).split())[:200]
