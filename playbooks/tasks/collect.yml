---
- name: Download on the controller, once  # noqa: run-once[task]
  tensorsmith.hpc._collect:
    needs: "{{ __needs }}"
    depot: "{{ __tensorsmith.reports }}/depot"
  run_once: true
  when: __needs is truthy
  vars:
    __needs: "{{ __tensorsmith.to_fetch | selectattr('stage', 'in', __stages) }}"
