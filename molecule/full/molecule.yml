---
# The full wheel from upstream's source. It needs GitHub, about 40 GiB under /var/tmp, and hours, so it runs only by name.
platforms:
  - name: builder
provisioner:
  inventory:
    group_vars:
      all:
        tensorflow_version: "${TENSORSMITH_FULL_VERSION:-2.20.0}"
