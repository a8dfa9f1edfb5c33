"""What `import forkmux` offers, and what the verbs call. Nothing here prints or asks."""
