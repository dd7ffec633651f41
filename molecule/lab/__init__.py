"""The test lab: throw-away Debian nodes in namespaces, and what the scenarios compile on them."""
