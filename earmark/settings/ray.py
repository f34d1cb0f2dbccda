"""Settings of runs on several machines."""

import re

from pydantic import field_validator

from earmark.settings.section import Section


class RaySettings(Section):
    """Runs the models of the BLAB tasks on a Ray cluster. Needs the extra "ray"."""

    address: str = ""
    """The head node of a running cluster, as "HOST:6379". With "", all runs on this machine."""

    @field_validator("address")
    @classmethod
    def _names_a_head_node(cls, address: str) -> str:
        # Ray takes "auto" and "local" as leave to start a cluster of its own.
        if address and not re.fullmatch(r"([\w.-]+|\[[\da-fA-F:]+\]):\d{1,5}", address):
            raise ValueError('give the head node as HOST:PORT, such as "10.0.0.1:6379"')
        return address
