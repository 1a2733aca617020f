"""The error that the user can fix."""

from numbers import Integral


class InputError(ValueError):
    """Bad input or configuration. The message is one line and names the cause."""


class MissingAbility(InputError, AttributeError):
    """A method that only the other form of model has. `hasattr` says that it is absent."""


def check_whole(**numbers: object) -> None:
    """Refuse any of the named arguments that is no whole number, is negative, or is too large."""
    for name, number in numbers.items():
        if not (isinstance(number, int | Integral) and int(number) >= 0):
            raise InputError(f"{name} must be a whole number, and not negative: {number!r}.")
        if int(number) >= 2**63:
            raise InputError(f"{name} must be less than 2**63, not {number}.")


def check_positive(**numbers: object) -> None:
    """Refuse any of the named arguments that is no whole number from 1."""
    for name, number in numbers.items():
        if not (isinstance(number, int | Integral) and int(number) >= 1):
            raise InputError(f"{name} must be at least 1, and a whole number, not {number!r}.")


def check_characters(text: str, title: str) -> None:
    """Refuse a lone surrogate, which no tokenizer or file takes. `title` names the text."""
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise InputError(f"{title} has half of a character: {text[error.start]!r}.") from None


def first_line(error: BaseException) -> str:
    """What another library's error says, without its advice and details."""
    return str(error).strip().partition("\n")[0]
