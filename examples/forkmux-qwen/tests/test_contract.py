import pytest

from forkmux.testing import contract


@pytest.mark.parametrize("check", contract.checks("qwen"))
def test_contract(check):
    contract.verify("qwen", check)
