"""The format version and checksum that every stored object carries.

Most objects begin with the line "kosumi VERSION SHA256". Arrays are plain safetensors files, which
other programs can open, and have the same two in their metadata.

Version 1's checksum does not cover the version. A later one's must, so that an object which passes
this checksum under another number is known to be of version 1, with that number damaged.
"""

import hashlib
import json
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import safetensors.numpy

from infra.errors import DamagedError, UserError

FORMAT_VERSION = 1
HEADER_LENGTH_BYTES = 8


def seal(payload: bytes) -> bytes:
    return f"kosumi {FORMAT_VERSION} {hashlib.sha256(payload).hexdigest()}\n".encode() + payload


def unseal(data: bytes, name: str) -> bytes:
    header, _, payload = data.partition(b"\n")
    match header.decode(errors="replace").split(" "):
        case ["kosumi", version, checksum]:
            _check(name, version, checksum == hashlib.sha256(payload).hexdigest())
            return payload
    raise DamagedError(f"{name} is damaged: it has no header. Restore it from a copy.")


def seal_arrays(kind: str, arrays: Mapping[str, Any], fields: Mapping[str, Any]) -> bytes:
    """Write arrays, and some fields about them, which JSON can hold."""
    on_host = {name: np.array(array, order="C") for name, array in arrays.items()}
    text = json.dumps(fields)
    metadata = {"kind": kind, "version": str(FORMAT_VERSION), "facts": text}
    return safetensors.numpy.save(on_host, metadata | {"checksum": _checksum(on_host, text)})


def unseal_arrays(kind: str, data: bytes, name: str) -> tuple[dict[str, np.ndarray], Any]:
    try:
        arrays = safetensors.numpy.load(data)
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise DamagedError(f"{name} is damaged, or is not a {kind} file ({error}).") from None
    length = int.from_bytes(data[:HEADER_LENGTH_BYTES], "little")
    header = json.loads(data[HEADER_LENGTH_BYTES : HEADER_LENGTH_BYTES + length])
    metadata = header.get("__metadata__") or {}
    if metadata.get("kind") != kind:
        raise DamagedError(f"{name} is a safetensors file, but not a Kosumi {kind}.")
    text = metadata.get("facts", "")
    _check(name, metadata.get("version", ""), metadata.get("checksum") == _checksum(arrays, text))
    return arrays, json.loads(text)


def _checksum(arrays: Mapping[str, np.ndarray], text: str) -> str:
    digest = hashlib.sha256(text.encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype} {array.shape}".encode())
        digest.update(array.tobytes())
    return digest.hexdigest()


def _check(name: str, version: str, checksum_matches: bool) -> None:
    if not checksum_matches and re.fullmatch(r"[2-9]|[1-9][0-9]", version):
        raise UserError(f"{name} has format version {version}. Upgrade Kosumi to read it.")
    if not checksum_matches or version != str(FORMAT_VERSION):
        what = "version" if checksum_matches else "checksum"
        raise DamagedError(f"{name} is damaged: its {what} is wrong. Restore it from a copy.")
