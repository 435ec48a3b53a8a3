"""Importing a library that only one of Kosumi's extras installs."""

from importlib import import_module
from typing import Any

from infra.errors import UserError


def imported(module: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise UserError(f"That needs {error.name}. Run: pip install 'kosumi[{extra}]'") from None
