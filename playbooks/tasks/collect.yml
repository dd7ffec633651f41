---
- name: Download on the controller, once  # noqa: run-once[task]
  tensorsmith.hpc._collect:
    downloads: "{{ __downloads }}"
    depot: "{{ __tensorsmith.reports }}/depot"
  run_once: true
  when: __downloads is truthy
  vars:
    __downloads: "{{ __tensorsmith.to_fetch | selectattr('stage', 'in', __stages) }}"
