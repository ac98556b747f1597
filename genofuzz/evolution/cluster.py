"""What is particular to Dask: getting the fitness to every worker, also to one that joins later."""

from collections.abc import Callable
from typing import Any

from distributed import WorkerPlugin


class _Resident(WorkerPlugin):
    def __init__(self, install: Callable[[], object], remove: Callable[[], object]) -> None:
        self.install, self.remove = install, remove

    def setup(self, worker: Any) -> None:
        self.install()

    def teardown(self, worker: Any) -> None:
        self.remove()


def settle(client: Any, name: str, install: Callable[[], object], remove: Callable[[], object]) -> Callable[[], None]:
    """Call `install` on each worker, and return what calls `remove` there.

    As a task's argument, the fitness would draw the tasks to the workers that already hold it.
    """
    client.register_plugin(_Resident(install, remove), name=name)

    def leave() -> None:
        if client.status == "running":
            client.unregister_worker_plugin(name)

    return leave
