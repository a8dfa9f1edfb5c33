"""`forkmux doctor`: checks that say how to fix each fault, and a self-test on the real agents."""
