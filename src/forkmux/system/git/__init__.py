"""git 2.34 and later, a module for each noun. Paths are relative to the top of a checkout."""

from forkmux.system.git.checkout import Git
