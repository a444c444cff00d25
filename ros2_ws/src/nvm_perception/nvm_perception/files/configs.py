"""Training configs: dataclasses that a YAML file changes, strict about unknown keys."""

from collections.abc import Sequence
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args, get_type_hints

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError, with_config

from nvm_perception.errors import InputError
from nvm_perception.files.user_files import read_yaml

Count = Annotated[int, Field(ge=1)]
Positive = Annotated[float, Field(gt=0)]
Share = Annotated[float, Field(ge=0, le=1)]
Seed = Annotated[int, Field(ge=0)]

Config = TypeVar("Config")

strict = with_config(ConfigDict(extra="forbid", allow_inf_nan=False))


def config_values(config: object) -> dict[str, Any]:
    """Plain dictionaries, lists and numbers."""
    return TypeAdapter(type(config)).dump_python(config, mode="json")


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        if isinstance(base.get(key), dict) and isinstance(value, dict | None):
            value = _merged(base[key], value or {})
        merged[key] = value
    return merged


def _keys_at(kind: Any, path: Sequence[Any]) -> list[str]:
    """From the types and not from the values, as a section may be absent by default."""
    if not is_dataclass(kind):  # An optional section, or a list or dictionary of sections.
        return [key for inner in get_args(kind) for key in _keys_at(inner, path)]
    hints = get_type_hints(kind)
    for index, key in enumerate(path):
        if key in hints:
            return _keys_at(hints[key], path[index + 1 :])
    return [field.name for field in fields(kind)]


def _describe(error: Any, kind: type) -> str:
    path = ".".join(map(str, error["loc"]))
    if error["type"] != "unexpected_keyword_argument":
        cause = error["msg"].removeprefix("Value error, ")
        if error["type"] != "value_error" and isinstance(error["input"], int | float | str):
            cause += f", not {error['input']!r:.40}"
        return f"{path}: {cause}" if path else cause
    valid = _keys_at(kind, error["loc"][:-1])
    return f"unknown key {path:.80}" + (f" (valid: {', '.join(valid)})" if valid else "")


def with_changes(base: Config, changes: dict[str, Any], source: object) -> Config:
    """`base` with some nested values replaced. Errors name `source`."""
    values = config_values(base)
    try:
        return TypeAdapter(type(base)).validate_python(_merged(values, changes))
    except ValidationError as error:
        causes = "; ".join(_describe(cause, type(base)) for cause in error.errors()[:5])
        raise InputError(f"{source}: {causes}") from None


def read_changes(path: Path) -> dict[str, Any]:
    changes = read_yaml(path)
    if not isinstance(changes, dict | None):
        raise InputError(f"{path} must hold `key: value` lines")
    return changes or {}


def read_config(base: Config, path: Path) -> Config:
    """`base` with the values that a YAML file gives."""
    return with_changes(base, read_changes(path), path)
