# A Prefect worker that serves Earmark's deployments. See docs/prefect.md.
FROM python:3.11-slim-bookworm

ENV PYTHONUNBUFFERED=1 \
    EARMARK_WORKSPACE=/data/workspace \
    XDG_CACHE_HOME=/data/cache \
    XDG_STATE_HOME=/data/state

WORKDIR /src
COPY . .
RUN pip install --no-cache-dir --constraint constraints.txt . \
    && useradd --create-home --uid 1000 earmark \
    && install --directory --owner earmark /data

USER 1000
WORKDIR /data
VOLUME /data
ENTRYPOINT ["earmark"]
CMD ["serve"]
