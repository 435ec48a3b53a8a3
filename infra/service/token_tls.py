"""TLS with no certificates to manage: both ends derive one key from the token that they share.

The learner serves a certificate for that key, and an actor trusts no other key. So the stream is
encrypted, and an actor sends the token only to a learner that has it already.
"""

import hashlib
import ssl
from datetime import UTC, datetime
from functools import cache
from typing import NamedTuple

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from infra.service.rpc import Address

SERVER_NAME = "learner.kosumi.invalid"  # stands for any address, as only the key matters
AUTHORITY = x509.Name.from_rfc4514_string("CN=Kosumi token")
VALID_FROM, VALID_UNTIL = datetime(1970, 1, 1, tzinfo=UTC), datetime(9999, 1, 1, tzinfo=UTC)
KEY_BYTES = 31  # so that the number is less than the curve's order
PROBE_SECONDS = 5
PEM = serialization.Encoding.PEM


class Credentials(NamedTuple):
    """What a token gives, in PEM."""

    key: bytes
    certificate: bytes
    authority: bytes  # which has signed that certificate


@cache
def credentials_of(token: str) -> Credentials:
    key = _key_of(token)

    def signed(subject: x509.Name, extension: x509.ExtensionType) -> bytes:
        builder = x509.CertificateBuilder(AUTHORITY, subject, key.public_key(), serial_number=1)
        builder = builder.not_valid_before(VALID_FROM).not_valid_after(VALID_UNTIL)
        builder = builder.add_extension(extension, critical=True)
        return builder.sign(key, hashes.SHA256()).public_bytes(PEM)

    server = x509.Name.from_rfc4514_string(f"CN={SERVER_NAME}")
    return Credentials(
        key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()),
        signed(server, x509.SubjectAlternativeName([x509.DNSName(SERVER_NAME)])),
        signed(AUTHORITY, x509.BasicConstraints(ca=True, path_length=0)),
    )


def has_another_token(learner: Address, token: str | None) -> bool:
    """Look at a learner's certificate. gRPC reports a failed handshake as it does any outage."""
    try:
        text = ssl.get_server_certificate(
            (learner.host.strip("[]"), learner.port), timeout=PROBE_SECONDS
        )
        certificate = x509.load_pem_x509_certificate(text.encode())
    except (OSError, ValueError):
        return False
    if certificate.issuer != AUTHORITY:
        return False
    return token is None or certificate.public_key() != _key_of(token).public_key()


@cache
def _key_of(token: str) -> ec.EllipticCurvePrivateKey:
    """Anyone can fetch the public key and test guesses against it, so scrypt makes each slow."""
    salt = SERVER_NAME.encode()
    secret = hashlib.scrypt(token.encode(), salt=salt, n=2**14, r=8, p=1, dklen=KEY_BYTES)
    return ec.derive_private_key(1 + int.from_bytes(secret), ec.SECP256R1())
