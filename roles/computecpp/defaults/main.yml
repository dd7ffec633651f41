---
computecpp_prefix: /opt/tensorflow
computecpp_path: ""
computecpp_archives: []
computecpp_conda_channel: conda-forge
