"""A Prefect server on loopback that lives exactly as long as the process that started it.

Usage: python -m earmark.flows.server_process PORT [SCRATCH_FOLDER]
"""

import os
import shutil
import sys
import threading


def _exit_with_parent(scratch: str | None) -> None:
    # The parent holds the other end, which closes however it dies, `kill -9` included.
    sys.stdin.buffer.read()
    if scratch:
        shutil.rmtree(scratch, ignore_errors=True)
    # SQLite survives this, and an orderly exit takes seconds and prints harmless tracebacks.
    os._exit(0)


def main(port: str, scratch: str | None = None) -> None:
    threading.Thread(target=_exit_with_parent, args=[scratch], daemon=True).start()
    import uvicorn
    from prefect.server.api.server import create_app

    app = create_app(ephemeral=scratch is not None, final=True)
    uvicorn.run(app, host="127.0.0.1", port=int(port), log_level="warning")


if __name__ == "__main__":
    main(*sys.argv[1:])
