"""An adapter for each agent, behind the interface in `base`."""

# These load on first use, so that `passing_through` can do without them.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from forkmux.agents.agent import Adapter, Agent, Home, Part
    from forkmux.agents.base import Handle, Instance
    from forkmux.agents.spec import Ability, AgentSpec, names
else:
    _MODULES = {
        **dict.fromkeys(("Adapter", "Agent", "Home", "Part"), "agent"),
        **dict.fromkeys(("Handle", "Instance"), "base"),
        **dict.fromkeys(("Ability", "AgentSpec", "names"), "spec"),
    }

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from importlib import import_module

        globals()[name] = getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
        return globals()[name]
