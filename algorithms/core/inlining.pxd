# A module that cimports this inlines all that it marks `inline`: a call would pass its lanes through memory.

cdef extern from *:
    """
    #undef CYTHON_INLINE
    #define CYTHON_INLINE inline __attribute__((always_inline))
    """
