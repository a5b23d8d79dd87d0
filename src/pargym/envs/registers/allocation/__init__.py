"""Register allocation on a machine with a fixed number of registers: spills, copies and calls."""
