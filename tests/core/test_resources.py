"""A container's limits, read from files laid out as the kernel lays them out."""

import pytest

from graphcf import TooLargeError, resources
from graphcf.memory import require_memory

VERSION_2 = {
    "proc/self/cgroup": "0::/pod/app\n",
    "sys/fs/cgroup/pod/app/memory.max": "max\n",
    "sys/fs/cgroup/pod/app/cpu.max": "max 100000\n",
    "sys/fs/cgroup/pod/memory.max": "500000000\n",
    "sys/fs/cgroup/pod/memory.current": "300000000\n",
    "sys/fs/cgroup/pod/memory.stat": "anon 200000000\ninactive_file 100000000\n",
    "sys/fs/cgroup/pod/cpu.max": "250000 100000\n",
}
# Docker shows the host's name of the group, and mounts the group itself at the root.
VERSION_1 = {
    "proc/self/cgroup": "5:memory:/docker/abc\n3:cpu,cpuacct:/docker/abc\n",
    "sys/fs/cgroup/memory/memory.limit_in_bytes": "500000000\n",
    "sys/fs/cgroup/memory/memory.usage_in_bytes": "300000000\n",
    "sys/fs/cgroup/memory/memory.stat": "cache 150000000\ntotal_inactive_file 100000000\n",
    "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us": "250000\n",
    "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us": "100000\n",
}


@pytest.mark.parametrize("files", [VERSION_1, VERSION_2], ids=["version 1", "version 2"])
def test_a_cgroup_limits_memory_and_cores(files, tmp_path, monkeypatch):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(resources, "ROOT", tmp_path)
    assert (resources.usable_cores(64), resources.usable_cores(2)) == (3, 2)
    require_memory(3e8, "This", "do less")
    with pytest.raises(TooLargeError, match=r"0\.3 GB is free"):
        require_memory(4e8, "This", "do less")


def test_with_no_cgroup_the_machine_is_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(resources, "ROOT", tmp_path)
    assert resources.usable_cores(64) == 64
    assert resources.free_memory() > 4e8
