"""A fork onto a host: what this machine sends, and what it keeps."""
