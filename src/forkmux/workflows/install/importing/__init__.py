"""`forkmux import`: taking over what lemux and forklane knew. Their files are only read."""
