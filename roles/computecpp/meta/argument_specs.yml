---
argument_specs:
  main:
    short_description: Provide ComputeCpp, for the SYCL builds of TensorFlow 2.3 and older
    description:
      - ComputeCpp comes from the site or from the admin's archive.
      - Versions stand side by side under the prefix. Sets C(computecpp_result.path) and C(computecpp_result.version).
    options:
      computecpp_prefix:
        description: The installation folder on the node.
        type: str
        default: /opt/tensorflow
      computecpp_path:
        description: The folder of the site's own copy, on the node. Nothing is then installed.
        type: str
        default: ""
      computecpp_archives:
        description: Files on the controller to install from (tar, RPM or deb).
        type: list
        elements: str
        default: []
      computecpp_conda_channel:
        description: The name or URL of conda-forge, or of a mirror of it.
        type: str
        default: conda-forge
