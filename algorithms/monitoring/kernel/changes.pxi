# A lasting change becomes a field's new normal. For some days the old normal stays a rival, and may come back.

cdef enum:
    REVERSIBLE_SECONDS = 4 * 86400

# The old normal is back when its errors have lately been smaller by this many times the noise.
cdef double REVERSION = 2


cdef void accept_change(Field* field, const Clock* clock, double began_at) noexcept nogil:
    # What the field has done since the key had that age is its new normal.
    cdef Scorer* scorer = &field.scorer
    cdef double growth = scorer.roughness / scorer.usual_roughness if scorer.usual_roughness else 1
    cdef double lasted = (clock.age - began_at) / clock.step if clock.step else 1
    cdef double shift = median_of_last(&scorer.residuals, <int>clip(lasted, 1, MAX_RECENT))
    cdef int kind
    field.has_changed, field.changed_at, field.former, field.reversion = True, began_at, field.base, 0
    # There are no recent residuals if the field has had no value since a gap.
    field.base.level += field.forecast.shape * (scorer.recent_residual if isnan(shift) else shift)
    field.base.offset = field.base.trend = 0
    field.base.count = min(field.base.count, MAX_RECENT)
    # The tails of single values have followed a wider spread during the episode. The others have not.
    if growth > field.forecast.shape:
        for kind in range(STEP, COMBINATION):
            stretch(&field.tails[kind][0], growth)
            stretch(&field.tails[kind][1], 1 if kind == SPREAD else growth)
    scorer.usual_roughness = max(scorer.usual_roughness, scorer.roughness)
    if scorer.run > MIN_RUN or scorer.run >= max(lasted, <double>MIN_ACCEPTANCE_STEPS) - 1:
        scorer.repeats = 1
    _start_afresh(field)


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
    cdef double former = former_forecast(field).centre
    cdef double gain = fabs(field.value - field.forecast.centre) - fabs(field.value - former)
    if gain:
        gain = clip(gain / (field.former.noise * field.forecast.shape), -2 * REVERSION, 2 * REVERSION)
    field.reversion += (gain - field.reversion) / SHIFT_RECORDS
    if field.reversion < REVERSION:
        return False
    field.base, field.has_changed = field.former, False
    _start_afresh(field)
    return True
