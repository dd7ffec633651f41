import pytest
import yaml
from _plan.parsing import KNOWN, is_relevant, nearest, parse
from fleet import ROOT, problem


def value(name, given):
    parsed = parse({f"tensorflow_{name}": given})
    assert parsed.problems == ()
    return getattr(parsed.base, name)


@pytest.mark.parametrize(
    ("name", "given", "meant"),
    [
        ("version", " v2.20.0 ", "2.20.0"),
        ("package", "tflite-runtime", "tflite_runtime"),
        ("compiler", "GCC", "gcc"),
        ("compiler", "clang@17", "clang-17"),
        ("libcxx", "Yes", True),
        ("xla", "auto", None),
        ("xla", "off", False),
        ("prefix", "~/tf/", "~/tf"),
        ("bazel_memory", "4 GiB", 4096),
        ("bazel_memory", 4096, 4096),
        ("modules", "gcc/12, foundation", ("gcc/12", "foundation")),
        ("modules", '["gcc/12"]', ("gcc/12",)),
        ("bazel_flags", "--copt=-g '--define=a=b c'", ("--copt=-g", "--define=a=b c")),
        ("pip_packages", "scipy>=1.11,<2, dask[array,bag]", ("scipy>=1.11,<2", "dask[array,bag]")),
        ("source_sha256", "sha256:" + "A" * 64, "a" * 64),
    ],
)
def test_a_value_means_what_was_meant(name, given, meant):
    assert value(name, given) == meant


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"version": 2.2}, 'Put it in quotes, as in "2.20.0"'),
        ({"python": 3.1}, "3.10 becomes 3.1"),
        ({"version": "latest"}, "Write a version such as"),
        ({"verison": "2.20.0"}, "Did you mean tensorflow_version?"),
        ({"origin": "pip"}, "source, pypi, wheel"),
        ({"prefix": "/opt/my tensorflow"}, "only letters, digits"),
        ({"prefix": "/opt/$(reboot)"}, "only letters, digits"),
        ({"prefix": "/"}, "Write a folder"),
        ({"prefix": "relative"}, "starts with /"),
        ({"compiler_flags": ["-march=native"]}, "tensorflow_march"),
        ({"pip_packages": ["--index-url=x"]}, "as pip would take it"),
        ({"modules": ["--force"]}, "no dash at the start"),
        ({"bazel_memory": 4}, "512 MiB or more"),
        ({"variants": {"../up": {}}}, "cannot name a variant"),
        ({"variants": {"a": {"orign": "pypi"}}}, "Did you mean origin?"),
        ({"variants": {"a": {"prefix": "/opt/a"}}}, "all variants share"),
        ({"container": "apptainer"}, "Write podman, docker"),
    ],
)
def test_a_bad_setting_gets_one_message_with_its_remedy(settings, words):
    assert words in problem(**settings)


def test_a_password_in_a_bad_value_is_not_repeated():
    assert "hunter2" not in problem(source="ftp://me:hunter2@example.org/a.tar.gz")


def test_a_variant_overrides_only_what_it_names():
    parsed = parse({"tensorflow_version": "2.20", "tensorflow_variants": {"stock": {"origin": "pypi"}, "own": None}})
    assert [(each.version, each.origin) for each in parsed.variants.values()] == [("2.20", "pypi"), ("2.20", "source")]


def test_a_name_far_from_every_setting_is_only_noted():
    parsed = parse({"tensorflow_serving_port": 8500})
    assert (parsed.problems, parsed.ignored) == ((), ("tensorflow_serving_port",))


def test_a_slip_in_the_prefix_is_seen_too():
    assert is_relevant("tensorflwo_version")
    assert not is_relevant("ansible_version")


def test_no_role_argument_is_a_setting_or_looks_like_a_slip():
    """An extra variable outranks a role's argument, so a shared name would undo the plan's mapping."""
    for spec in ROOT.glob("roles/tensorflow_*/meta/argument_specs.yml"):
        for name in yaml.safe_load(spec.read_text())["argument_specs"]["main"]["options"]:
            assert name.removeprefix("tensorflow_") not in KNOWN
            assert nearest(name) is None
