# `lanes` is a SIMD vector of 16 doubles. `every` broadcasts one value to all of them.

from libc.stdint cimport int32_t


cdef extern from "lanes.h" nogil:
    ctypedef struct lanes:
        pass

    lanes load "lanes_load"(const double* source)
    lanes load_whole "lanes_load_whole"(const int32_t* source)
    # `sources[lane][at]`. A load of lanes that were just stored one by one would stall.
    lanes gather "lanes_gather"(const double** sources, long at)
    void store "lanes_store"(double* target, lanes a)
    lanes every "lanes_all"(double value)
    lanes add "lanes_add"(lanes a, lanes b)
    lanes sub "lanes_sub"(lanes a, lanes b)
    lanes mul "lanes_mul"(lanes a, lanes b)
    lanes div "lanes_div"(lanes a, lanes b)
    lanes root "lanes_sqrt"(lanes a)
    lanes magnitude "lanes_abs"(lanes a)
    # Where either is NaN, these two give b.
    lanes minimum "lanes_min"(lanes a, lanes b)
    lanes maximum "lanes_max"(lanes a, lanes b)
    # `yes` where a < b, else `no`.
    lanes pick "lanes_pick"(lanes a, lanes b, lanes yes, lanes no)
    # `yes` where the lane's bit is set, else `no`.
    lanes where "lanes_where"(unsigned mask, lanes yes, lanes no)
    # One bit for each lane where a < b.
    unsigned less "lanes_less"(lanes a, lanes b)
    double lowest "lanes_lowest"(lanes a)
    # Copies, in order, the 16 values whose bit is set to `yes` and the others to `no`, in the same array.
    void deal "lanes_deal"(unsigned mask, const double* source, double* yes, double* no)
    int first_lane "__builtin_ctz"(unsigned mask)
    int lane_count "__builtin_popcount"(unsigned mask)
