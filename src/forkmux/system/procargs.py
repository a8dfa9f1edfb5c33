"""A process's environment on macOS, from the kernel's copy of the top of its stack.

psutil reads the same block, but finds no variables in a process that has set its title, as Kimi
Code does: libuv fills the rest of the arguments with zero bytes, and psutil stops at those.
"""

import ctypes
import os
import sys

_CTL_KERN, _KERN_ARGMAX, _KERN_PROCARGS2 = 1, 8, 49
_INT = 4  # bytes


def environ(pid: int) -> dict[str, str]:
    """Raises OSError for a process that is gone, or is another user's."""
    longest = int.from_bytes(_sysctl((_CTL_KERN, _KERN_ARGMAX), _INT), sys.byteorder)
    block = _sysctl((_CTL_KERN, _KERN_PROCARGS2, pid), longest)
    # The number of arguments, the program's path, padding, the arguments and then the variables.
    count = int.from_bytes(block[:_INT], sys.byteorder)
    _, _, rest = block[_INT:].partition(b"\0")
    after_arguments = b"\0".join(rest.lstrip(b"\0").split(b"\0")[count:]).lstrip(b"\0")
    # An empty string ends them. What follows is for the dynamic linker.
    entries = os.fsdecode(after_arguments.partition(b"\0\0")[0]).split("\0")
    pairs = (entry.partition("=") for entry in entries)
    return {name: value for name, equals, value in pairs if name and equals}


def _sysctl(name: tuple[int, ...], longest: int) -> bytes:
    numbers = (ctypes.c_int * len(name))(*name)
    answer, size = ctypes.create_string_buffer(longest), ctypes.c_size_t(longest)
    sysctl = ctypes.CDLL(None, use_errno=True).sysctl
    if sysctl(numbers, len(name), answer, ctypes.byref(size), None, ctypes.c_size_t(0)):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return ctypes.string_at(answer, size.value)
