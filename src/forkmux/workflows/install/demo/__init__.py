"""`forkmux demo`: the real code, on the practice agent, in a throwaway account."""
