"""What `continue` and `usage` show."""
