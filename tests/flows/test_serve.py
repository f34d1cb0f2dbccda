"""The real `earmark serve`, driven by the real Prefect CLI."""

import re
import signal
import socket
import subprocess
import time

import httpx2

from tests.support.commands import BIN, command, earmark, without_server
from tests.support.recordings import TALK, WITH_AD, add_scripted


def eventually(fetch):
    """The server records task runs from events, a moment after they end."""
    deadline = time.monotonic() + 60
    while not (found := fetch()) and time.monotonic() < deadline:
        time.sleep(0.5)
    return found


def test_a_deployment_takes_parameters_and_shows_its_graph_and_summary(workspace, tmp_path, llm):
    show = add_scripted(workspace, tmp_path, "show", WITH_AD)
    add_scripted(workspace, tmp_path, "plain", TALK[:3])
    llm.models["gpt-5.5"] = {}
    env = without_server() | {"XDG_STATE_HOME": str(tmp_path / "state")}
    serve = command(workspace, "serve", "--port", 0)
    with subprocess.Popen(
        serve, env=env, cwd=tmp_path, stdout=subprocess.PIPE, text=True
    ) as served:
        try:
            lines = (re.search(r"PREFECT_API_URL=(\S+)", line) for line in served.stdout)
            url = next(match[1] for match in lines if match)
            run = [
                BIN / "prefect",
                "deployment",
                "run",
                "curate-ad-localization/default",
                "--watch",
            ]
            run += [
                "--watch-interval",
                "1",
                "-p",
                f'recordings=["{show.id}"]',
                "-p",
                "model=gpt-5.5",
            ]
            done = subprocess.run(run, env=env | {"PREFECT_API_URL": url}, timeout=300)
            assert done.returncode == 0

            api = httpx2.Client(base_url=url, timeout=60)
            # The scheduler may by now have listed the coming monthly rebuilds.
            runs = api.post("/flow_runs/filter").json()
            [flow_run] = (one for one in runs if one["state_type"] != "SCHEDULED")
            [artifact] = api.post("/artifacts/filter").json()

            def whole_graph():
                nodes = dict(api.get(f"/flow_runs/{flow_run['id']}/graph-v2").json()["nodes"])
                return nodes if len(nodes) == 4 else None

            nodes = eventually(whole_graph)
            page = api.get(url.removesuffix("api"), follow_redirects=True)
        finally:
            served.send_signal(signal.SIGINT)
            try:
                served.communicate(timeout=60)
            finally:
                served.kill()

    edges = {(nodes[p["id"]]["label"], n["label"]) for n in nodes.values() for p in n["parents"]}
    steps = [
        f"{name}-{show.id}" for name in ("transcribe", "find-ads", "advertisement_localization")
    ]
    assert edges == {(steps[0], steps[1]), (steps[1], steps[2])}
    assert "export-for-review" in str([node["label"] for node in nodes.values()])
    assert "For review" in artifact["data"]
    assert r"| advertisement\_localization | 1 | 1 | 0 | 0 |" in artifact["data"]
    assert {request.body["model"] for request in llm.requests} == {"gpt-5.5"}
    assert "<html" in page.text


def test_a_port_in_use_is_named(workspace):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = earmark(workspace, "serve", "--port", port, status=1, env=without_server())
    assert f"Port {port} cannot be used" in done.stderr
