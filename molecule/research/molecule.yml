---
# A researcher's first day, with the real TensorFlow, Lmod, Slurm, Open MPI, Jupyter and Apptainer.
platforms:
  - name: node1
  - name: node2
provisioner:
  inventory:
    group_vars:
      all:
        tensorflow_prefix: /shared/tensorflow
        tensorflow_modulefiles: /shared/modules
        tensorflow_origin: pypi
        tensorflow_modules: [mpi/4.1, scipy-bundle]
        tensorflow_requirements: "{{ lookup('env', 'MOLECULE_SCENARIO_DIRECTORY') }}/files/requirements.txt"
        tensorflow_compiled_packages: ["doubler @ file:///shared/doubler-1.0.tar.gz"]
        tensorflow_checks: ["{{ lookup('env', 'MOLECULE_SCENARIO_DIRECTORY') }}/files/group_model.py"]
        tensorflow_downloads: node
