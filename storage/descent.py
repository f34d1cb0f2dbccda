"""Which results owe their existence to some content."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Descent:
    key: str
    digest: str
    inputs: set[str]
    """Ids of content, and the keys or digests of other results."""


def made_only_from(content: Collection[str], results: Sequence[Descent]) -> list[str]:
    """The keys of the results that could not be made without the content, ancestors first.

    Two recordings can give the same value, such as "no ads". What rests on it stays as long as
    the other recording gives it.
    """
    users = defaultdict(list)
    for result in results:
        for name in result.inputs:
            users[name].append(result)
    suspects: dict[str, Descent] = {}
    reached = list(content)
    for name in reached:
        for result in users[name]:
            if result.key not in suspects:
                suspects[result.key] = result
                reached += [result.key, result.digest]
    lost = set(reached) - {result.digest for result in results if result.key not in suspects}
    lost.update(content)
    while cleared := [result for result in suspects.values() if lost.isdisjoint(result.inputs)]:
        for result in cleared:
            del suspects[result.key]
            lost -= {result.key, result.digest}
    return list(suspects)
