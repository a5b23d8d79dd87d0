"""Reads a user's own problems: LLVM IR, three-address code and JSON."""
