import asyncio
import shutil
import signal
import socket
import ssl
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from test_cli import run

from humdex import UsageError
from humdex.server import Server, create_app, running
from humdex.server.access import is_loopback


def test_other_sites_can_neither_read_nor_change(client, library):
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
    for path in ("/", "/?token=wrong", "/?token=é", "/api/health?token=right", "/static/main.js"):
        assert client.get(path).status_code == 401, path
    for bearer, status in [("wrong", 401), ("", 401), ("right", 200)]:
        headers = {"Authorization": f"Bearer {bearer}".strip(), "Host": "music.example"}
        assert client.get("/api/health", headers=headers).status_code == status
    entry = client.get("/?token=right")
    assert (entry.headers["location"], "HttpOnly" in entry.headers["set-cookie"]) == ("/", True)
    assert client.get("/api/health").status_code == 200
    assert client.get("/api/health", headers={"Origin": "http://other.example"}).status_code == 403


@pytest.mark.parametrize(("caller", "status"), [("192.0.2.1", 403), ("::ffff:127.0.0.1", 200)])
def test_without_a_token_another_server_or_a_proxy_opens_nothing(library, client, caller, status):
    async def ask_in_process():
        transport = httpx.ASGITransport(create_app(library), client=(caller, 1))
        async with httpx.AsyncClient(transport=transport) as own:
            return await own.get("http://localhost/api/songs")

    with ThreadPoolExecutor(1) as thread:  # Playwright may have a loop running in this one
        assert thread.submit(asyncio.run, ask_in_process()).result().status_code == status
    assert client.get("/api/songs", headers={"X-Forwarded-For": caller}).status_code == status


def test_any_other_address_gets_a_token(library, monkeypatch):
    assert all(map(is_loopback, ["127.0.0.1", "localhost", "::1", "[::1]"]))
    assert not any(map(is_loopback, ["0.0.0.0", "::", "", "192.0.2.1", "127.0.0.1.example"]))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        monkeypatch.setattr(running, "_listen", lambda *_: listener)
        servers = [Server(library, host="0.0.0.0", token=token) for token in (None, "")]
        assert Server(library).token is None
    assert len({server.token for server in servers}) == 2
    assert all(len(s.token) > 20 and s.url.endswith(f"?token={s.token}") for s in servers)
    with pytest.raises(UsageError, match="letters"):
        Server(library, token="a;b")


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


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not installed")
def test_https(serve, tmp_path):
    certificate, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes"
    names = "-subj /CN=humdex -addext subjectAltName=IP:127.0.0.1"
    files = ["-out", certificate, "-keyout", key]
    subprocess.run([*command.split(), *names.split(), *files], check=True, capture_output=True)
    trust = ssl.create_default_context(cafile=certificate)
    client = serve(trust, certificate=certificate, key=key, token="right")
    assert "Secure" in client.get("/?token=right").headers["set-cookie"]
    assert "key that fits" in run("serve", "--certificate", certificate, code=2).stderr


def test_a_port_in_use_is_explained():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in run("serve", "--port", taken.getsockname()[1], code=1).stderr


@pytest.mark.skipif(sys.platform == "win32", reason="sends Ctrl-C as a signal")
def test_the_demo_serves_its_tunes_until_interrupted(monkeypatch):
    monkeypatch.setenv("BROWSER", "true")
    command = [sys.executable, "-m", "humdex", "demo", "--serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = process.stdout.readline().strip()
            assert url.startswith("http://127.0.0.1:")
            assert httpx.get(f"{url}api/health", timeout=60, trust_env=False).json()["songs"] == 12
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0
