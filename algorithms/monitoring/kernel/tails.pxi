# The one calibration, which turns any score into evidence, -log p. It is peaks over threshold, as in SPOT
# (Siffer and others, KDD 2017): the maxima of blocks of records, with a Pareto tail beyond their upper few.


# How a kind of score is calibrated.
cdef struct TailSettings:
    int block  # in records: longer than the score's memory, so that peaks are nearly independent
    double share  # of the blocks that are above the threshold
    double prior_peaks


cdef struct Tail:
    float peaks[MAX_PEAKS]  # descending
    uint32_t positions[MAX_PEAKS]
    int size
    int in_block
    int lull  # records below the threshold, while an episode stretches the block
    int64_t blocks
    int64_t seen
    int64_t start  # peaks before this position no longer count
    int64_t marked_at  # the position and the threshold as the latest episode began
    double marked_threshold
    int64_t stretched_to  # the mark of the last lasting change
    double highest  # in the open block
    double unit  # the size of an ordinary first exception, for a score that has always been 0
    # The fit. Evidence is linear up to the median peak, and from there to the threshold.
    double median
    double median_evidence
    double threshold  # 0 if the score has hardly ever left 0
    double threshold_evidence
    double shape
    double end  # the highest peak
    double end_evidence


cdef double evidence(const Tail* tail, double score) noexcept nogil:
    cdef double part
    if score <= 0 or not tail.blocks:
        return 0
    if not tail.threshold:
        return tail.threshold_evidence + UNFITTED_POWER * log(max(1.0, score / tail.end))
    if score <= tail.median:
        return tail.median_evidence * score / tail.median
    if score <= tail.threshold:
        part = (score - tail.median) / (tail.threshold - tail.median)
        return tail.median_evidence + part * (tail.threshold_evidence - tail.median_evidence)
    part = tail.threshold_evidence + log(score / tail.threshold) / tail.shape
    return max(part, tail.end_evidence + END_POWER * log(score / tail.end)) if score > tail.end else part


cdef double limit(const Tail* tail, double critical) noexcept nogil:
    # The score that has this evidence.
    cdef double beyond = critical - tail.threshold_evidence
    if not tail.blocks:
        return INFINITY
    if not tail.threshold:
        return tail.end * exp(beyond / UNFITTED_POWER) if beyond > 0 else 0
    if critical <= tail.median_evidence:
        return tail.median * critical / tail.median_evidence
    if beyond <= 0:
        beyond /= tail.threshold_evidence - tail.median_evidence
        return tail.threshold + beyond * (tail.threshold - tail.median)
    return min(
        tail.threshold * exp(tail.shape * beyond), tail.end * exp(max(0.0, critical - tail.end_evidence) / END_POWER)
    )


cdef void observe(
    Tail* tail, double score, const TailSettings* settings, bint in_episode, int64_t memory
) noexcept nogil:
    tail.highest = max(tail.highest, min(score, MAX_PEAK_RATIO * tail.threshold) if tail.threshold else score)
    if in_episode:
        tail.lull += score <= tail.threshold
        if tail.lull < EPISODE_STRETCH:
            return
    tail.lull, tail.seen, tail.in_block = 0, tail.seen + 1, tail.in_block + 1
    cdef int _, block = min(settings.block, 1 + tail.seen // RECORDS_PER_GROWTH)
    # An excursion counts only once it is over. Else a slow leak would raise its own threshold.
    if score > tail.threshold and tail.in_block < min(tail.seen, memory) // EXCURSION_PARTS:
        return
    if tail.in_block >= block:
        memory = min(memory, tail.seen - tail.start)
        # A burst is one peak. The wander of a slow score counts for as long as it went on.
        for _ in range(tail.in_block // block if settings.block > QUICK_BLOCK else 1):
            _add_peak(tail, memory)
        _fit_tail(tail, settings, block, memory)
        tail.highest = tail.in_block = 0


cdef void _add_peak(Tail* tail, int64_t memory) noexcept nogil:
    cdef int at, kept = 0
    cdef float peak = min(tail.highest, <double>FLT_MAX)
    for at in range(tail.size):
        if <uint32_t>(tail.seen - tail.positions[at]) < memory:
            tail.peaks[kept], tail.positions[kept] = tail.peaks[at], tail.positions[at]
            kept += 1
    tail.size, tail.blocks = kept, tail.blocks + 1
    if peak and (kept < MAX_PEAKS or peak >= tail.peaks[MAX_PEAKS - 1]):
        at = min(kept, MAX_PEAKS - 1)
        tail.size = at + 1
        while at and tail.peaks[at - 1] <= peak:
            tail.peaks[at], tail.positions[at] = tail.peaks[at - 1], tail.positions[at - 1]
            at -= 1
        tail.peaks[at], tail.positions[at] = peak, <uint32_t>tail.seen


cdef void _fit_tail(Tail* tail, const TailSettings* settings, int block, int64_t records) noexcept nogil:
    cdef int64_t blocks = min(tail.blocks, records // block)
    cdef int at, rank = <int>min(clip(settings.share * blocks, MIN_RANK, MAX_RANK), tail.blocks // 2)
    # When peaks expire, those next in rank are not known, so the threshold may only sink.
    cdef double least = tail.threshold * exp(-tail.in_block / SINKING_RECORDS) if tail.seen > records else 0
    # Hill's estimate of the shape, with a prior.
    cdef double excess = settings.prior_peaks * LIGHT_SHAPE, peaks = settings.prior_peaks
    if tail.size < min(MIN_RANK, tail.blocks / 2.0) and not least:
        # There is no tail to fit. A score that has always been 0 may be one that should be, so the first few
        # exceptions count as far rarer than their frequency; the more so beyond one unit.
        tail.threshold, tail.end = 0, tail.unit
        tail.threshold_evidence = log((records + 1.0) / (tail.size + 1))
        tail.threshold_evidence *= 1 + FIRST_EXCEPTION / (tail.size + 1)
        return
    rank = max(1, min(rank, tail.size))
    tail.threshold = max(least, tail.peaks[rank - 1] if tail.size else 0)
    tail.threshold_evidence = log((records + 1.0) / rank)
    for at in range(rank - 1):
        if tail.threshold <= tail.peaks[at] < INCIDENT_RATIO * tail.threshold:
            excess, peaks = excess + log(tail.peaks[at] / tail.threshold), peaks + 1
    tail.shape = max(LIGHT_SHAPE, excess / peaks) + MARGIN_BLOCKS / tail.blocks
    tail.end = max(tail.peaks[0] if tail.size else 0, tail.threshold) if records >= MATURE_RECORDS else INFINITY
    tail.end_evidence = log(records + 1.0)
    if tail.blocks <= MAX_PEAKS:
        tail.median = tail.peaks[tail.blocks // 2] if tail.blocks // 2 < tail.size else 0
    else:
        # The median is no longer among the kept peaks, and is tracked in steps of about their spacing.
        tail.median += copysign(tail.threshold / MAX_PEAKS, tail.highest - tail.median)
    tail.median = clip(tail.median, 0, tail.threshold)
    tail.median_evidence = min(log(2.0 * block), tail.threshold_evidence)


cdef inline void mark(Tail* tail) noexcept nogil:
    tail.marked_at, tail.marked_threshold = tail.seen, tail.threshold


cdef void stretch(Tail* tail, double factor) noexcept nogil:
    # Scales the peaks from before the mark. Those since are of the new size already.
    tail.stretched_to = tail.marked_at
    scale_stretched(tail, factor)
    if tail.threshold:
        tail.threshold = max(tail.threshold, factor * tail.marked_threshold)
        tail.median = min(factor * tail.median, tail.threshold)
        tail.end = max(tail.end, tail.threshold, tail.peaks[0] if tail.size else 0)


cdef void scale_stretched(Tail* tail, double factor) noexcept nogil:
    cdef int at, place
    cdef float peak
    cdef uint32_t position
    for at in range(tail.size):
        peak, position, place = tail.peaks[at], tail.positions[at], at
        if <uint32_t>(tail.seen - position) >= tail.seen - tail.stretched_to:
            peak = min(factor * peak, <double>FLT_MAX)
        while place and tail.peaks[place - 1] < peak:
            tail.peaks[place], tail.positions[place] = tail.peaks[place - 1], tail.positions[place - 1]
            place -= 1
        tail.peaks[place], tail.positions[place] = peak, position
