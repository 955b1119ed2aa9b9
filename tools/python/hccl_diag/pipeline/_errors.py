"""The model's exceptions. Each is a `ModelError`, and also of the type that msKPP raises for the same mistake."""


class ModelError(Exception):
    """A mistake in the program or in a file that it names."""


class ModelTypeError(ModelError, TypeError):
    """An argument of the wrong type, or a dtype that an instruction does not take."""


class ModelValueError(ModelError, ValueError):
    """An argument with a value that is not allowed."""


class ModelArgumentError(ModelTypeError, ModelValueError):
    """An argument of the wrong type, where msKPP raises `ValueError` for that."""


class ModelZeroDivisionError(ModelValueError, ZeroDivisionError):
    """A reduction by 0."""


class ModelKeyError(ModelError, KeyError):
    """A dictionary that lacks the key which is asked for."""

    __str__ = ModelError.__str__  # That of KeyError would put the message in quotes.


class ModelRuntimeError(ModelError, RuntimeError):
    """Flags that do not pair up, or a deadlock."""


def checked_bool(value: object, name: str) -> bool:
    """Accepts only True and False, be they Python's or NumPy's, so that "no" cannot pass for true."""
    if value is True or value is False:
        return value
    if type(value).__module__ == "numpy" and type(value).__name__ in ("bool", "bool_"):
        return bool(value)
    raise ModelArgumentError(f"{name} must be True or False, not {value!r}")
