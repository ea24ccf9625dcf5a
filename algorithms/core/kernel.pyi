class Kernel:
    scratch_bytes: int
