"""A real Label Studio on loopback, from an environment of its own, reporting to nobody."""

import os
import secrets
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

import httpx2

from tests.support.label_studio_export import tasks_in

EMAIL = "reviewer@example.org"
SILENT = {
    "LABEL_STUDIO_COLLECT_ANALYTICS": "false",
    "LABEL_STUDIO_LATEST_VERSION_CHECK": "false",
    "LABEL_STUDIO_SENTRY_DSN": "",
    "LABEL_STUDIO_FRONTEND_SENTRY_DSN": "",
    "LABEL_STUDIO_FEATURE_FLAGS_OFFLINE": "true",
}


@contextmanager
def label_studio(program, folder, document_root):
    """Yields an API client, and the password that signs EMAIL in."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    token, password = secrets.token_hex(20), secrets.token_hex(12)
    folder.mkdir(parents=True, exist_ok=True)
    environment = SILENT | {
        "PATH": os.environ["PATH"],
        "HOME": str(folder),
        "LABEL_STUDIO_BASE_DATA_DIR": str(folder),
        "LABEL_STUDIO_LOCAL_FILES_SERVING_ENABLED": "true",
        "LABEL_STUDIO_LOCAL_FILES_DOCUMENT_ROOT": str(document_root),
    }
    line = [program, "start", "--no-browser", "--enable-legacy-api-token"]
    line += ["--internal-host", "127.0.0.1", "--port", str(port)]
    line += ["--username", EMAIL, "--password", password, "--user-token", token]
    log = folder / "server.log"
    with (
        log.open("w") as output,
        subprocess.Popen(line, env=environment, cwd=folder, stdout=output, stderr=output) as server,
        httpx2.Client(
            base_url=f"http://127.0.0.1:{port}",
            headers={"Authorization": f"Token {token}"},
            timeout=120,
            trust_env=False,
        ) as client,
    ):
        try:
            _wait_for(client, server, log)
            yield client, password
        finally:
            server.terminate()


def _wait_for(client, server, log):
    deadline = time.monotonic() + 900
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(httpx2.TransportError):
            if client.get("/health").is_success:
                return
        time.sleep(1)
    raise AssertionError(f"Label Studio did not start:\n{log.read_text()[-3000:]}")


def create_project(client, exported, task):
    """Follows the steps in the export's README.txt. Returns the project's id."""

    def post(path, body):
        response = client.post(path, json=body)
        assert response.is_success, response.text
        return response.json()

    config = (exported / task / "config.xml").read_text(encoding="utf-8")
    project = post("/api/projects/", {"title": task, "label_config": config})["id"]
    post("/api/storages/localfiles/", {"project": project, "path": str(exported / "audio")})
    post(f"/api/projects/{project}/import", tasks_in(exported, task))
    return project
