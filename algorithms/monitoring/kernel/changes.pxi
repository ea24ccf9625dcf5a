# A lasting change becomes a field's new normal. For some days the old normal stays a rival, and may come back.


cdef void measure_change(Field* field, const Clock* clock, double began_at) noexcept nogil:
    # Takes in one value of an episode, before the value is learned. `began_at` is the key's age at its start.
    cdef Change* change = &field.change
    cdef const ScoreState* scorer = &field.scorer
    cdef double moved
    cdef int kind, side
    if change.began_at != began_at:
        change[0] = Change(began_at, 0, 0, 0, 0)
        for kind in range(COMBINATION):
            for side in range(2):
                mark(&field.tails[kind][side])
    elif scorer.values.count:
        moved = fabs(field.value - back(&scorer.values, 1)) / field.forecast.shape
        moved = min(moved, fabs(scorer.residual - back(&scorer.residuals, 1)))
        moved = min(moved, DISTINCT * max(median_deviation(&scorer.residuals), scorer.usual_roughness))
        change.count += 1
        change.lately += (moved - change.lately) / min(change.count, ROUGHNESS_RECORDS)
        change.roughness += (moved - change.roughness) / change.count
        change.shift += (scorer.recent_value - field.forecast.centre - change.shift) / change.count


cdef void accept_change(Field* field, const Clock* clock, double began_at) noexcept nogil:
    # What the field has done since the key's age was `began_at` becomes its new normal.
    cdef ScoreState* scorer = &field.scorer
    cdef double lasted = (clock.age - began_at) / clock.step if clock.step else 1
    cdef double shift = median_of_last(&scorer.residuals, <int>clip(lasted, 1, MAX_RECENT))
    field.has_changed, field.changed_at, field.former, field.reversion = True, began_at, field.base, 0
    # There are no recent residuals if the field has had no value since a gap.
    field.base.level += field.forecast.shape * (scorer.recent_residual if isnan(shift) else shift)
    field.base.offset = field.base.trend = 0
    field.base.count = min(field.base.count, MAX_RECENT)
    _follow_noise(field)
    if scorer.run > MIN_RUN or scorer.run >= max(lasted, <double>MIN_ACCEPTANCE_STEPS) - 1:
        scorer.repeats = 1
    _start_afresh(field)


cdef void _follow_noise(Field* field) noexcept nogil:
    # Scores are in units of the noise at the mean forecast. That has moved, so the earlier peaks move with it.
    cdef Baseline* base = &field.base
    cdef double usual = field.scorer.usual_roughness
    cdef double roughness = min(field.change.roughness, MAX_MEAN_MOVE * field.change.lately)
    cdef int kind, side
    # Less noise is learned slowly instead, since a metric that is down has none.
    field.growth = max(1.0, roughness / usual) if usual else 1
    field.scorer.usual_roughness = field.growth * usual or field.scorer.roughness
    base.mean_forecast += field.change.shift
    base.noise *= field.growth
    base.noise_covariance *= field.growth ** 2
    base.forecast_variance *= field.growth ** 2
    for kind in range(COMBINATION):
        for side in range(_sides_in_units(kind)):
            stretch(&field.tails[kind][side], field.growth)


cdef inline int _sides_in_units(int kind) noexcept nogil:
    # The lower side of the spread is the length of a run.
    return 1 if kind == SPREAD else 2


cdef void _start_afresh(Field* field) noexcept nogil:
    field.rest, field.moments = field.scorer.recent_value, Moments(0, 0, 0)
    field.departure = field.scorer.shift = field.scorer.drift = 0
    field.calm_left = field.is_shifted = field.holds = 0
    forget_recent(&field.scorer)


cdef inline bint may_revert(const Field* field, const Clock* clock) noexcept nogil:
    cdef double reversible = REVERSIBLE_SECONDS + MIN_ACCEPTANCE_STEPS * clock.step
    return field.has_changed and clock.age - field.changed_at < reversible


cdef Forecast former_forecast(const Field* field) noexcept nogil:
    cdef Season season = field.seasons[0]
    if not isnan(season.centre):
        season.centre = season.before
    return forecast_of(&field.former, &season)


cdef bint revert_change(Field* field, const Clock* clock) noexcept nogil:
    # Tells whether the old normal has come back.
    if not may_revert(field, clock):
        return False
    cdef int kind, side
    cdef double former = former_forecast(field).centre
    cdef double gain = fabs(field.value - field.forecast.centre) - fabs(field.value - former)
    if gain:
        gain = clip(gain / (field.former.noise * field.forecast.shape), -DISTINCT, DISTINCT)
    field.reversion += (gain - field.reversion) / SHIFT_RECORDS
    if field.reversion < NEAR:
        return False
    field.base, field.has_changed = field.former, False
    field.scorer.usual_roughness /= field.growth
    for kind in range(COMBINATION):
        for side in range(_sides_in_units(kind)):
            scale_stretched(&field.tails[kind][side], 1 / field.growth)
    _start_afresh(field)
    return True
