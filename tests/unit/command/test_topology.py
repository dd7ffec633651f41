"""Topology and placement, on real captures and on made-up machines."""

import os
import tarfile

import pytest
from _base.errors import Failure
from _cli.topology import describe
from _host.topology import Core, Topology, format_list, parse_list, read_topology
from _in_release import startup
from _nvidia.devices import visible_gpus
from _running import placement
from fleet import HARDWARE, needs_captures
from hypothesis import given
from hypothesis import strategies as st
from stand_ins import write

# Sockets, cores, CPUs and each NUMA node's CPUs, from hwloc's own expected output.
CAPTURES = {
    "32intel64-2p8co2t+8ve": (2, 16, "0-31", {0: "0-7,16-23", 1: "8-15,24-31"}),
    "32amd64-4s2n4c-cgroup2": (1, 6, "0-5", {0: "0-3", 1: "4-5", 2: "", 3: "", 4: "", 5: ""}),
    "16amd64-8n2c-cpusets": (6, 10, "0-3,5-6,12-15", {1: "2-3", 2: "5", 3: "6", 4: ""}),
    "offline-cpu0-node0": (2, 17, "4-20", {1: "5,7,9,11,13,15,17,19"}),
    "16em64t-4s2c2t-offlines": (4, 7, "0-1,3-4,6-12,15", {0: "0-1,3-4,6-12,15"}),
    "48amd64-4pa2n6c-sparse": (
        4,
        48,
        "0-47",
        {n: f"{6 * i}-{6 * i + 5}" for i, n in enumerate((0, 1, 2, 33, 34, 45, 72, 73))},
    ),
    "20em64t-hybrid-1p6c2t+2ca4co1t": (1, 14, "0-19", {0: "0-19"}),
    "fakeheteromemtiers": (1, 6, "0-5", {0: "0-1", 1: "2-3", 2: "4-5", 4: "", 6: "", 8: "", 9: ""}),
    "nvidiagpunumanodes": (2, 8, "0-15,88-103", {0: "0-15", 8: "88-103"}),
    "128arm-2pa2n8cluster4co": (2, 128, "0-127", {n: f"{32 * n}-{32 * n + 31}" for n in range(4)}),
}


def machine(root, sockets=2, nodes=1, cores=4, threads=2, **more):
    """Made up. `nodes` and `cores` are for each socket and node. Siblings are numbered as Linux does on x86."""
    total, files = sockets * nodes * cores, {}
    for node in range(sockets * nodes):
        own = [[core + total * thread for thread in range(threads)] for core in range(node * cores, (node + 1) * cores)]
        files[f"sys/devices/system/node/node{node}/cpulist"] = format_list(cpu for core in own for cpu in core)
        for siblings in own:
            for cpu in siblings:
                folder = f"sys/devices/system/cpu/cpu{cpu}/topology"
                files[f"{folder}/thread_siblings"] = f"{sum(1 << each for each in siblings):x}"
                files[f"{folder}/physical_package_id"] = str(node // nodes)
    return str(write(root, files | more))


@needs_captures
@pytest.mark.parametrize("name", CAPTURES)
def test_every_capture(name, tmp_path):
    with tarfile.open(HARDWARE / f"hwloc/{name}.tar.bz2") as archive:
        wanted = [each for each in archive if "/cache/" not in each.name and "/memory" not in each.name]
        archive.extractall(tmp_path, wanted, filter="tar")
    facts = describe(str(next(tmp_path.iterdir())))
    assert (facts["sockets"], facts["physical_cores"], facts["cpus"], facts["node_cpus"]) == CAPTURES[name]
    assert (facts["numa_nodes"], facts["efficiency_cores"]) == (len(CAPTURES[name][3]), 8 * ("hybrid" in name))


@needs_captures
@pytest.mark.parametrize("path", sorted(HARDWARE.glob("cpuinfo/linux-*")), ids=lambda path: path.name)
def test_every_cpu_is_named_as_archspec_does(path, tmp_path):
    name = describe(machine(tmp_path, 1, 1, 1, 1, **{"proc/cpuinfo": path.read_text()}))["microarchitecture"]
    assert name.removesuffix("le") == path.name.split("-")[-1].removesuffix("le")


def test_a_job_step_under_cgroup_v2_with_a_quota(tmp_path):
    files = {
        "proc/self/cgroup": "0::/job/step",
        "sys/fs/cgroup/job/cpuset.cpus.effective": "4-6,12-14",
        "sys/fs/cgroup/job/cpuset.mems.effective": "1",
        "sys/fs/cgroup/job/step/cpu.max": "250000 100000",
        "sys/devices/system/cpu/cpu14/online": "0",
    }
    facts = describe(machine(tmp_path, **files))
    assert [facts[key] for key in ("sockets", "physical_cores", "logical_cpus", "numa_nodes", "cpu_quota")] == [
        1,
        3,
        5,
        1,
        2.5,
    ]


def test_a_four_core_job_on_a_128_core_node_gets_four_threads(tmp_path, monkeypatch):
    root = machine(tmp_path, cores=64)
    monkeypatch.setattr(os, "cpu_count", lambda: 256)
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "2")  # the mask is truer
    monkeypatch.setattr(os, "sched_getaffinity", lambda _pid: parse_list("8-11,136-139"))
    assert (startup.usable_cores(root), startup.usable_cpus(root)) == (4, 8)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _pid: set(range(256)))  # a cluster that confines nothing
    assert startup.usable_cores(root) == 2


@given(st.integers(1, 3), st.integers(1, 3), st.integers(1, 5), st.integers(1, 2), st.data())
def test_instances_get_disjoint_whole_cores(tmp_path_factory, sockets, nodes, cores, threads, data):
    topology = read_topology(machine(tmp_path_factory.mktemp("m"), sockets, nodes, cores, threads))
    assert (len(topology.cores), len(topology.nodes)) == (sockets * nodes * cores, sockets * nodes)
    count = data.draw(st.integers(1, len(topology.cores)))
    places = placement.split(topology, count)
    assert len(places) == count
    assert sorted(cpu for place in places for cpu in place.cpus) == sorted(topology.cpus)
    assert all(sum(bool(place.cpus & set(core.cpus)) for place in places) == 1 for core in topology.cores)
    assert all(place.cpus and (len(place.memory) == 1 or count < len(topology.nodes)) for place in places)


@pytest.mark.parametrize(
    ("cpus", "node", "words"),
    [
        ("3-1", None, "not a list"),
        ("0,99", None, "may not use CPU 99"),
        ("", 7, "Choose among 0-1"),
        ("0", 1, "has no CPU"),
    ],
)
def test_a_binding_outside_the_allocation_is_refused(tmp_path, cpus, node, words):
    with pytest.raises(Failure, match=words):
        placement.narrow(read_topology(machine(tmp_path)), cpus, node)


def test_slurms_tasks_keep_to_their_own_cpus_and_nearest_gpu(tmp_path):
    whole = read_topology(machine(tmp_path, threads=1))
    gpus = {"0": 0, "1": 0, "2": 1, "3": 1}
    unbound = placement.slurm_places(whole, whole, 4, {"SLURM_CPUS_ON_NODE": "8"})
    assert [format_list(place.cpus) for place in unbound] == ["0-1", "2-3", "4-5", "6-7"]
    cyclic = {"SLURM_CPUS_ON_NODE": "8", "SLURM_LOCALID": "1", "SLURM_CPU_BIND_LIST": "0x03,0x30,0x0C,0xC0"}
    bound = placement.slurm_places(whole, whole.only([4, 5]), 4, cyclic)
    assert (bound[1].cpus, placement.assign_gpus(bound, gpus)) == ({4, 5}, ["0", "2", "1", "3"])
    assert placement.assign_gpus(placement.by_node(whole), gpus) == ["0,1", "2,3"]
    assert sorted(placement.assign_gpus([unbound[0]] * 4, gpus)) == list(gpus)  # none idle, although two are far


def test_gpus_are_numbered_as_cuda_does_in_a_job_that_may_open_only_some(tmp_path):
    files = {"dev/nvidia1": "", "dev/nvidia2": ""}
    for minor, node in enumerate((0, 1, -1)):
        files[f"proc/driver/nvidia/gpus/0000:0{minor}:00.0/information"] = (
            f"GPU UUID: \t GPU-{minor}\nDevice Minor: \t {minor}"
        )
        files[f"sys/bus/pci/devices/0000:0{minor}:00.0/numa_node"] = str(node)
    root = str(write(tmp_path, files))
    assert visible_gpus({}, root) == {"0": 1, "1": None}
    assert visible_gpus({"CUDA_VISIBLE_DEVICES": "GPU-1"}, root) == {"GPU-1": 1}
    assert visible_gpus({"CUDA_VISIBLE_DEVICES": "NoDevFiles"}, root) == {}


def test_a_quota_limits_threads_and_pins_no_job_to_the_first_cores():
    cores = tuple(Core((n, n + 8), n // 4, n // 4) for n in range(8))
    for places in (placement.by_node(Topology(cores, (0, 1), 2.0)), placement.split(Topology(cores, (0, 1), 2.0), 2)):
        assert [(len(each.cpus), set(each.memory), each.share) for each in places] == [(8, {0}, 1), (8, {1}, 1)]
    assert [each.share for each in placement.by_node(Topology(cores, (0, 1), 1.5))] == [1]
    assert [each.share for each in placement.by_node(Topology(cores, (0, 1)))] == [0, 0]
