"""What the dashboard, the tree and `search` show."""
