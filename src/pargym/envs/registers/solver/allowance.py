"""Searches are bounded by work, not time, so a busy machine finds the same par as an idle one."""

from dataclasses import dataclass


@dataclass
class Allowance:
    """Units of work that several searches draw on in turn."""

    left: int

    def spend(self, work: int) -> bool:
        """Take `work`, and say whether there was that much."""
        self.left -= work
        return self.left >= 0
