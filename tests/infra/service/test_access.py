"""Tokens, TLS, health checks and metrics, on loopback."""

import socket
from contextlib import closing
from datetime import UTC, datetime, timedelta
from http.client import HTTPConnection

import grpc
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

from actor.uplink import Uplink
from infra.errors import UserError
from infra.service import monitor as monitors
from infra.service.access import Access, read_authority, read_identity, read_token
from infra.service.monitor import Monitor
from infra.service.rpc import Address
from infra.stubs.selfplay_pb2 import GameRecord
from learner.intake.server import News, Server
from tests.tiny import eventually

TOKEN = "0123456789abcdef-secret"
ANY_PORT = Address("127.0.0.1", 0)


def certified(folder, name):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    subject = x509.Name.from_rfc4514_string(f"CN={name}")
    certificate = (
        x509.CertificateBuilder(subject, subject, key.public_key(), 1)
        .not_valid_before(now - timedelta(hours=1))
        .not_valid_after(now + timedelta(hours=1))
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, paths = serialization.Encoding.PEM, (folder / f"{name}.crt", folder / f"{name}.key")
    paths[0].write_bytes(certificate.public_bytes(pem))
    plain = serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    paths[1].write_bytes(key.private_bytes(pem, *plain))
    return paths


def served(access):
    server = Server(ANY_PORT, "run", access)
    server.open(lambda records: [])
    server.announce(News(10, 0, 0, None))
    return server


def sending(server, access):
    uplink = Uplink(server.address._replace(host="localhost"), "run", 7, access)
    uplink.send(GameRecord())
    return closing(uplink)


def acknowledged(uplink):
    return uplink.wait_until(lambda: uplink.backlog == 0, 30)


@pytest.mark.parametrize("encoding", ["ascii", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["", "\n", " \r\n\r\n"])
def test_a_token_file_is_read_however_it_was_saved(tmp_path, encoding, ending):
    (tmp_path / "token").write_text(TOKEN + ending, encoding=encoding, newline="")
    assert read_token(tmp_path / "token") == TOKEN


@pytest.mark.parametrize("token", ["", "hunter2", f"{TOKEN} {TOKEN}", f"{TOKEN}é"])
def test_a_poor_token_is_refused_without_being_quoted(monkeypatch, token):
    monkeypatch.setenv("KOSUMI_TOKEN", token)
    with pytest.raises(UserError, match="KOSUMI_TOKEN") as caught:
        read_token(None)
    assert "hunter2" not in str(caught.value)
    assert TOKEN not in str(caught.value) + repr(Access(TOKEN))


def test_only_loopback_needs_neither_a_token_nor_insecure():
    anywhere = Address("0.0.0.0", 1)
    for access, address in ((Access(), ANY_PORT), (Access(TOKEN), anywhere)):
        access.check_listening(address)
    Access(insecure=True).check_listening(anywhere)
    with pytest.raises(UserError, match="--insecure"):
        Access().check_listening(anywhere)


@pytest.mark.parametrize("insecure", [False, True], ids=["encrypted", "plaintext"])
def test_only_an_actor_with_the_token_is_admitted(caplog, insecure):
    with served(Access(TOKEN, insecure)) as server:
        for wrong in (Access(None, insecure), Access(TOKEN + "x", insecure)):
            with sending(server, wrong) as uplink, pytest.raises(UserError, match="token"):
                acknowledged(uplink)
        with sending(server, Access(TOKEN, insecure)) as uplink:
            assert acknowledged(uplink)
    assert server.refusals.by_cause["token"] == (2 if insecure else 0)  # TLS stops them sooner
    assert TOKEN not in caplog.text


@pytest.mark.parametrize("insecure", [False, True])
def test_the_token_crosses_the_network_in_the_clear_only_if_asked(insecure):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(30)
        uplink = Uplink(Address(*listener.getsockname()), "run", 7, Access(TOKEN, insecure))
        with closing(uplink), listener.accept()[0] as connection:
            opening = connection.recv(3)
            listener.close()
    assert opening == (b"PRI" if insecure else b"\x16\x03\x01")  # HTTP/2, or a TLS handshake


def test_an_actor_says_when_only_one_end_encrypts(caplog):
    caplog.set_level("INFO")
    with served(Access()) as server, sending(server, Access(TOKEN)):
        eventually(lambda: "it does not use TLS" in caplog.text, 30)
    with (
        served(Access(TOKEN)) as server,
        sending(server, Access(TOKEN, insecure=True)) as uplink,
        pytest.raises(UserError, match="Leave out --insecure"),
    ):
        acknowledged(uplink)


def test_tls_works_only_with_the_right_authority(tmp_path, caplog):
    caplog.set_level("INFO")
    (certificate, key), (stranger, _) = certified(tmp_path, "ours"), certified(tmp_path, "other")
    with served(Access(TOKEN, identity=read_identity(certificate, key))) as server:
        with sending(server, Access(TOKEN, authority=read_authority(certificate))) as uplink:
            assert acknowledged(uplink)
        for authority in (None, read_authority(stranger)):
            caplog.clear()
            with sending(server, Access(TOKEN, authority=authority)) as uplink:
                eventually(lambda: "Waiting for the learner" in caplog.text)
                assert (uplink.backlog, uplink.news) == (1, None)


def test_files_that_are_no_use_for_tls_are_named(tmp_path):
    (certificate, _), (_, key) = certified(tmp_path, "ours"), certified(tmp_path, "other")
    with pytest.raises(UserError, match=r"ours\.crt and .*other\.key"):
        read_identity(certificate, key)
    with pytest.raises(UserError, match=r"other\.key holds no"):
        read_authority(key)


def test_health_tells_alive_from_ready_and_from_stuck(monkeypatch):
    monitor = Monitor()
    address = monitor.serve_health(ANY_PORT)
    with grpc.insecure_channel(str(address), [("grpc.enable_http_proxy", 0)]) as channel:

        def serving(*services):
            answers = [HealthStub(channel).Check(HealthCheckRequest(service=s)) for s in services]
            return [answer.status == HealthCheckResponse.SERVING for answer in answers]

        monkeypatch.setattr(monitors, "STUCK_SECONDS", -1)
        assert serving("", "ready") == [True, False]  # as during the first compilation
        monitor.ready = True
        monitor.pulse()
        assert serving("", "ready") == [False, True]
        with pytest.raises(grpc.RpcError, match="NOT_FOUND"):
            serving("other")


def test_metrics_need_the_token():
    address = Monitor().serve_metrics(ANY_PORT, Access(TOKEN))

    def status(headers):
        with closing(HTTPConnection(*address)) as connection:
            connection.request("GET", "/metrics", headers=headers)
            return connection.getresponse().status

    tokens = [{"Authorization": f"Bearer {token}"} for token in (TOKEN, "wrong")]
    assert [status(headers) for headers in (*tokens, {})] == [200, 401, 401]
