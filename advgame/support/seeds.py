"""Identities and seeds that depend on what is played, never on when or where."""

import hashlib
import json
from typing import Any

import numpy as np


def digest(*parts: Any) -> str:
    """A hash of plain data and arrays that is the same on every machine and in every release."""
    sha = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            sha.update(repr(part.shape).encode())
            sha.update(np.ascontiguousarray(part, dtype="<f8" if part.dtype.kind == "f" else "<i8").data)
        else:
            sha.update(json.dumps(part, sort_keys=True).encode())
        sha.update(b"\0")
    return sha.hexdigest()


def derive(*parts: Any) -> int:
    """A seed that scikit-learn and R accept too."""
    return int(digest(*parts)[:8], 16) >> 1
