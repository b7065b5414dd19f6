"""A channel on which every call has a credential, a deadline, retries and readable errors."""

import contextlib
import random
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import grpc
from google.rpc import error_details_pb2, status_pb2  # type: ignore[import-untyped, unused-ignore]

from ._errors import Error
from .v1.run_service_pb2 import StartRunRequest

HEALTH = "/grpc.health.v1.Health/Check"
FIRST_BACKOFF = 0.05
LONGEST_BACKOFF = 1.0
# By default gRPC waits up to two minutes to reconnect, which would outlast the retries.
OPTIONS = (("grpc.initial_reconnect_backoff_ms", 100), ("grpc.max_reconnect_backoff_ms", 1000))


def connect(address: str, ca_file: str | Path | None) -> grpc.Channel:
    scheme, _, target = address.rpartition("://")
    target = target.rstrip("/")
    if scheme not in ("", "http", "https") or not target or "/" in target:
        raise ValueError(f"address must be HOST:PORT, with http:// or https:// if any scheme, not {address!r}")
    if scheme == "https":
        roots = None if ca_file is None else Path(ca_file).read_bytes()
        return grpc.secure_channel(target, grpc.ssl_channel_credentials(roots), OPTIONS)
    if ca_file is not None:
        raise ValueError("ca_file needs an https:// address")
    return grpc.insecure_channel(target, OPTIONS)


@dataclass
class CallDetails(grpc.ClientCallDetails):
    method: str
    timeout: float | None
    metadata: Any


class Calls(grpc.UnaryUnaryClientInterceptor):
    def __init__(self, channel: grpc.Channel, key: str, timeout: float, retries: int) -> None:
        self._health: grpc.UnaryUnaryMultiCallable[bytes, bytes] = channel.unary_unary(HEALTH, None, None)
        self._credential = (("authorization", f"Bearer {key}"),) if key else ()
        self._timeout = timeout
        self._retries = retries

    def intercept_unary_unary(
        self, continuation: Callable[..., Any], client_call_details: grpc.ClientCallDetails, request: Any
    ) -> Any:
        given = client_call_details
        metadata = tuple(given.metadata or ())
        if all(name != "authorization" for name, _ in metadata):
            metadata += self._credential
        timeout = self._timeout if given.timeout is None else given.timeout
        retries, backoff = self._retries, FIRST_BACKOFF
        while True:
            call = continuation(CallDetails(given.method, timeout, metadata), request)
            failure = call.exception()
            if failure is None:
                return call
            if not isinstance(failure, grpc.RpcError):
                raise failure
            if retries <= 0 or not is_worth_repeating(request, call.code()):
                raise Error(call.code(), reason(call), call.details() or "") from None
            self._pause(backoff * random.uniform(0.5, 1))
            retries, backoff = retries - 1, min(backoff * 2, LONGEST_BACKOFF)

    def _pause(self, seconds: float) -> None:
        """Some releases of gRPC reconnect promptly only while a call is waiting, so a health check waits."""
        end = time.monotonic() + seconds
        with contextlib.suppress(grpc.RpcError):
            self._health(b"", timeout=seconds, wait_for_ready=True)
        time.sleep(max(0, end - time.monotonic()))


def is_worth_repeating(request: object, code: grpc.StatusCode) -> bool:
    if code == grpc.StatusCode.DEADLINE_EXCEEDED:
        # The server may have opened the run, and without an id would open another.
        return not isinstance(request, StartRunRequest) or bool(request.run_id)
    return code == grpc.StatusCode.UNAVAILABLE


def reason(call: Any) -> str | None:
    status = status_pb2.Status.FromString(dict(call.trailing_metadata() or ()).get("grpc-status-details-bin", b""))
    info = error_details_pb2.ErrorInfo()
    return str(info.reason) if any(detail.Unpack(info) for detail in status.details) else None
