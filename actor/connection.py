"""How an actor reaches the learner, and how it tells a refusal from an outage."""

import time

import grpc

from infra.errors import KosumiError, UserError
from infra.service import rpc, token_tls
from infra.service.access import WRONG_TOKEN, Access

PROBE_PERIOD_SECONDS = 10  # between looks at the certificate of a learner that does not answer
FINAL_ANSWERS = (
    grpc.StatusCode.FAILED_PRECONDITION,
    grpc.StatusCode.INVALID_ARGUMENT,
    grpc.StatusCode.UNAUTHENTICATED,
)


class OtherRunError(UserError):
    """The learner is training a run other than the actor's."""


class Connection:
    """A learner's address, with the credentials for it."""

    def __init__(self, address: rpc.Address, access: Access | None = None) -> None:
        self.address, self._access = address, access or Access()
        authorization = self._access.authorization
        self.metadata = [("authorization", authorization)] if authorization else []
        self._probe_at = 0.0

    def channel(self, *more_options: tuple[str, int]) -> grpc.Channel:
        options: list[tuple[str, int | str]] = [*rpc.channel_options(self.address), *more_options]
        authority = self._access.authority
        if authority is None and (token := self._access.tls_token):
            authority = token_tls.credentials_of(token).authority
            options.append(("grpc.ssl_target_name_override", token_tls.SERVER_NAME))
        if authority is None:
            return grpc.insecure_channel(str(self.address), options)
        credentials = grpc.ssl_channel_credentials(authority)
        return grpc.secure_channel(str(self.address), credentials, options)

    def refusal(self, error: grpc.RpcError) -> KosumiError | None:
        """Return None for a failure that waiting may cure."""
        refused = f"The learner at {self.address} refused this actor:"
        if error.details() == rpc.OTHER_RUN:
            return OtherRunError(f"{refused} {rpc.OTHER_RUN}")
        if error.code() in FINAL_ANSWERS:
            return UserError(f"{refused} {error.details()}")
        if error.code() == grpc.StatusCode.UNIMPLEMENTED:
            return UserError(f"{self.address} is not a learner of this version of Kosumi.")
        if error.code() == grpc.StatusCode.UNAVAILABLE and time.monotonic() >= self._probe_at:
            self._probe_at = time.monotonic() + PROBE_PERIOD_SECONDS
            if token_tls.has_another_token(self.address, self._access.tls_token):
                is_plaintext = self._access.token and self._access.insecure
                reason = "it uses TLS. Leave out --insecure." if is_plaintext else WRONG_TOKEN
                return UserError(f"{refused} {reason}")
        return None

    def trouble(self, error: grpc.RpcError) -> str:
        """Describe a failure that is no refusal."""
        if self._access.tls_token and "WRONG_VERSION_NUMBER" in error.details():
            return "it does not use TLS. Give it this actor's token, or give both --insecure."
        return str(error.details())
