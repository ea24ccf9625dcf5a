# How far a signal usually reaches, from its peaks over the window, and the p-value of going farther.

from libc.math cimport fabs, isnan, log, log1p, pow, sqrt

from isopleth.algorithms.monitoring.simd.scans cimport largest

cdef enum:
    MIN_VALUES = 20
    # With fewer values than that, one this many standard deviations out has p = 0.001.
    EARLY_FENCE = 13
    LONGEST_BLOCK = 16
    # The reach is the third highest peak, so that two incidents do not hide the next.
    PEAK_RANK = 3
    DEEP_RANK = 16
    CENTRE_SAMPLE = 127


cdef struct Limits:
    double records_per_peak  # 0 while there is too little history
    double centre
    double spread  # the median deviation from the centre
    double reach[2]  # above and below the centre
    double tail_index[2]  # the index of a power law through the peaks; about 0.12 for Gaussian noise


cdef struct Caution:
    double tests  # the signal's share of the false alarms is one in this many
    double lightest  # bounds on the heaviness that is assumed
    double heaviest
    double far_tail_index  # the least that is assumed where p < 0.001
    double min_reach  # as a share of the reach of the values themselves


cdef inline void fit_limits(
    Limits* limits, const double* values, Py_ssize_t count, bint centred, double min_reach, double* scratch
) noexcept nogil:
    # `scratch` holds `count` numbers. Neighbours move together, so a block counts once, by its peak.
    cdef Py_ssize_t length = max(1, min(<Py_ssize_t>LONGEST_BLOCK, count // 16)), blocks = count // length
    cdef Py_ssize_t rank = max(1, min(<Py_ssize_t>PEAK_RANK, count // 64)), block, index, side
    cdef const double* members
    cdef double high, low
    limits.records_per_peak = limits.centre = limits.spread = 0
    if count < MIN_VALUES:
        return
    limits.records_per_peak = count / <double>rank
    if centred:
        _fit_centre(limits, values, count, scratch)
    min_reach = max(min_reach, 1e-9 * fabs(limits.centre), 1e-300)
    for side in range(2):
        for block in range(blocks):
            members = values + count - (blocks - block) * length
            high = low = members[0]
            for index in range(1, length):
                high, low = max(high, members[index]), min(low, members[index])
            scratch[block] = max(limits.centre - low if side else high - limits.centre, min_reach)
        _fit_side(limits, side, scratch, blocks, rank, min_reach)
    # Until the history shows otherwise, the two sides are taken to be alike.
    high = max(limits.reach[0], limits.reach[1])
    for side in range(2):
        low = min(1.0, 64.0 / count) + 0.1 * (limits.reach[side] == min_reach)
        limits.reach[side] = max(limits.reach[side], high * min(low, 1.0))
        # No tail is taken to be lighter than Gaussian noise looks in a sample of this size.
        limits.tail_index[side] = max(limits.tail_index[side], 0.7 / log(limits.records_per_peak))


cdef inline void _fit_centre(
    Limits* limits, const double* values, Py_ssize_t count, double* scratch
) noexcept nogil:
    cdef Py_ssize_t size = min(count, <Py_ssize_t>CENTRE_SAMPLE), index
    for index in range(size):
        # Sampling at steps of the golden ratio cannot alias with any period.
        scratch[index] = values[index if size == count else ((index * 40503) & 65535) * count >> 16]
    limits.centre = largest(scratch, size, size // 2 + 1)
    for index in range(size):
        scratch[index] = fabs(scratch[index] - limits.centre)
    limits.spread = largest(scratch, size, size // 2 + 1)


cdef inline void _fit_side(
    Limits* limits, Py_ssize_t side, double* peaks, Py_ssize_t count, Py_ssize_t rank, double least
) noexcept nogil:
    cdef Py_ssize_t deep_rank = min(<Py_ssize_t>DEEP_RANK, count // 3), block, records = 0
    cdef double top = least, held = least, deeper, deep, reach, tail_index, below, foreseen
    for block in range(count):
        records += peaks[block] > top
        top = max(top, peaks[block])
        if block >= 2:
            held = max(held, min(peaks[block], peaks[block - 1], peaks[block - 2]))
    deeper = largest(peaks, count, 3 * deep_rank)
    deep = largest(peaks, 3 * deep_rank, deep_rank)
    reach = largest(peaks, deep_rank, rank)
    tail_index = log(reach / deep) / log((deep_rank + 0.5) / rank)
    if records > 1.5 * log(count) + 1:
        # Far more record highs than chance allows: the signal has a trend.
        reach = top
    elif deep == least:
        # A signal that hardly ever moves has no tail. It must move more often before that is usual.
        reach, tail_index = max(largest(peaks, deep_rank, min(2 * rank, deep_rank)), held), 0
    elif deeper > least:
        # Peaks far beyond the tail below them are incidents, unless the level held for three blocks.
        below = max(log(deep / deeper) / log(3), 0.12)
        foreseen = max(deep * pow(deep_rank / <double>rank, 1.6 * below), held)
        if reach > foreseen:
            reach, tail_index = foreseen, below
    limits.reach[side], limits.tail_index[side] = reach, tail_index


cdef inline double neg_log_p_of(const Limits* limits, const Caution* caution, double value) noexcept nogil:
    cdef Py_ssize_t side = value < limits.centre
    cdef double tail_index = limits.tail_index[side]
    cdef double assumed = min(max(tail_index, caution.lightest), caution.heaviest)
    cdef double neg_log_p, vouched = log(1000)
    if not (limits.records_per_peak and fabs(value - limits.centre) > 0):
        return 0
    neg_log_p = log(limits.records_per_peak / caution.tests)
    neg_log_p += (log(fabs(value - limits.centre)) - log(limits.reach[side])) / assumed
    if neg_log_p > vouched:
        # A p-value too small for the window to confirm is extrapolated, so it assumes the heavier tail.
        tail_index = max(assumed, min(tail_index, 1.0), caution.far_tail_index)
        neg_log_p = vouched + (neg_log_p - vouched) * assumed / tail_index
    return min(max(neg_log_p, 0.0), 690.0)


cdef inline double early_neg_log_p(
    const double* values, Py_ssize_t size, double value, double* mean
) noexcept nogil:
    # With too few values to fit limits: the larger p of Student's t and of a long tail. Sets their `mean`.
    cdef Py_ssize_t index, count = 0, changes = 0
    cdef double total = 0, squares = 0, last = 0, deviations
    for index in range(size):
        if not isnan(values[index]):
            # A value that repeats the last says nothing of the spread.
            if count and fabs(values[index] - last) > 1e-9 * fabs(last):
                changes += 1
            count, total, last = count + 1, total + values[index], values[index]
    if changes < 3:
        return 0
    mean[0] = total / count
    for index in range(size):
        if not isnan(values[index]):
            squares += (values[index] - mean[0]) * (values[index] - mean[0])
    deviations = fabs(value - mean[0]) / sqrt(squares / (count - 1) * (1 + 1.0 / count) + 1e-300)
    return min(
        0.5 * (changes * log1p(deviations * deviations / changes) + log(1.57 * changes)),
        log(1000) + 6 * log(deviations / EARLY_FENCE + 1e-300),
        690.0,
    )
