"""What a job gets, under a real Slurm."""

SHOW = (
    "import os; print(os.uname().nodename, *os.sched_getaffinity(0), os.environ['TF_NUM_INTRAOP_THREADS'], "
    "'tcmalloc' in open('/proc/self/maps').read(), os.environ.get('LD_PRELOAD'))"
)


def job(lab, command):
    output = lab.node("node1", "scientist").check_output(f". /opt/tensorflow/activate && {command} python -c %s", SHOW)
    return sorted(output.splitlines())


def test_threads_and_allocator_follow_the_job_onto_another_node(lab):
    assert job(lab, "srun -w node2 -c 1") == ["node2 0 1 True None"]
    assert job(lab, "srun -w node2 -c 2") == ["node2 0 1 2 True None"]


def test_each_task_keeps_to_its_own_cpu_whether_slurm_binds_it_or_not(lab):
    for binding in ("none", "threads"):
        assert job(lab, f"srun -w node2 -n 2 --cpu-bind={binding} tensorsmith run --") == [
            "node2 0 1 True None",
            "node2 1 1 True None",
        ]


def test_a_user_can_do_without_the_allocator(lab):
    assert job(lab, "TENSORSMITH_ALLOCATOR=system")[0].endswith("False None")


def test_topology_works_on_the_node(lab):
    assert '"logical_cpus": 1,' in lab.node("node1", "scientist").check_output(
        "srun -c 1 /opt/tensorflow/bin/tensorsmith topology --json"
    )
