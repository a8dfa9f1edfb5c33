"""The verbs that end, rename and delete conversations."""
