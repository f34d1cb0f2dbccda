"""A loopback server with the Hub's upload protocol, for one dataset repository."""

import base64
import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOKEN = "hf_loopback_test_token"
REPOSITORY = "club/river"
_LARGE = (".flac", ".png", ".parquet", ".gz")


class HubServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.blobs = {".gitattributes": b""}, {}
        self.private = None
        self.requests, self.commits = [], []
        self.refuses = lambda message: False
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def answer(self, method, path, body):
        if method == "PUT":
            self.blobs[hashlib.sha256(body).hexdigest()] = body
            return 200, {}
        if path == "/api/repos/create":
            exists = self.private is not None
            self.private = self.private if exists else json.loads(body)["private"]
            return 409 if exists else 200, {"url": f"{self.url}/datasets/{REPOSITORY}"}
        if path.endswith("/tree/main"):
            return 200, [{"type": "file", "path": p, "size": 0, "oid": ""} for p in self.files]
        if path.endswith("/preupload/main"):
            return 200, {"files": [self._mode(file["path"]) for file in json.loads(body)["files"]]}
        if path.endswith("/objects/batch"):
            return 200, {"objects": list(map(self._action, json.loads(body)["objects"]))}
        if path == f"/api/datasets/{REPOSITORY}/commit/main":
            return self._commit(list(map(json.loads, body.splitlines())))
        if path == f"/api/datasets/{REPOSITORY}/revision/main":
            return 200, {"id": REPOSITORY, "sha": "0" * 40}
        return 200 if path == "/api/validate-yaml" else 404, {}

    def _mode(self, path):
        large, oid = path.endswith(_LARGE), None
        if (data := self.files.get(path)) is not None:
            as_git = hashlib.sha1(b"blob %d\0%s" % (len(data), data))
            oid = (hashlib.sha256(data) if large else as_git).hexdigest()
        mode = "lfs" if large else "regular"
        return {"path": path, "uploadMode": mode, "shouldIgnore": False, "oid": oid}

    def _action(self, wanted):
        upload = {"actions": {"upload": {"href": f"{self.url}/blobs/{wanted['oid']}"}}}
        return wanted if wanted["oid"] in self.blobs else wanted | upload

    def _commit(self, lines):
        if self.refuses(message := lines[0]["value"]["summary"]):
            return 400, {"error": "The storage quota is used up"}
        for kind, value in ((line["key"], line["value"]) for line in lines[1:]):
            if kind == "deletedFile":
                del self.files[value["path"]]
            elif kind == "lfsFile":
                self.files[value["path"]] = self.blobs[value["oid"]]
            else:
                self.files[value["path"]] = base64.b64decode(value["content"])
        self.commits.append(message)
        commit = "0" * 40
        return 200, {
            "commitUrl": f"{self.url}/datasets/{REPOSITORY}/commit/{commit}",
            "commitOid": commit,
        }


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(self.command)
        if self.command == "PUT" or self.headers["Authorization"] == f"Bearer {TOKEN}":
            status, reply = self.server.answer(self.command, self.path.partition("?")[0], body)
        else:
            status, reply = 401, {"error": "Invalid credentials"}
        data = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    do_POST = do_PUT = do_GET

    def log_message(self, *_):
        pass
