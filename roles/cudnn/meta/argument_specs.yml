---
argument_specs:
  main:
    short_description: Provide cuDNN
    description:
      - A cuDNN that was made for another CUDA is refused.
      - Versions stand side by side under the prefix. Sets C(cudnn_result.path) and C(cudnn_result.version).
    options:
      cudnn_prefix:
        description: The installation folder on the node.
        type: str
        default: /opt/tensorflow
      cudnn_version:
        description: The version. A download needs the full one, such as V(8.9.7.29).
        type: str
        default: ""
      cudnn_cuda:
        description: The version of CUDA that cuDNN must suit.
        type: str
        default: ""
      cudnn_path:
        description: The folder of the site's own copy, on the node. Nothing is then installed.
        type: str
        default: ""
      cudnn_archives:
        description: Files on the controller to install from (tar, RPM or deb).
        type: list
        elements: str
        default: []
      cudnn_origin:
        description: Where a download may come from. V(auto) tries NVIDIA, then conda-forge.
        type: str
        choices: [auto, nvidia, conda-forge]
        default: auto
      cudnn_mirror:
        description: A mirror of NVIDIA's C(compute) download folder.
        type: str
        default: ""
      cudnn_accept_license:
        description: Whether you accept NVIDIA's licences, without which nothing is downloaded.
        type: bool
        default: false
      cudnn_conda_channel:
        description: The name or URL of conda-forge, or of a mirror of it.
        type: str
        default: conda-forge
