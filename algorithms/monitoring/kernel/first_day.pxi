# Until a key has seen a whole day, a smooth change may be its daily cycle. Only an abrupt one is evidence.


cdef inline bint is_first_day(const Rules* rules) noexcept nogil:
    return rules.has_seasons and rules.clock.age < DAY + TRUST_SECONDS


cdef inline double _slope(const ScoreState* scorer) noexcept nogil:
    return (back(&scorer.values, 1) - back(&scorer.values, JUMP_RECORDS)) / (JUMP_RECORDS - 1)


cdef double local_shape(const Field* field) noexcept nogil:
    # How much the last few values have moved, over the usual. It stands in for the shape at this time of day.
    cdef const ScoreState* scorer = &field.scorer
    cdef double moves[MAX_RECENT]
    cdef double least = 1
    cdef int at
    if not field.is_first_day or scorer.values.count <= JUMP_RECORDS or not scorer.usual_roughness:
        return 1
    for at in range(JUMP_RECORDS):
        insert_sorted(moves, at, fabs(back(&scorer.values, at + 1) - back(&scorer.values, at + 2)))
    # A few values may be calm by chance, so the noise shrinks no faster than the level.
    if not field.base.has_negatives and 0 < scorer.recent_value < field.base.level:
        least = scorer.recent_value / field.base.level
    # The median ignores a spike, and the slope shows a rise that has only just begun.
    return max(least, max(middle(moves, JUMP_RECORDS), fabs(_slope(scorer))) / scorer.usual_roughness)


cdef double tested_score(const Field* field, const Rules* rules, int kind) noexcept nogil:
    # The part of a score that a daily cycle cannot explain.
    cdef const ScoreState* scorer = &field.scorer
    cdef double score = scorer.scores[kind], rise
    if not field.is_first_day or not scorer.values.count:
        return score
    if kind == JUMP:
        score = minmod(field.value - scorer.recent_value, field.value - back(&scorer.values, 1))
        score /= field.forecast.shape * local_shape(field)
        if field.wary_left or rules.direction:
            score = minmod(score, MAX_LAG_RATIO * scorer.residual)
    elif kind == STEP:
        # A step is measured from a median, which lags by half of its values.
        rise = fabs(scorer.recent_value) * (MAX_RECENT // 2) * rules.clock.step / RISE_SECONDS
        score /= max(1.0, local_shape(field))
        score -= clip(score, -rise, rise)
    return score


cdef void detrend_jump(ScoreState* scorer, double shape) noexcept nogil:
    # Keeps the first morning's slope out of the tail of jumps, where it would hide an outage.
    if scorer.values.count <= JUMP_RECORDS:
        return
    cdef double slope = _slope(scorer), jump = scorer.scores[JUMP]
    if fabs(slope) * (JUMP_RECORDS - 1) > NEAR * scorer.usual_roughness:
        scorer.scores[JUMP] = minmod(jump, jump - slope * (JUMP_RECORDS + 1) / 2 / shape)
