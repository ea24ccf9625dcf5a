# The nearest points so far of 16 queries, one sorted list to a lane. Short lists take each point as it comes.
# Long ones take a batch at a time, through Batcher's bitonic networks (1968).

from libc.float cimport DBL_EPSILON, DBL_MIN

from isopleth.algorithms.core.lanes cimport add, every, lanes, less, load, maximum, minimum, mul, pick, store, sub


cdef struct Rule:
    double cutoffs[LANES]
    Py_ssize_t list_size, batch, queued
    double* surrogates  # [slot][lane], ascending; then the queue
    double* points  # as doubles, so that the same instructions move them
    # Whether ties go to the lower point number rather than to the first found. The order of finding depends
    # on the other queries in the group, and a prediction must not.
    bint by_index
    const Node* nodes


cdef inline lanes rank(bint by_index, lanes distances, lanes point, lanes held) noexcept nogil:
    # The distance to compare with a listed one: just under the true one where the new point wins a tie.
    if not by_index:
        return distances
    return pick(point, held, sub(mul(distances, every(1 - DBL_EPSILON / 2)), every(DBL_MIN)), distances)


cdef inline void insert(Rule* rule, bint by_index, lanes point, lanes distances) noexcept nogil:
    # Into 16 sorted lists at once, from the far end.
    cdef Py_ssize_t at = (rule.list_size - 1) * LANES
    cdef double* surrogates = rule.surrogates
    cdef double* points = rule.points
    cdef lanes surrogate = load(surrogates + at), held = load(points + at), nearer, nearer_held
    cdef lanes ranked = rank(by_index, distances, point, held)
    if not less(ranked, surrogate):
        return
    # `held` is what a slot gets unless the entry before it moves up: the new point, or its own.
    held = pick(ranked, surrogate, point, held)
    while at:
        nearer, nearer_held = load(surrogates + at - LANES), load(points + at - LANES)
        ranked = rank(by_index, distances, point, nearer_held)
        store(surrogates + at, minimum(maximum(distances, nearer), load(surrogates + at)))
        store(points + at, pick(ranked, nearer, nearer_held, held))
        held = pick(ranked, nearer, point, nearer_held)
        at -= LANES
    store(surrogates, minimum(distances, load(surrogates)))
    store(points, held)
    tighten(rule, by_index)


cdef inline void tighten(Rule* rule, bint by_index) noexcept nogil:
    cdef lanes surrogate = load(rule.surrogates + (rule.list_size - 1) * LANES)
    if by_index:
        surrogate = minimum(add(mul(surrogate, every(1 + DBL_EPSILON)), every(DBL_MIN)), load(rule.cutoffs))
    store(rule.cutoffs, surrogate)


cdef inline void queue(Rule* rule, lanes point, lanes distances) noexcept nogil:
    cdef Py_ssize_t at = (rule.list_size + rule.queued) * LANES
    store(rule.surrogates + at, pick(distances, load(rule.cutoffs), distances, every(INFINITY)))
    store(rule.points + at, point)
    rule.queued += less(distances, load(rule.cutoffs)) != 0
    if rule.queued == rule.batch:
        flush(rule)


cdef void flush(Rule* rule) noexcept nogil:
    if rule.by_index:
        merge_queue(rule, True)
    else:
        merge_queue(rule, False)
    rule.queued = 0


cdef inline void merge_queue(Rule* rule, bint by_index) noexcept nogil:
    cdef double* surrogates = rule.surrogates + rule.list_size * LANES
    cdef double* points = rule.points + rule.list_size * LANES
    cdef Py_ssize_t count = rule.queued, run = 1, slot, other
    while run < count:
        for slot in range(count):
            other = slot ^ (2 * run - 1)
            if other < slot:
                exchange(surrogates, points, by_index, other, slot)
        bitonic_merge(surrogates, points, by_index, count, run // 2, 1)
        run *= 2
    # The lesser of each pair is the new list, rising and then falling.
    for slot in range(count):
        exchange(surrogates, points, by_index, -1 - slot, slot)
    while 2 * run < rule.list_size:
        run *= 2
    bitonic_merge(surrogates - LANES, points - LANES, by_index, rule.list_size, run, -1)
    tighten(rule, by_index)


cdef inline void bitonic_merge(
    double* surrogates, double* points, bint by_index, Py_ssize_t count, Py_ssize_t gap, Py_ssize_t direction
) noexcept nogil:
    # Sorts bitonic runs of `2 * gap` slots. The `count` slots go up from the pointers, or down.
    cdef Py_ssize_t pair, near
    while gap:
        pair = near = 0
        while near + gap < count:
            if direction > 0:
                exchange(surrogates, points, by_index, near, near + gap)
            else:
                exchange(surrogates, points, by_index, -near - gap, -near)
            pair += 1
            near = pair + (pair & -gap)
        gap //= 2


cdef inline void exchange(double* surrogates, double* points, bint by_index, Py_ssize_t low, Py_ssize_t high) noexcept nogil:
    cdef lanes surrogate = load(surrogates + low * LANES), other_surrogate = load(surrogates + high * LANES)
    cdef lanes point = load(points + low * LANES), other = load(points + high * LANES)
    cdef lanes ranked = rank(by_index, other_surrogate, other, point)
    store(surrogates + low * LANES, minimum(surrogate, other_surrogate))
    store(surrogates + high * LANES, maximum(surrogate, other_surrogate))
    store(points + low * LANES, pick(ranked, surrogate, other, point))
    store(points + high * LANES, pick(ranked, surrogate, point, other))
