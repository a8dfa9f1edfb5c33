"""The usual implementations of an adapter's parts, and what adapters share besides."""
