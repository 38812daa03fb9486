import asyncio
import io
import os
import signal
import socket
import ssl
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from types import SimpleNamespace

import httpx
import psutil
import pytest
import segno
from fastapi import FastAPI
from test_cli import run

from humdex import UsageError
from humdex.server import Server, create_app, credentials, lanes
from humdex.server.addresses import as_origin, is_loopback, local_addresses

from .conftest import client_of, running

posix = pytest.mark.skipif(os.name != "posix", reason="needs file modes and signals")


def test_other_sites_can_neither_read_nor_change(tunes, serve, library):
    client = serve(token=False)
    own = str(client.base_url).rstrip("/")
    for headers in [
        {"Origin": "https://other.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "other.example", "Origin": "http://other.example"},
        {"Host": "localhost.other.example"},
    ]:
        assert client.get("/api/songs", headers=headers).status_code == 403, headers
        assert client.delete("/api/songs/1", headers=headers).status_code == 403, headers
    assert library.tune(1)
    for headers in [{"Origin": own}, {"Host": "LocalHost:80"}, {"Host": "[::1]:8440"}]:
        assert client.get("/api/songs", headers=headers).status_code == 200, headers
    linked = client.get("/", headers={"Sec-Fetch-Site": "cross-site"})
    assert linked.status_code == 200
    assert "frame-ancestors 'none'" in linked.headers["content-security-policy"]


def test_a_token_is_needed_for_everything(serve):
    client = serve(token="right")
    del client.headers["Authorization"]
    for path in ("/", "/?token=wrong", "/docs"):
        assert "<h1>This library is private" in client.get(path).text
    for path in ("/", "/?token=wrong", "/?token=é", "/api/health?token=right", "/static/main.js"):
        assert client.get(path).status_code == 401, path
    for bearer, status in [("wrong", 401), ("", 401), ("right", 200)]:
        headers = {"Authorization": f"Bearer {bearer}".strip(), "Host": "music.example"}
        assert client.get("/api/health", headers=headers).status_code == status
    entry = client.get("/?token=right")
    assert (entry.headers["location"], "HttpOnly" in entry.headers["set-cookie"]) == ("./", True)
    assert client.get("/api/health").status_code == 200
    assert client.get("/api/health", headers={"Origin": "http://other.example"}).status_code == 403


@pytest.mark.parametrize(("caller", "status"), [("192.0.2.1", 403), ("::ffff:127.0.0.1", 200)])
def test_without_a_token_another_server_or_a_proxy_opens_nothing(library, serve, caller, status):
    client = serve(token=False)

    async def ask_in_process():
        transport = httpx.ASGITransport(create_app(library, token=False), client=(caller, 1))
        async with httpx.AsyncClient(transport=transport) as own:
            return await own.get("http://localhost/api/songs")

    with ThreadPoolExecutor(1) as thread:  # Playwright may have a loop running in this one
        assert thread.submit(asyncio.run, ask_in_process()).result().status_code == status
    assert client.get("/api/songs", headers={"X-Forwarded-For": caller}).status_code == status


@posix
def test_the_token_is_kept_for_its_owner_alone(library):
    def token():
        return create_app(library).state.keys.token

    with running(library) as server, client_of(server.origin) as stranger:
        assert stranger.get("/api/songs").status_code == 401
    path = library.folder / "serve.token"
    assert (path.read_text().strip(), path.stat().st_mode & 0o777) == (server.token, 0o600)
    assert (token(), len(server.token)) == (server.token, 32)
    path.chmod(0o644)  # others may have read it
    assert (token() != server.token, path.stat().st_mode & 0o777) == (True, 0o600)
    path.write_text("")
    assert len(token()) == 32


def test_where_no_token_can_be_kept_there_still_is_one(library, monkeypatch, caplog):
    monkeypatch.setattr(credentials, "_is_private", lambda path: False)
    assert len(create_app(library).state.keys.token) == 32
    assert (list(library.folder.iterdir()), "Cannot keep a token" in caplog.text) == ([], True)


def test_unsafe_options_are_refused(monkeypatch):
    monkeypatch.setattr(Server, "run", None)
    monkeypatch.setattr("humdex.server.running._listen", None)
    assert all(map(is_loopback, ["127.0.0.1", "localhost", "::1", "[::1]"]))
    assert not any(map(is_loopback, ["0.0.0.0", "::", "", "192.0.2.1", "127.0.0.1.example"]))
    for options, reason in [
        (["--token", ""], "empty"),
        (["--token", "a;b"], "letters"),
        (["--token", "a", "--no-token"], "either"),
        (["--host", ""], "empty"),
        (["--host", "0.0.0.0", "--no-token"], "only 127.0.0.1"),
        (["--allow-origin", "*"], "no origin"),
        (["--phone", "--host", "my pc"], "neither an address"),
    ]:
        assert reason in run("serve", *options, code=2).stderr
    monkeypatch.setenv("HUMDEX_TOKEN", "")
    assert "empty" in run("serve", code=2).stderr


def test_the_link_for_a_browsers_command_line_works_once(library):
    with running(library) as server:
        link = server.url_for_one_visit()
        assert server.token not in link
        for status in (200, 401):
            with client_of(server.origin, follow_redirects=True) as browser:
                assert browser.get(link).status_code == status


def test_a_proxy_that_changes_the_host_is_told_so(serve):
    client = serve()
    for headers in [{"Host": "music.example"}, {"Sec-Fetch-Site": "same-origin"}]:
        headers["Origin"] = "https://music.example:8443"
        answer = client.post("/api/search", headers=headers)
        assert (answer.status_code, "Host on with its port" in answer.text) == (403, True)


def test_an_allowed_origin_gets_in_with_the_token(serve):
    client = serve(allow_origins=["http://LocalHost:5173/"])
    front = {"Origin": "http://localhost:5173", "Sec-Fetch-Site": "same-site"}
    for bearer, status in [({}, 200), ({"Authorization": "Bearer wrong"}, 401)]:
        answer = client.get("/api/songs", headers=front | bearer)
        allowed = answer.headers["access-control-allow-origin"]
        assert (answer.status_code, allowed) == (status, front["Origin"])
    assert client.get("/api/songs", headers={"Origin": "http://localhost:5174"}).status_code == 403
    del client.headers["Authorization"]
    leave = {"Access-Control-Request-Method": "DELETE"}
    leave["Access-Control-Request-Headers"] = "authorization"
    assert client.options("/api/songs/1", headers=front | leave).is_success
    assert as_origin("https://a.example:443") == "https://a.example"
    for wrong in ("null", "localhost:5173", "http://a.example/app", "http://a.example:x"):
        with pytest.raises(UsageError):
            as_origin(wrong)


@pytest.mark.parametrize("trickle", [b"", b"x"])
def test_stalled_requests_give_up_their_places(tunes, serve, monkeypatch, trickle):
    monkeypatch.setattr(lanes, "STALL_SECONDS", 0.5)
    monkeypatch.setattr(lanes, "MOST_QUERIES", 1)
    monkeypatch.setattr(lanes, "MOST_UPLOADS", 1)
    client = serve(token="right")
    rest = (
        "HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer right\r\nContent-Length: 999\r\n"
        "Content-Type: application/x-www-form-urlencoded\r\n\r\n"
    )
    for path in ("/api/search", "/api/songs"):
        with socket.create_connection(("127.0.0.1", client.base_url.port), 0.1) as stalled:
            stalled.sendall(f"POST {path} {rest}".encode())
            answer = b""
            while not answer:
                stalled.sendall(trickle)
                with suppress(TimeoutError):
                    answer = stalled.recv(12)
            assert answer == b"HTTP/1.1 408"
            assert client.post(path).status_code == 422


def test_requests_name_no_file_of_the_server(client, library, hum, tmp_path):
    (path := tmp_path / "private.wav").write_bytes(hum)
    for name, playlist in [
        ("list.m3u8", f"#EXTM3U\n#EXT-X-TARGETDURATION:20\n#EXTINF:20,\n{path}\n#EXT-X-ENDLIST\n"),
        ("list.wav", f"ffconcat version 1.0\nfile '{path}'\n\0x"),
    ]:
        assert client.post("/api/search", files={"file": (name, playlist)}).status_code == 422
    indexed = {"song": str(library.tune(1).path)}
    assert client.post("/api/confirmations", files={"file": hum}, data=indexed).status_code == 404
    assert client.get("/static/%2e%2e/app.py").status_code == 404


def test_the_phones_address_comes_from_the_interfaces(monkeypatch):
    addresses = {"lo": "127.0.0.1", "docker0": "172.17.0.1", "eth0": "192.168.0.9"}
    addresses |= {"eth1": "169.254.3.3", "wlan0": "10.0.0.7", "vboxnet0": "192.168.56.1"}
    entries = {n: [SimpleNamespace(family=socket.AF_INET, address=a)] for n, a in addresses.items()}
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: entries)
    monkeypatch.setattr(psutil, "net_if_stats", lambda: {"eth0": SimpleNamespace(isup=False)})
    monkeypatch.setattr("humdex.server.running._listen", None)
    assert local_addresses() == ["10.0.0.7", "192.168.56.1", "172.17.0.1"]
    entries.clear()
    assert "no local network" in run("serve", "--phone", code=1).stderr


@posix
def test_a_phone_gets_https_and_a_code_that_last(library, serve, monkeypatch, tmp_path):
    with monkeypatch.context() as patch:
        patch.setattr(Server, "run", lambda server: server._socket.close())
        patch.setattr("humdex.cli.serve.gc", SimpleNamespace(freeze=int, set_threshold=int))
        printed = run("serve", "--phone", "--host", "127.0.0.1", "--port", 0)
    link, (path,) = printed.stdout.strip(), library.folder.glob("*.pem")
    segno.make_qr(link).terminal(code := io.StringIO(), border=2, compact=True)
    assert (link[:18], code.getvalue() in printed.stderr) == ("https://127.0.0.1:", True)
    assert path.stat().st_mode & 0o777 == 0o600
    client = serve(ssl.create_default_context(cafile=path), phone=True, host="127.0.0.1")
    assert "Secure" in client.get(f"/?{link.partition('?')[2]}").headers["set-cookie"]

    before = path.read_bytes()
    os.utime(path, (0, time.time() - credentials.VALID.total_seconds()))
    assert credentials.certificate_for(library.folder, "127.0.0.1").read_bytes() != before
    (keyless := tmp_path / "cert.pem").write_bytes(before[before.index(b"-----BEGIN CERT") :])
    assert "key that fits" in run("serve", "--certificate", keyless, code=2).stderr


def test_a_port_in_use_is_explained():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in run("serve", "--port", taken.getsockname()[1], code=1).stderr


@posix
def test_the_demo_serves_its_tunes_until_interrupted(monkeypatch):
    monkeypatch.setenv("BROWSER", "true")
    command = [sys.executable, "-m", "humdex", "demo", "--serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = process.stdout.readline().strip()
            assert url.startswith("http://127.0.0.1:")
            with client_of(url) as client:
                assert client.get("/api/health").json()["songs"] == 12
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0


def test_it_may_be_mounted_in_another_application(library):
    async def visit():
        (host := FastAPI()).mount("/hum", create_app(library, token="key"))
        transport = httpx.ASGITransport(host)
        async with httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1") as own:
            routes = ("api/songs", "?token=key", "", "api/songs")
            return [(await own.get(f"/hum/{route}")).status_code for route in routes]

    with ThreadPoolExecutor(1) as thread:
        assert thread.submit(asyncio.run, visit()).result() == [401, 303, 200, 200]
