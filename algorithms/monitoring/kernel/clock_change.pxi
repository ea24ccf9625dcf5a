# Follows a change of the clocks when no zone is given. Forecasts by a clock an hour behind and an hour ahead run
# beside the real one. One that explains much of its error is tried for most of a day, and then kept.

cdef int[3] SHIFTS = [0, -HOUR, HOUR]


cdef struct ClockChanges:
    double misfits[3]  # by each of SHIFTS
    int trial  # which of them, or 0
    int64_t trial_start
    double trial_age
    # A `Zone` of the changes that were kept.
    int64_t times[KEPT_CHANGES]
    int64_t offsets[KEPT_CHANGES]


cdef inline double misfit(const Forecast* forecast, double noise, double value) noexcept nogil:
    # The squared error in standard deviations, less what noise alone gives, and capped.
    cdef double error = residual_of(forecast, value)
    return clip((error / (DEVIATION_PER_NOISE * noise)) ** 2 - NOISE_MISFIT, 0, MAX_MISFIT) if error else 0


cdef inline bint _explains(const ClockChanges* changes, int shift) noexcept nogil:
    return changes.misfits[0] - changes.misfits[shift] > max(MIN_GAIN, SAVED_SHARE * changes.misfits[0])


cdef bint follow_clocks(ClockChanges* changes, const double* misfits, const Clock* clock) noexcept nogil:
    # Tells whether the clocks have changed.
    cdef int at, best
    cdef double kept = 1 if changes.trial else max(0.0, 1 - clock.tick / EVIDENCE_SECONDS)
    for at in range(3):
        changes.misfits[at] = kept * changes.misfits[at] + misfits[at]
    if not changes.trial:
        best = 1 if changes.misfits[1] < changes.misfits[2] else 2
        if _explains(changes, best):
            changes.trial, changes.trial_start, changes.trial_age = best, <int64_t>clock.now, clock.age
    elif not _explains(changes, changes.trial):
        changes.trial = 0
    elif clock.age - changes.trial_age >= TRIAL_SECONDS:
        for at in range(KEPT_CHANGES - 1):
            changes.times[at], changes.offsets[at] = changes.times[at + 1], changes.offsets[at + 1]
        changes.times[KEPT_CHANGES - 1] = changes.trial_start
        changes.offsets[KEPT_CHANGES - 1] += SHIFTS[changes.trial]
        changes.misfits[0] = changes.misfits[1] = changes.misfits[2] = changes.trial = 0
        return True
    return False
