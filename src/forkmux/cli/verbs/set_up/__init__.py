"""The verbs that install, configure and check forkmux."""
