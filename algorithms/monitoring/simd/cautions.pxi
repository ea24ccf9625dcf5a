# Each signal's share of the false alarms, and the tail that it assumes. Those that mostly repeat another get a
# small share and a heavy tail. The benchmark suite `monitors` measures the rates that result.

cdef Caution[SIGNALS] CAUTIONS
CAUTIONS[VALUE] = Caution(8, 0.1, 0.16, 0.12, 0)
CAUTIONS[JUMP] = Caution(20, 0.1, 0.25, 0.12, 0.002)
CAUTIONS[NOVELTY] = Caution(2.5, 0.1, 0.3, 0.45, 0.06)
CAUTIONS[DAY] = Caution(60, 0.15, 0.6, 0.2, 0.002)
CAUTIONS[WEEK] = Caution(60, 0.15, 0.6, 0.2, 0.002)
CAUTIONS[LEVEL] = Caution(20, 0.12, 0.5, 0.15, 0.002)
CAUTIONS[DAY_MEAN] = Caution(8, 0.1, 0.25, 0.3, 0.05)
CAUTIONS[WEEK_MEAN] = Caution(60, 0.3, 0.8, 0.3, 0.1)
CAUTIONS[ROUGHNESS] = Caution(20, 0.15, 0.5, 0.2, 0.1)
CAUTIONS[PATTERN] = Caution(15, 0.1, 0.12, 0.2, 0.002)
cdef Caution WHOLE_CAUTION = Caution(2, 0.1, 0.16, 0.25, 0)


cdef inline double _min_reach(int signal, Py_ssize_t count, double scale, double blip) noexcept nogil:
    cdef double share = CAUTIONS[signal].min_reach
    if signal == NOVELTY:
        # A short history often sees a new extreme, so there a value must pass the old one by more.
        share = max(share, 0.13 * log(4000.0 / (count + 1)))
    if signal == ROUGHNESS:
        return share
    if blip and signal in (LEVEL, DAY_MEAN, WEEK_MEAN, PATTERN):
        # A few blips that happen to fall close together are no change of level or shape.
        return max(0.2 * blip, max(share, 0.08) * scale)
    return share * scale
