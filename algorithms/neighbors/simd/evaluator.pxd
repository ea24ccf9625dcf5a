from libc.stdint cimport int32_t, uint16_t

from isopleth.algorithms.core.kernel cimport LANES
from isopleth.algorithms.neighbors.geometry cimport Shape
from isopleth.algorithms.neighbors.simd.blocks cimport Blocks


cdef struct Summand:
    Shape shape
    Shape bound  # what SIMD code computes: the shape itself, or a lower bound of it
    int start, width
    double weight, factor
    bint has_pair_bound  # whether the lower bound is worth computing for single pairs
    bint is_gap  # whether the lower bound is just how far apart two numbers are
    bint in_every_reference
    void* kernel


cdef class Pairing:
    cdef readonly Blocks queries, references
    cdef readonly bint euclidean, bounds_are_exact, bounds_leaves
    cdef list kept
    cdef Summand* summands
    cdef int count, exact_count, kernel_count
    cdef const int32_t* by_cost
    cdef int screening_part  # one whose kernel is about as quick as the bounds of a pair, or -1
    cdef bint complete, kernel_alone
    cdef double full_weight


cdef class Evaluator:
    cdef Pairing pairing
    cdef list kept
    cdef const double* references
    cdef int width
    cdef double* block  # the loaded queries: [column][lane]
    cdef double* tile  # [reference][lane], as are the next three
    cdef double* exact_sums
    cdef double* scales
    cdef double* values  # one tile for each summand that is not exact from the coordinates
    cdef double* rest  # the last box's bound, without the screening part
    cdef unsigned* has  # for each summand, the lanes with a value
    cdef void** scratch
    cdef unsigned loaded

    cdef void load(self, const int32_t* queries, int count) noexcept nogil
    cdef void bound(self, const double* box, double* out) noexcept nogil
    cdef void bound_leaf(self, Py_ssize_t leaf, unsigned active, double* rows, Py_ssize_t stride) noexcept nogil
    cdef unsigned screen_leaf(self, Py_ssize_t leaf, uint16_t* wanted, const double* cutoffs) noexcept nogil
    cdef Py_ssize_t shortlist(self, const double* cutoffs, const int32_t** references) noexcept nogil
    cdef unsigned measure(self, const int32_t* references, int count, uint16_t* wanted, const double* cutoffs) noexcept nogil
    cdef unsigned measure_alone(self, const int32_t* references, int count, uint16_t* wanted, const double* cutoffs) noexcept nogil
    cdef inline unsigned shared_lanes(self, int part, int32_t reference) noexcept nogil
    cdef inline void bound_pair(self, int slot, int32_t reference) noexcept nogil
    cdef inline unsigned total(self, int slot, unsigned live, const double* cutoffs) noexcept nogil
    cdef void run_kernel(self, int part, const int32_t* references, int count, uint16_t* live, const double* cutoffs) noexcept nogil
    cdef void finish_curve(self, int part, int slot, int32_t reference, unsigned live) noexcept nogil
