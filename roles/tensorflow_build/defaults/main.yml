---
tensorflow_build_prefix: /opt/tensorflow
tensorflow_build_compiler: ""
tensorflow_build_options: {}
tensorflow_build_repositories: {}
tensorflow_build_key: ""
tensorflow_build_work_dir: ""
tensorflow_build_jobs: 0
tensorflow_build_memory_mib: 0
tensorflow_build_offline: false
tensorflow_build_path: []
tensorflow_build_modules: []
tensorflow_build_toolkits: {}
tensorflow_build_container: {}
