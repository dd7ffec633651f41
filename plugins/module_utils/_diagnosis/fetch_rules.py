"""Failures while a build is configured and its dependencies are fetched."""

from __future__ import annotations

from .rules import Followed, Match, Role, Rule, signs

# When pip cannot reach its index, it gives the reason in warnings and then says that the package does not exist.
_PIP_GAVE_UP = Match(("no matching distribution found", "could not find a version that satisfies"))
_NOT_FETCHED = ("download", "download-refused", "pip-unresolved")
_NO_NETWORK = (
    "unknown host",
    "unknownhostexception",
    "could not resolve host",
    "name or service not known",
    "temporary failure in name resolution",
    "temporary failure resolving",
    "dial tcp ... no such host",
    "no route to host",
    "network is unreachable",
)
_UNTRUSTED = (
    "pkix path building failed",
    "pkix path validation failed",
    "unable to find valid certification path",
    "trustanchors parameter must be non-empty",
    "certificate_verify_failed",
    "certificate verify failed",
    "server certificate verification failed",
    "ssl certificate problem",
    "certificate signed by unknown authority",
    "invalid peer certificate",
)
_BAD_PROXY = (
    "unable to tunnel through proxy",
    "proxy authentication required",
    "proxy address ... is not a valid url",
    "could not resolve proxy",
    "cannot connect to proxy",
    "unable to connect to proxy",
    "from proxy after connect",
    "connect tunnel failed",
    "tunnel connection failed",
    "proxyconnect tcp",
)
_TRANSIENT = (
    *(f"error downloading ... {why}" for why in ("timed out", "connection reset", "premature eof", "bytes read")),
    *(
        f"{client} {status}"
        for client in ("get returned", "http error", "returned error:")
        for status in ("5##", "429")
    ),
    *(f"curl: ({status})" for status in (18, 28, 52, 56)),
    "readtimeouterror",
    "rpc failed; curl",
    "fatal: early eof",
)


def _also_in_pip(kind: str, cause: str, remedy: str, phrases: tuple[str, ...], *explains: str) -> tuple[Rule, Rule]:
    return (
        Rule(kind, cause, remedy, (Match(phrases, unless=("nccl", "grpc_status", "/job:")),), explains=explains),
        Rule(kind, cause, remedy, (Match(phrases, warnings=True),), needs=_PIP_GAVE_UP, explains=explains),
    )


FETCH_RULES = (
    Rule(
        "bazel-version",
        "This source tree wants another version of Bazel.",
        "Use the version in the tree's .bazelversion. Tensorsmith does so if tensorflow_bazel is unset.",
        signs(
            "trying to build requires bazel",
            "please downgrade your bazel",
            "please upgrade your bazel",
            "current bazel version is ... expected at least",
            "bazel version ... is not compatible with module",
        ),
        explains=("bazel-option",),
    ),
    Rule(
        "configure-prompt",
        "configure asked a question and got no usable answer.",
        "Set the environment variable that answers that question, and run configure with /dev/null as input.",
        (
            Match(("setting was provided ... times in a row",)),
            Match(
                ("please specify the", "please specify a list", "please input the", "do you wish to", "[default is"),
                unless=("configuration finished",),
                last=1,
            ),
            Match(("[y/n]",), shape=r"\]:?\s{0,8}$", last=1),
        ),
    ),
    Rule(
        "hermetic-python-unsupported",
        "This release has no lock file for that version of Python.",
        "Set tensorflow_python (HERMETIC_PYTHON_VERSION) to a version that has a requirements_lock file in the tree.",
        signs("could not find requirements_lock", "could not find ... file matching specified python version"),
    ),
    Rule(
        "hermetic-cuda-version",
        "This release does not list that version of CUDA or cuDNN.",
        "Set tensorflow_cuda_version or tensorflow_cudnn_version (HERMETIC_CUDA_VERSION, HERMETIC_CUDNN_VERSION) to "
        "a version that the line lists, spelt in full, or use a local toolkit through tensorflow_cuda_path.",
        signs("supported cuda versions are", "supported cudnn versions are", "please provide a supported version in"),
    ),
    Rule(
        "hermetic-toolchain",
        "The tree's rules cannot download that version of the compiler for this platform.",
        "Choose a version of Clang that the line lists, or build with a local one (tensorflow_compiler, which is "
        "Bazel's --config=clang_local).",
        signs("ensure llvm ... support is added prior to use"),
    ),
    Rule(
        "cuda-wheel-config",
        "A CUDA wheel was requested without the configuration that leaves CUDA's libraries out of it.",
        "Add --config=cuda_wheel to the Bazel command (tensorflow_bazel_flags).",
        signs("wheel ... be built with cuda dependencies"),
        followed=(
            Followed(
                "The command has --config=cuda_wheel, but a later option undoes it. Put it after --config=cuda.",
                options=("--config=cuda_wheel",),
            ),
        ),
    ),
    Rule(
        "tensorrt",
        "TensorRT's headers were not found, or this build has no TF-TRT.",
        "Build 2.17 or older with tensorflow_tensorrt and tensorflow_tensorrt_path, or do without TensorRT.",
        signs(
            "could not find any nvinfer",
            "could not find any nvinferversion",
            "could not find any libnvinfer",
            "nvinfer.h ... no such file",
            "built with tensorrt support enabled",
            "op type not registered ... createtrtresourcehandle",
            "op type not registered ... trtengineop",
        ),
        explains=("cuda-not-found",),
    ),
    Rule(
        "cuda-not-found",
        "The build did not find a part of CUDA, cuDNN or NCCL in the version that it was given.",
        "Point tensorflow_cuda_path and tensorflow_cudnn_path (TF_CUDA_PATHS) at folders with headers and libraries.",
        signs(
            *(f"could not find any {part}" for part in ("cuda", "cudnn", "cublas_api", "nccl", "nvcc", "cupti")),
            *(f"could not find any lib{part}" for part in ("cudart", "cudnn", "cublas", "nccl", "cupti")),
            "cuda configuration error",
            "inconsistent cuda toolkit path",
            "no library found under",
        ),
    ),
    *_also_in_pip(
        "tls-trust",
        "The server's certificate is not trusted, as behind a proxy that inspects TLS.",
        "Add the site's CA to the system's bundle, or name it in tensorflow_ca_bundle (SSL_CERT_FILE). Bazel has a "
        "trust store of its own: --host_jvm_args=-Djavax.net.ssl.trustStore=FILE. Keep verification on.",
        _UNTRUSTED,
        *_NOT_FETCHED,
    ),
    *_also_in_pip(
        "proxy",
        "The proxy refused the request, or its address is wrong.",
        "Write https_proxy as http://HOST:PORT, with the login if it needs one. If Bazel still cannot log in, fetch "
        "on another host and build offline.",
        _BAD_PROXY,
        "offline",
        *_NOT_FETCHED,
    ),
    Rule(
        "checksum",
        "A download differs from its pinned hash: the file was damaged, or the server has regenerated it.",
        "Fetch the file again, or supply a good copy through --distdir (tensorflow_bazel_flags). Keep the hash.",
        signs(
            "checksum was ... but wanted",
            "does not match expected sha",
            "do not match the hashes from the requirements",
            "checksum mismatch",
            "error extracting ... unexpected end",
            "error extracting ... not in gzip format",
            "computed checksum did not match",
            "hash mismatch for",
        ),
        explains=_NOT_FETCHED,
    ),
    *_also_in_pip(
        "offline",
        "This host cannot reach the server: the name does not resolve, or there is no route.",
        "Set tensorflow_proxy (https_proxy), or fetch on a connected host and supply the files through "
        "--repository_cache, --distdir or tensorflow_repository_overrides.",
        _NO_NETWORK,
        *_NOT_FETCHED,
    ),
    *_also_in_pip(
        "download",
        "A download timed out or was cut short, or the server was overloaded.",
        "Run again: finished downloads are kept. If it persists, check the proxy and firewall, or use --distdir.",
        _TRANSIENT,
        "pip-unresolved",
    ),
    Rule(
        "download-refused",
        "The server does not have the file, or will not give it out. Trying again will not help.",
        "Check the URL and any mirror or login, or supply the file through --distdir (tensorflow_bazel_flags).",
        signs(
            *(f"error downloading ... get returned {status}" for status in (401, 403, 404, 410)),
            "curl: (22) ... error: 40#",
        ),
    ),
    Rule(
        "download",
        "A download failed.",
        "Run again: finished downloads are kept. If it persists, try the URL with curl on the same host.",
        signs("error downloading", "all mirrors are down", "could not download bazel", "curl: (7)"),
        role=Role.SYMPTOM,
    ),
    Rule(
        "bazel-option",
        "Bazel does not know a flag or a --config name.",
        "Correct tensorflow_bazel_flags or the .bazelrc. Flags and names differ between releases.",
        signs(
            "error: ... :: unrecognized option",
            "error: unrecognized option: --",
            "unknown startup option",
            "is not defined in any .rc file",
        ),
    ),
    Rule(
        "patch",
        "A patch does not fit the source.",
        "Rebase the patch on this release. If the release has that change already, take it out of tensorflow_patches.",
        signs("patch does not apply", "hunk ... failed at", "error applying patch", "cannot apply patch"),
    ),
)
