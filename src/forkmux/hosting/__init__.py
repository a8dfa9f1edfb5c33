"""The host's side of a fork onto another machine: `forkmux host serve`, which ssh starts.

It answers the requests of `core/hosts/requests.py`, and ends with its connection.
"""
