---
# What all scenarios share. Each adds its own nodes and settings.
prerun: false
dependency:
  name: galaxy
  enabled: false
driver:
  name: default
  options:
    managed: true
provisioner:
  name: ansible
  env:
    ANSIBLE_COLLECTIONS_PATH: ${MOLECULE_PROJECT_DIRECTORY}/.collections
    ANSIBLE_SSH_CONTROL_PATH_DIR: ~/.ansible/cp/${MOLECULE_SCENARIO_NAME}
    ANSIBLE_PIPELINING: "true"
    ANSIBLE_CALLBACK_RESULT_FORMAT: yaml
    ANSIBLE_DISPLAY_SKIPPED_HOSTS: "false"
    PYTHONPATH: "${MOLECULE_PROJECT_DIRECTORY}/molecule:${MOLECULE_PROJECT_DIRECTORY}/tests:\
      ${MOLECULE_PROJECT_DIRECTORY}/.collections"
  playbooks:
    create: ../lab/create.yml
    converge: ../../site.yml
    destroy: ../lab/destroy.yml
  inventory:
    group_vars:
      all:
        lab: /var/tmp/tensorsmith-lab.{{ lookup('env', 'MOLECULE_SCENARIO_NAME') }}
        # Without the lab this file is missing, and ssh stops before it tries any address.
        ansible_ssh_common_args: -F {{ lab }}/ssh_config
        tensorflow_report_dir: "{{ lab }}/reports"
verifier:
  name: testinfra
  options:
    v: true
    rootdir: ${MOLECULE_PROJECT_DIRECTORY}
scenario:
  test_sequence: [destroy, create, prepare, converge, idempotence, verify, destroy]
