---
- name: Survey the node
  tensorsmith.hpc._survey:
  register: survey_result
