---
# The header matrix: small programs against official wheels' headers, with the plan's compilers, flags and edits.
platforms:
  - name: node
scenario:
  test_sequence: [destroy, create, verify, destroy]
