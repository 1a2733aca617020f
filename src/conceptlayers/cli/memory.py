"""How much memory this process may still take. psutil knows only the whole machine's."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

_MEMBERSHIP, _CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# By the controller's name in cgroup v2 and v1: the limit's file, and the figure for what is in use.
# That figure leaves out cached files, which Linux drops when it needs the room.
_ACCOUNTS = {"": ("memory.max", "anon"), "memory": ("memory.limit_in_bytes", "total_rss")}


def available_memory() -> int:
    """In bytes, the least that the machine, a container or a Slurm job has left."""
    import psutil

    left = [psutil.virtual_memory().available, *_left_in_cgroups()]
    # Some clusters set no cgroup, and kill a job that they find over its limit.
    per_cpu, cpus, per_node = (
        int(os.environ.get(f"SLURM_{name}") or 0)
        for name in ("MEM_PER_CPU", "CPUS_ON_NODE", "MEM_PER_NODE")
    )
    if megabytes := per_node or per_cpu * cpus:
        left.append(megabytes * 2**20 - psutil.Process().memory_info().rss)
    return min(left)


def _left_in_cgroups() -> Iterator[int]:
    """Yield what is left under the limit of this process's control group, and of each above it."""
    lines = _MEMBERSHIP.read_text(encoding="utf-8").splitlines() if _MEMBERSHIP.exists() else []
    groups = {name: PurePosixPath(path) for _, name, path in (x.split(":", 2) for x in lines)}
    for name in groups.keys() & _ACCOUNTS.keys():
        limit, used = _ACCOUNTS[name]
        for group in (groups[name], *groups[name].parents):
            folder = _CGROUPS / name / group.relative_to("/")
            with suppress(OSError, ValueError):  # No such group is in view, or its limit is "max".
                most = int((folder / limit).read_bytes())
                figures = (folder / "memory.stat").read_text(encoding="utf-8").split()
                yield most - int(figures[figures.index(used) + 1])
