"""Which actors the learner talks to. Each check ends the call, with the reason, if it fails."""

from typing import NoReturn

import grpc

from infra.service import rpc
from infra.service.access import WRONG_TOKEN, Access
from learner.intake.refusals import Cause, Refusals

FOREIGN = grpc.StatusCode.FAILED_PRECONDITION


class Admission:
    """The checks that every call begins with. Actor 0 is one that has not said who it is."""

    def __init__(self, run_id: str, access: Access, refusals: Refusals) -> None:
        self._run_id, self._access, self._refusals = run_id, access, refusals

    async def check_token(self, context: grpc.aio.ServicerContext) -> None:
        if not self._access.admits(dict(context.invocation_metadata()).get("authorization")):
            await self.turn_away(context, grpc.StatusCode.UNAUTHENTICATED, 0, "token", WRONG_TOKEN)

    async def check_protocol(
        self, context: grpc.aio.ServicerContext, protocol: int, actor: int = 0
    ) -> None:
        if protocol != rpc.PROTOCOL:
            reason = f"it speaks protocol {protocol}, not {rpc.PROTOCOL}. Use one version."
            await self.turn_away(context, FOREIGN, actor, "foreign", reason)

    async def check_run(
        self, context: grpc.aio.ServicerContext, run_id: str, actor: int = 0
    ) -> None:
        if run_id != self._run_id:
            await self.turn_away(context, FOREIGN, actor, "foreign", rpc.OTHER_RUN)

    async def turn_away(
        self,
        context: grpc.aio.ServicerContext,
        code: grpc.StatusCode,
        actor: int,
        cause: Cause,
        reason: str,
    ) -> NoReturn:
        self._refusals.add(actor, cause, "the stream", reason.rstrip("."))
        await context.abort(code, reason)
        raise AssertionError("abort raises")
