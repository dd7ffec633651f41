---
cudnn_prefix: /opt/tensorflow
cudnn_version: ""
cudnn_cuda: ""
cudnn_path: ""
cudnn_archives: []
cudnn_origin: auto
cudnn_mirror: ""
cudnn_accept_license: false
cudnn_conda_channel: conda-forge
