---
- name: Put the source in place
  tensorsmith.hpc._source:
    dest: "{{ tensorflow_source_dest }}"
    location: "{{ tensorflow_source_location }}"
    sha256: "{{ tensorflow_source_digest }}"
    ref: "{{ tensorflow_source_revision }}"
    version: "{{ tensorflow_source_version }}"
    patches: "{{ tensorflow_source_patches }}"
    fixes: "{{ tensorflow_source_fixes }}"
    repositories: "{{ tensorflow_source_repositories }}"
    cache: "{{ tensorflow_source_cache }}"
    path: "{{ tensorflow_source_path }}"
  register: tensorflow_source_result
