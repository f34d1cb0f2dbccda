"""The batch routes of the loopback LLM server, for both providers."""

import email
import json
import threading
from dataclasses import dataclass, field
from datetime import UTC, datetime
from urllib.parse import parse_qs

_ROUTES = {"/v1/messages/batches": "anthropic", "/v1/batches": "openai"}


@dataclass
class Failure:
    status: int
    message: str = "Scripted failure"
    code: str = "error"
    headers: dict = field(default_factory=lambda: {"retry-after-ms": "1"})


@dataclass
class Batch:
    id: str
    provider: str
    outcomes: dict
    metadata: dict | None = None
    refusal: str | None = None
    created: datetime = field(default_factory=lambda: datetime.now(UTC))
    looks: int = 0


class BatchDesk:
    """Runs a batch's requests when it is submitted, and says that it has ended at a second look."""

    def __init__(self, run):
        self.origin = None
        self.offered = True
        self.submitted = []
        self.held = False
        """While set, no batch ends."""
        self.before_submit = lambda: None
        self.after_submit = lambda batch: None
        """Either may return a `Failure`, which is sent in place of the batch."""
        self._run = run
        self._files = {}
        self._lock = threading.Lock()

    def serves(self, path):
        return self.offered and path.startswith((*_ROUTES, "/v1/files"))

    def post(self, path, headers, data):
        if path == "/v1/files":
            return self._upload(headers, data)
        if failure := self.before_submit():
            return failure
        provider, body = _ROUTES[path], json.loads(data)
        if provider == "anthropic":
            entries = [(entry["custom_id"], entry["params"]) for entry in body["requests"]]
        else:
            lines = [json.loads(line) for line in self._files[body["input_file_id"]].splitlines()]
            if any(line["url"] != body["endpoint"] for line in lines):
                return Failure(400, "A line's url is not the batch's endpoint")
            entries = [(line["custom_id"], line["body"]) for line in lines]
        if len({key for key, _ in entries if len(key) <= 64}) != len(entries) or not entries:
            return Failure(400, "Each request needs a short custom_id of its own")
        outcomes = {key: self._run(provider, headers, request) for key, request in entries}
        with self._lock:
            batch = Batch(f"batch_{len(self.submitted)}", provider, outcomes, body.get("metadata"))
            self.submitted.append(batch)
        return self.after_submit(batch) or self._describe(batch)

    def get(self, url):
        if url.path in _ROUTES:
            query = parse_qs(url.query)
            listed = [self._describe(batch) for batch in reversed(self.submitted)]
            for after in query.get("after") or query.get("after_id") or ():
                listed = listed[[batch["id"] for batch in listed].index(after) + 1 :]
            return {"data": listed[: int(query["limit"][0])]}
        name = next(part for part in url.path.split("/") if part.startswith("batch_"))
        batch = next((each for each in self.submitted if each.id == name.split("-")[0]), None)
        if batch is None:
            return Failure(404, "No such batch")
        if url.path.endswith(("/results", "/content")):
            return _results(batch, errors=name.endswith("-errors"))
        batch.looks += 1
        return self._describe(batch)

    def _upload(self, headers, data):
        head = f"content-type: {headers['content-type']}\r\n\r\n".encode()
        form = {
            part.get_param("name", header="content-disposition"): part.get_payload(decode=True)
            for part in email.message_from_bytes(head + data).get_payload()
        }
        if form["purpose"] != b"batch":
            return Failure(400, "Wrong purpose")
        with self._lock:
            name = f"file-{len(self._files)}"
            self._files[name] = form["file"]
        return {"id": name}

    def _describe(self, batch):
        ended = batch.looks > 1 and not self.held
        if batch.provider == "anthropic":
            results = f"{self.origin}/v1/messages/batches/{batch.id}/results"
            return {
                "id": batch.id,
                "created_at": batch.created.isoformat(),
                "processing_status": "ended" if ended else "in_progress",
                "request_counts": {"succeeded" if ended else "processing": len(batch.outcomes)},
                "results_url": results if ended else None,
            }
        return {
            "id": batch.id,
            "created_at": int(batch.created.timestamp()),
            "status": "failed" if batch.refusal else "completed" if ended else "in_progress",
            "errors": batch.refusal and {"data": [{"message": batch.refusal}]},
            "metadata": batch.metadata,
            "output_file_id": f"{batch.id}-output" if ended else None,
            "error_file_id": f"{batch.id}-errors" if ended else None,
        }


def _results(batch, errors):
    lines = []
    # Neither provider keeps the order.
    for key, outcome in reversed(batch.outcomes.items()):
        failed = isinstance(outcome, Failure)
        body = {"error": {"message": outcome.message}} if failed else outcome
        if batch.provider == "anthropic":
            result = (
                {"type": "errored", **body} if failed else {"type": "succeeded", "message": body}
            )
            lines.append({"custom_id": key, "result": result})
        elif failed == errors:
            response = {"status_code": outcome.status if failed else 200, "body": body}
            lines.append({"custom_id": key, "response": response, "error": None})
    return "".join(json.dumps(line) + "\n" for line in lines).encode()
