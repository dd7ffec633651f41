---
argument_specs:
  main:
    short_description: Provide oneMKL and Intel OpenMP
    description:
      - Versions stand side by side under the prefix.
      - Sets C(mkl_result.path), which is its MKLROOT, and C(version), C(library_dir) and C(openmp) beside it.
    options:
      mkl_prefix:
        description: The installation folder on the node.
        type: str
        default: /opt/tensorflow
      mkl_version:
        description: The version to install. If empty, the one that is tested.
        type: str
        default: ""
      mkl_path:
        description: The site's MKLROOT, on the node. Nothing is then installed.
        type: str
        default: ""
