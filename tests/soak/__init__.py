"""Seeded random use of forkmux, with faults mixed in. tests/faults/test_soak.py runs it.

An episode takes steps in one throwaway account. Each step says what it may change, and
`invariants` then holds everything else to be as it was.
"""

import pytest

pytest.register_assert_rewrite("soak.episode", "soak.faults", "soak.invariants", "soak.steps")
