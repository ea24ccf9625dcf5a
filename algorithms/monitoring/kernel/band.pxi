# What a caller sees of a field's forecast: the expected value, and the limits of its tails in its own units.


cdef void draw_band(const Field* field, const Rules* rules, Reading* reading) noexcept nogil:
    # A value outside the band is an outlier.
    cdef const Forecast* forecast = &field.forecast
    cdef const ScoreState* scorer = &field.scorer
    cdef double expected = forecast.centre, early = _early_limit(field, rules), lower = -INFINITY, upper = INFINITY
    if not scorer.count:
        return
    if scorer.values.count and not field.calm_left and fabs(scorer.recent_value - expected) > field.base.noise:
        expected = clip(scorer.recent_value, forecast.low, forecast.high)
    if scorer.count >= MIN_RECORDS:
        lower, upper = _edge(field, rules, 1), _edge(field, rules, 0)
    lower = max(lower, min(field.moments.mean, forecast.low) - early)
    upper = min(upper, max(field.moments.mean, forecast.high) + early)
    expected = clip(expected + field.departure * forecast.shape, lower, upper)
    lower, upper = min(lower, expected - rules.min_deviation), max(upper, expected + rules.min_deviation)
    if not field.base.has_negatives:
        lower, expected, upper = max(lower, 0.0), max(expected, 0.0), max(upper, 0.0)
    reading.expected = expected
    if isfinite(upper - lower):
        reading.lower, reading.upper = lower, upper


cdef double _edge(const Field* field, const Rules* rules, int side) noexcept nogil:
    # Where VALUE or JUMP would reach its limit. The lower side is mirrored.
    cdef const Forecast* forecast = &field.forecast
    cdef const ScoreState* scorer = &field.scorer
    cdef const Tail* tail = _tail_of(field, VALUE, side)
    cdef double sign = 1 - 2 * side, shape = forecast.shape, jump, residual
    cdef double near = sign * (forecast.high if side else forecast.low)
    cdef double far = sign * (forecast.low if side else forecast.high)
    cdef double edge = far + shape * (limit(tail, rules.critical) + _slack(field, tail))
    if field.calm_left or not scorer.values.count:
        return sign * edge
    tail = _tail_of(field, JUMP, side)
    jump = local_shape(field) * (limit(tail, rules.critical) + _slack(field, tail))
    residual = sign * scorer.recent_residual + jump
    if field.wary_left or rules.direction:
        residual = max(residual, jump / MAX_LAG_RATIO)
    jump = max(sign * scorer.recent_value + shape * jump, (far if residual >= 0 else near) + shape * residual)
    return sign * (jump if field.is_first_day else min(edge, jump))
