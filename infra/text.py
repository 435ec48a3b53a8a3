"""Users' text: reading a file whose syntax is ASCII however it was saved, and showing a name."""

import json


def decoded(data: bytes) -> str:
    """Find the encoding as JSON does, by the ASCII at the start. Legacy code pages are garbled."""
    text = data.decode(json.detect_encoding(data), errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def printable(text: str) -> str:
    """Escape what a terminal would act on."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
