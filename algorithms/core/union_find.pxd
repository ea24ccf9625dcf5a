"""Union-find, for the passes over edges."""

from libc.stdint cimport int32_t

cdef enum:
    AHEAD = 16  # how many steps early a pass asks for the memory that it will need

cdef struct Member:
    int32_t link
    int32_t size


cdef inline int32_t find(Member* sets, int32_t point) noexcept nogil:
    cdef int32_t above = sets[point].link
    while sets[above].link != above:
        sets[point].link = sets[above].link
        point = sets[point].link
        above = sets[point].link
    return above
