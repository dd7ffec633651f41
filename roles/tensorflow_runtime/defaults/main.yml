---
tensorflow_runtime_prefix: /opt/tensorflow
tensorflow_runtime_package: tensorflow
tensorflow_runtime_build_key: ""
tensorflow_runtime_build_copy: ""
tensorflow_runtime_wheel: ""
tensorflow_runtime_wheel_digest: ""
tensorflow_runtime_pip_packages: []
tensorflow_runtime_constraints: []
tensorflow_runtime_system_packages: []
tensorflow_runtime_instruction_sets: []
tensorflow_runtime_variant: default
tensorflow_runtime_default: true
tensorflow_runtime_node_class: default
tensorflow_runtime_class_flags: []
tensorflow_runtime_modules: []
tensorflow_runtime_conda_channel: conda-forge
