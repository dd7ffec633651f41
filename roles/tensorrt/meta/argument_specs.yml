---
argument_specs:
  main:
    short_description: Provide TensorRT
    description:
      - NVIDIA gives it only to registered users, so it comes from the site or from files. Its Python wheels are kept.
      - Versions stand side by side under the prefix. Sets C(tensorrt_result.path) and C(tensorrt_result.version).
    options:
      tensorrt_prefix:
        description: The installation folder on the node.
        type: str
        default: /opt/tensorflow
      tensorrt_version:
        description: The version that it must have. If empty, any.
        type: str
        default: ""
      tensorrt_path:
        description: The folder of the site's own copy, on the node. Nothing is then installed.
        type: str
        default: ""
      tensorrt_archives:
        description: Files on the controller to install from (tar, RPM or deb).
        type: list
        elements: str
        default: []
      tensorrt_conda_channel:
        description: The name or URL of conda-forge, or of a mirror of it.
        type: str
        default: conda-forge
