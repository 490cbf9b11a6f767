"""Versioned files: the format number, nesting, and messages for what does not fit the schema."""

import re
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from . import limits
from .errors import InputError, located, quoted, unknown
from .files import read_bytes, write_bytes

FORMAT = 4  # of every file that is written
T = TypeVar("T")


def require_format(version: Any) -> None:
    if isinstance(version, bool) or not isinstance(version, int) or version < 1:
        raise InputError(f"format must be a whole number from 1 to {FORMAT}, not {quoted(version)}")
    if version > FORMAT:
        raise InputError(f"its format is {quoted(version)}, and this release reads up to {FORMAT}; upgrade advgame")


def require_shallow(value: Any, depth: int = 0) -> None:
    if depth > limits.NESTING:
        raise too_deep()
    for item in value.values() if isinstance(value, dict) else value:
        if isinstance(item, (dict, list)):
            require_shallow(item, depth + 1)


def too_deep() -> InputError:
    return InputError(f"its nesting is past the limit of {limits.NESTING} levels; flatten it")


def mismatch(error: msgspec.ValidationError, schema: Any) -> InputError:
    """msgspec's complaint, in the file's own terms."""
    text, _, path = str(error).partition(" - at `$")
    place = path.strip("`.")
    if stray := re.fullmatch(r"Object contains unknown field `(.*)`", text, re.DOTALL):
        fields = _fields_at(msgspec.inspect.type_info(schema), re.findall(r"[a-z_]+", place))
        text = str(unknown("key", stray[1], fields))
    else:
        for theirs, ours in (("Object missing required field", "add the key"), ("Expected", "expected"),
                             (" | null", ""), ("object", "table"), ("array", "list"), ("`", "'")):  # fmt: skip
            text = text.replace(theirs, ours)
    return InputError(f"{place}: {text}" if place else text)


def _fields_at(info: Any, path: list[str]) -> list[str]:
    if hasattr(info, "types") or hasattr(info, "item_type"):
        options = getattr(info, "types", None) or [info.item_type]
        return [name for option in options for name in _fields_at(option, path)]
    fields = {field.name: field.type for field in getattr(info, "fields", ())}
    return _fields_at(fields.get(path[0]), path[1:]) if path else list(fields)


def convert(document: Any, schema: type[T]) -> T:
    try:
        return msgspec.convert(document, schema)
    except msgspec.ValidationError as error:
        raise mismatch(error, schema) from None


class _Head(msgspec.Struct):
    format: Any = None
    kind: Any = None


def load_json(path: Path, schema: type[T], kind: str, is_ours: bool = False) -> T:
    """One of our JSON files. The format is read first, since a newer one need not fit the schema."""
    content = read_bytes(path, limits.STORED_BYTES, is_ours).removeprefix(b"\xef\xbb\xbf")
    with located(path):
        try:
            head = msgspec.json.decode(content, type=_Head)
            if head.format is not None:
                require_format(head.format)
            if head.kind != kind or head.format is None:
                raise InputError(f"it is not an advgame {kind}; --out DIR writes one")
            return msgspec.json.decode(content, type=schema)
        except msgspec.ValidationError as error:
            raise mismatch(error, schema) from None
        except (msgspec.DecodeError, UnicodeError) as error:
            raise InputError(f"it is not an advgame {kind} ({error}); --out DIR writes one") from None
        except RecursionError:
            raise too_deep() from None


def encoded_json(document: Any) -> bytes:
    return msgspec.json.encode(document, enc_hook=str)  # a row's name may be of any type


def write_json(path: Path, document: Any) -> None:
    write_bytes(path, msgspec.json.format(encoded_json(document)) + b"\n")
