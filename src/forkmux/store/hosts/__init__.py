"""What is stored about other machines, and on a machine that others fork onto."""
