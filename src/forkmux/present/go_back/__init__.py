"""What `log`, `blame`, `bisect` and `rewind` tell."""
