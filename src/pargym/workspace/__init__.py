"""The loop in which a coding agent writes a policy, submits it, reads feedback and improves it."""
