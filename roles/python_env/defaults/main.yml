---
python_env_prefix: /opt/tensorflow
python_env_source: ""
python_env_package: tensorflow
python_env_constraints: []
python_env_modules: []
python_env_conda_channel: conda-forge
python_env_portable: false
