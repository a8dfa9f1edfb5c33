"""A root that ran on a provider comes back on the same terms."""

from forkmux.agents.catalog import Catalog
from forkmux.agents.registry import specs
from forkmux.model.providers import Provider

SWITCH = specs()["claude"].endpoint_switch


def test_a_keyless_provider_that_ran_logged_out_is_not_revived_on_the_login():
    catalog = Catalog({"proxy": Provider("env ANTHROPIC_BASE_URL=http://127.0.0.1:1 claude")})
    account = catalog.get("proxy", {}).account()
    assert catalog.get("proxy", account.variables).environ[SWITCH] == "1"
