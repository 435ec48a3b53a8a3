"""Who may talk to a role: the shared token, TLS, and the rule for addresses beyond loopback."""

import hmac
import os
import ssl
from dataclasses import dataclass, field
from pathlib import Path

from board.machine.files import decoded
from infra.errors import UserError
from infra.service.rpc import Address
from infra.text import user_path

TOKEN_VARIABLE = "KOSUMI_TOKEN"
SHORTEST_TOKEN, LONGEST_TOKEN = 16, 1024
WRONG_TOKEN = f"its token is missing or wrong. Give both the same {TOKEN_VARIABLE}."


@dataclass(frozen=True)
class Access:
    """A role's credentials, and what it asks of those who connect."""

    token: str | None = field(default=None, repr=False)
    insecure: bool = False
    identity: tuple[bytes, bytes] | None = field(default=None, repr=False)  # key and certificates
    authority: bytes | None = None  # certificates that a client trusts

    @property
    def authorization(self) -> str | None:
        """The header that a client sends."""
        return self.token and f"Bearer {self.token}"

    @property
    def tls_token(self) -> str | None:
        """The token that encrypts gRPC where no certificate is given. See `token_tls`."""
        return None if self.insecure else self.token

    def admits(self, authorization: str | None) -> bool:
        wanted, given = self.authorization, (authorization or "").encode(errors="replace")
        return wanted is None or hmac.compare_digest(given, wanted.encode())

    def check_listening(self, address: Address) -> None:
        if not (address.is_loopback or self.token or self.insecure):
            raise UserError(
                f"Anyone who can reach {address} could use it. Share a token, in {TOKEN_VARIABLE} "
                "or with --token-file, or add --insecure to allow it."
            )


def read_token(file: Path | None) -> str | None:
    """No message here may quote the token."""
    if file is not None:
        source, token = str(file), _text(file)
    elif TOKEN_VARIABLE in os.environ:
        source, token = TOKEN_VARIABLE, os.environ[TOKEN_VARIABLE].strip()
    else:
        return None
    is_plain = token.isascii() and token.isprintable() and " " not in token
    if not is_plain or not SHORTEST_TOKEN <= len(token) <= LONGEST_TOKEN:
        raise UserError(
            f"The token in {source} must be one word of {SHORTEST_TOKEN} to {LONGEST_TOKEN} ASCII "
            "characters. `openssl rand -hex 32` makes one."
        )
    return token


def read_identity(certificate: Path | None, key: Path | None) -> tuple[bytes, bytes] | None:
    if certificate is None and key is None:
        return None
    if certificate is None or key is None:
        raise UserError("TLS needs both --tls-cert and --tls-key.")
    identity = user_path(key).read_bytes(), user_path(certificate).read_bytes()
    try:  # gRPC would only say that it cannot listen
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(user_path(certificate), user_path(key), password="")
    except ssl.SSLError:
        raise UserError(
            f"{certificate} and {key} are not a PEM certificate and its unencrypted key."
        ) from None
    return identity


def read_authority(file: Path | None) -> bytes | None:
    if file is None:
        return None
    text = "\n".join(_text(file).splitlines()).encode(
        "ascii", errors="ignore"
    )  # only comments can be anything else
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=text.decode())
    except (ssl.SSLError, ValueError):
        raise UserError(f"{file} holds no PEM certificate. Give --tls-ca one.") from None
    return text


def _text(file: Path) -> str:
    return decoded(user_path(file).read_bytes()).strip()
