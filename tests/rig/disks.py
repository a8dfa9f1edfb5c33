"""Small file systems that a test can fill."""


def fill(folder, leave=0):
    with open(folder / "filler", "wb", buffering=0) as file:
        try:
            while file.write(b"x" * 4096):
                pass
        except OSError:
            file.truncate(max(file.tell() - leave, 0))
