---
tensorflow_source_digest: ""
tensorflow_source_revision: ""
tensorflow_source_version: ""
tensorflow_source_patches: []
tensorflow_source_fixes: []
tensorflow_source_repositories: {}
tensorflow_source_path: []
tensorflow_source_cache: ""
