---
# The manual's page on a typical site, from an empty folder to the first job.
platforms:
  - name: head
  - name: cpu01
  - name: gpu01
scenario:
  test_sequence: [destroy, create, prepare, verify, destroy]
