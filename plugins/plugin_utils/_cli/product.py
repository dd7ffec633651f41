"""Tensorsmith's own version. Nodes have no galaxy.yml to read it from, so a test keeps the two equal."""

VERSION = "0.3.0"
