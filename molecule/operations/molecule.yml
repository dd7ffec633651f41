---
# Every operator's playbook, with the small official wheel. And a build of a stand-in tree, cut off and resumed.
platforms:
  - name: builder
provisioner:
  playbooks:
    prepare: ../lab/kit.yml
scenario:
  test_sequence: [destroy, create, prepare, verify, destroy]
