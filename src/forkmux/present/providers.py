"""Providers, and their health."""

from forkmux.workflows.providers.provider_health import Health


def health_summary(health: Health) -> str:
    if not health.installed:
        return "not installed"
    login = {True: "logged in", False: "logged out", None: "login unknown"}[health.logged_in]
    return f"{login}, not detected" if health.detected is False else login
