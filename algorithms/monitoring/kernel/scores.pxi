# Scores on a field's residuals. They are signed, and in the field's units at its mean noise.

cdef enum:
    JUMP  # from the last few values, both as they were and with the seasons taken out
    VALUE  # from the baseline
    STEP  # the last few values against the recent ones
    SHIFT  # a moving average of the residuals, as in an EWMA chart
    DRIFT  # a slower one
    SPREAD  # upwards, the mean change between records, over the usual one; downwards, a run of equal values
    COMBINATION  # from what the other fields predict
    SCORES


cdef struct ScoreState:
    int64_t count
    Recent values
    Recent residuals
    double residual
    double recent_value
    double recent_residual
    double shift
    double drift
    double fault  # the size of the residuals in an episode
    double recovery  # the evidence that the fault is over
    double roughness  # the recent mean change between records
    double usual_roughness
    double repeats  # the share of values that equal the one before
    double run  # how many values in a row have equalled the one before
    double scores[SCORES]
    double stuck


cdef void score_sudden(ScoreState* scorer, double value, double shape, bint away_only) noexcept nogil:
    # With `away_only`, a move back towards the baseline scores nothing.
    cdef double residual = scorer.residual, values = value, residuals = residual, jump = 0, step = 0, usual
    cdef int at
    if scorer.values.count:
        jump = minmod((value - scorer.recent_value) / shape, residual - scorer.recent_residual)
    if scorer.values.count >= 2 * STEP_RECORDS:
        for at in range(1, STEP_RECORDS):
            values, residuals = values + back(&scorer.values, at), residuals + back(&scorer.residuals, at)
        usual = median_of_last(&scorer.residuals, MAX_RECENT)
        step = (values / STEP_RECORDS - median_of_last(&scorer.values, MAX_RECENT)) / shape
        step = minmod(minmod(step, residuals / STEP_RECORDS - usual), MAX_LAG_RATIO * (residual - usual))
    if away_only:
        jump, step = minmod(jump, MAX_LAG_RATIO * residual), minmod(step, MAX_LAG_RATIO * residual)
    jump *= fabs(residual) >= RETURN_SHARE * fabs(jump)
    step *= fabs(residual) >= RETURN_SHARE * fabs(step)
    scorer.scores[JUMP], scorer.scores[STEP], scorer.scores[VALUE] = jump, step, residual


cdef bint _has_recovered(ScoreState* scorer, double noise) noexcept nogil:
    # Page's cumulative sum, for residuals around 0 against around the fault. A large fault is not known exactly.
    cdef double variance = 2 * max(noise, scorer.roughness, fabs(scorer.fault) / FAULT_PRECISION) ** 2
    if variance:
        scorer.recovery += scorer.fault * (scorer.fault / 2 - scorer.residual) / variance
        scorer.recovery = max(0.0, scorer.recovery)
    return scorer.recovery > RECOVERY_EVIDENCE


cdef void score_lasting(ScoreState* scorer, double clipped, double noise, bint is_broken) noexcept nogil:
    # `clipped` is the residual, held to the band, so that one spike does not linger in the means.
    if not is_broken:
        scorer.fault, scorer.recovery = scorer.residual, 0
    elif _has_recovered(scorer, noise):
        scorer.shift = scorer.drift = scorer.fault = scorer.recovery = 0
    scorer.fault += (scorer.residual - scorer.fault) / SHIFT_RECORDS
    scorer.shift += (clipped - scorer.shift) / SHIFT_RECORDS
    scorer.drift += (clipped - scorer.drift) / DRIFT_RECORDS
    cdef double latest = scorer.residual + copysign(DISTINCT * noise, scorer.shift)
    scorer.scores[SHIFT] = minmod(scorer.shift, MAX_LAG_RATIO * latest)
    scorer.scores[DRIFT] = minmod(scorer.drift, MAX_LAG_RATIO * scorer.scores[SHIFT])


cdef void score_spread(
    ScoreState* scorer, double value, double shape, double reach, double memory, bint is_broken
) noexcept nogil:
    # A change counts as at most `reach`.
    cdef double change
    memory = min(scorer.count, memory)
    scorer.scores[SPREAD] = scorer.stuck = 0
    if not scorer.values.count:
        return
    change = fabs(value - back(&scorer.values, 1))
    scorer.run = 0 if change else scorer.run + 1
    change = min(change / shape, fabs(scorer.residual - back(&scorer.residuals, 1)))
    scorer.roughness += (min(change, reach) - scorer.roughness) / min(scorer.count, ROUGHNESS_RECORDS)
    if not is_broken:
        scorer.usual_roughness += (min(change, reach) - scorer.usual_roughness) / memory
        scorer.repeats += ((scorer.run > 0) - scorer.repeats) / memory
    if change > scorer.usual_roughness:
        scorer.scores[SPREAD] = max(0.0, scorer.roughness - scorer.usual_roughness)
    scorer.stuck = max(scorer.run, MIN_RUN)


cdef void remember_value(ScoreState* scorer, double value) noexcept nogil:
    scorer.count += 1
    remember(&scorer.values, value)
    remember(&scorer.residuals, scorer.residual)
    scorer.recent_value = median_of_last(&scorer.values, JUMP_RECORDS)
    scorer.recent_residual = median_of_last(&scorer.residuals, JUMP_RECORDS)


cdef void forget_recent(ScoreState* scorer) noexcept nogil:
    clear(&scorer.values)
    clear(&scorer.residuals)
