"""The base of the kernels of metrics that coordinates alone do not give. `kernel.pxd` has the contract."""


cdef class Kernel:
    def rough(self):
        """A quicker kernel whose distances may be slightly off, for the approximate search; or this one."""
        return self

    cdef void load(self, void* scratch, const int32_t* queries) noexcept nogil:
        pass

    cdef Py_ssize_t shortlist(self, void* scratch, const double* cutoffs, const int32_t** references) noexcept nogil:
        return -1

    cdef void measure(
        self, void* scratch, const int32_t* references, int count, const uint16_t* wanted,
        const double* cutoffs, double* out,
    ) noexcept nogil:
        pass
