"""The generators of `spill-N` and `function-N`. What they draw must never change."""
