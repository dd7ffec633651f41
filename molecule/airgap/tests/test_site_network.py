"""A mirror with the site's own authority, behind a proxy that wants a password. Both are on the node's own network.

The build uses the tools that test_bundle.py has left on the node.
"""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from lab.wheels import official_wheel

ROOT = Path(__file__).parents[3]
PACKAGES = ("tflite-runtime==2.14.0", "numpy==1.26.4", "archspec==0.2.7", "flatbuffers==25.2.10", "iced-x86==1.21.0")
SERVE = """
import http.server, ssl
server = http.server.ThreadingHTTPServer(("127.0.0.1", 8443), http.server.SimpleHTTPRequestHandler)
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain("server.pem", "server.key")
server.socket = context.wrap_socket(server.socket, server_side=True)
server.serve_forever()
"""
CERTIFICATES = """
new='openssl req -x509 -newkey rsa:2048 -nodes -days 2'
$new -subj /CN=Site -keyout ca.key -out ca.pem
$new -subj /CN=mirror -CA ca.pem -CAkey ca.key -keyout server.key -out server.pem \\
    -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE
"""


@pytest.fixture(scope="module")
def site(lab, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    subprocess.run(["sh", "-ec", CERTIFICATES], cwd=folder, check=True, capture_output=True)
    (folder / "far").touch()
    for requirement in PACKAGES:
        (home := folder / "simple" / requirement.partition("=")[0]).mkdir(parents=True)
        shutil.copy(official_wheel(requirement, "3.11"), home)
    (folder / "proxy.conf").write_text(
        f'Listen 127.0.0.1\nPort 3128\nBasicAuth admin sesame\nLogFile "{folder}/proxy.log"\n'
    )
    inside = ["nsenter", f"--net={lab.state}/island-network"]
    servers = [
        subprocess.Popen([*inside, *command], cwd=folder, stderr=subprocess.DEVNULL)
        for command in ([sys.executable, "-c", SERVE], ["tinyproxy", "-d", "-c", "proxy.conf"])
    ]
    yield folder
    for server in servers:
        server.kill()
        server.wait()


def tunnels(site):
    return (site / "proxy.log").read_text().count('Established connection to host "127.0.0.1"')


def test_packages_come_from_the_mirror_through_the_proxy(lab, site):
    settings = {
        "tensorflow_origin": "pypi",
        "tensorflow_package": "tflite_runtime",
        "tensorflow_prefix": "~/mirrored",
        "tensorflow_index_url": "https://127.0.0.1:8443/simple",
        "tensorflow_proxy": "http://admin:sesame@127.0.0.1:3128",
    }
    assert "certificate" in lab.play("site.yml", succeeds=False, **settings).output
    before = tunnels(site)
    (lab.scratch / "site.yml").write_text("".join(f"{name}: {value}\n" for name, value in settings.items()))
    run = lab.play("site.yml", "-vvv", "-e", f"@{lab.scratch}/site.yml", tensorflow_ca_bundle=str(site / "ca.pem"))
    assert tunnels(site) > before
    assert "sesame" not in run.output
    assert lab.node("island").run("grep -rl admin:sesame /home/scientist/mirrored").stdout == ""
    assert not [path for path in lab.scratch.glob("reports/**/*.json") if "sesame" in path.read_text()]


def test_bazel_trusts_the_sites_authority_and_logs_in_to_the_proxy(lab, site, tmp_path):
    tree = shutil.copytree(ROOT / "molecule/faults/tree", tmp_path / "tree")  # a stand-in, with one download
    (tree / "WORKSPACE").write_text(
        (tree / "WORKSPACE").read_text().replace("http://127.0.0.1:8081", "https://127.0.0.1:8443")
    )
    build = 'genrule(name="_pywrap_tensorflow_interpreter_wrapper", srcs=["@far//file"], outs=["sum"], cmd="cp $< $@")'
    (tree / "tensorflow/lite/python/interpreter_wrapper/BUILD").write_text(build)
    before = tunnels(site)
    lab.play(
        "playbooks/build.yml",
        tensorflow_source=str(tree),
        tensorflow_package="tflite_runtime",
        tensorflow_compiler="clang",
        tensorflow_repository_overrides={
            n: str(lab.state / "kit/repositories" / n) for n in ("rules_cc", "rules_java")
        },
        tensorflow_proxy="http://admin:sesame@127.0.0.1:3128",
        tensorflow_ca_bundle=str(site / "ca.pem"),
    )
    assert tunnels(site) > before
    assert lab.node("island").run("grep -rlI admin:sesame /var/tmp/tensorsmith-scientist/*/build.log").stdout == ""
