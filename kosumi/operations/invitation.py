"""`kosumi train --listen`: the address and the token with which other machines join a run."""

import os
import secrets
import shlex
import socket
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path
from typing import NamedTuple

import psutil

from infra.recipe.recipe import Recipe
from infra.service import rpc
from infra.service.access import TOKEN_VARIABLE, read_token
from infra.service.rpc import Address
from infra.text import printable, user_path
from kosumi.recipes.trust import outside_code

TOKEN_FILE = ".kosumi-token"  # in the home folder, as a run's folder is often shared or published
EVERY_INTERFACE = {"0.0.0.0": "127.0.0.1", "[::]": "[::1]"}  # and the loopback address in each


class Listener(NamedTuple):
    """Where the learner listens, and the token that it asks for."""

    address: Address
    token: str | None = None
    token_file: Path | None = None  # which has that token, unless the environment does

    @property
    def local_address(self) -> Address:
        """The one for this machine's own actors."""
        host = self.address.host
        return self.address._replace(host=EVERY_INTERFACE.get(host, host))


def private_listener() -> Listener:
    return Listener(_free(Address("127.0.0.1", 0)))


def open_listener(listen: str, token_file: Path | None) -> Listener:
    """Beyond loopback there is always a token: the user's, or else one that is made and kept."""
    address = _free(Address.parse(listen))
    if not (address.is_loopback or token_file or TOKEN_VARIABLE in os.environ):
        token_file = Path.home() / TOKEN_FILE
        with suppress(FileExistsError):
            descriptor = os.open(token_file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
            with os.fdopen(descriptor, "w") as file:
                print(secrets.token_hex(32), file=file)
    return Listener(address, read_token(token_file), token_file)


def invitation(listener: Listener, recipe: Recipe) -> str:
    """Say what to run on another machine. The token itself is never printed."""
    first, *others = _hosts(listener.address)
    join = f"kosumi join {shlex.quote(f'{first}:{listener.address.port}')}"
    if listener.token_file:
        copy = f"scp {shlex.quote(str(user_path(listener.token_file)))} MACHINE:{TOKEN_FILE}"
        lines = ["To add a machine, copy the token to it:", f"  {copy}", "Then run this on it:"]
        join += f" --token-file ~/{TOKEN_FILE}"
    elif listener.token:
        lines = [f"To add a machine, run this on it, with the same {TOKEN_VARIABLE}:"]
    else:
        lines = ["To add actors, run this here or through a tunnel:"]
    code = [name for key, name in outside_code(recipe).items() if key != "learner.loss"]
    lines.append(f"  {join}" + "".join(f" --allow {shlex.quote(name)}" for name in code))
    if code:
        lines.append("It needs its own copy of the code that --allow names.")
    if others:
        lines.append(f"This machine's other addresses are {', '.join(others)}.")
    return "\n".join(map(printable, lines))


def _free(address: Address) -> Address:
    """Check that the learner can listen there, and choose a port in place of 0."""
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    try:
        with socket.create_server((address.host.strip("[]"), address.port), family=family) as probe:
            return address._replace(port=probe.getsockname()[1])
    except OSError:
        raise rpc.cannot_listen(address) from None


def _hosts(address: Address) -> list[str]:
    if address.host not in EVERY_INTERFACE:
        return [address.host]
    is_up = {name: state.isup for name, state in psutil.net_if_stats().items()}
    hosts = [
        each.address
        for name, addresses in psutil.net_if_addrs().items()
        for each in addresses
        if is_up.get(name) and each.family == socket.AF_INET
    ]
    return [host for host in hosts if not ip_address(host).is_loopback] or [socket.gethostname()]
