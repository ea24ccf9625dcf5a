# Keeps what a key's fields did in the past, and looks up their seasons as time moves on.

cdef enum:
    # Three weeks of slots and an hour, with room to add some.
    MAX_SLOTS = 6208


# The part of a key's state that grows. `hours` holds only those that days and weeks did not explain.
cdef struct Past:
    Profile slots
    Profile hours
    Zone zone
    bint has_zone
    int width


cdef struct Calendar:
    int64_t slot
    int64_t hour
    bint is_current  # whether the fields' seasons are those of `slot`
    bint compares_clocks
    # Whether a new kind of day may start here at another level, rather than come to it slowly.
    uint16_t may_jump_down
    uint16_t may_jump_up
    bint may_be_weekend
    bint may_be_first_weekday
    ClockChanges changes


cdef Past empty_past(int width, ClockChanges* changes) noexcept:
    cdef Py_ssize_t stride = sizeof(Slot) + width * sizeof(Cell)
    return Past(
        Profile(NULL, 0, 0, stride, SLOT_SECONDS, LAGS * DAY + 2 * HOUR, MAX_SLOTS),
        Profile(NULL, 0, 0, stride, HOUR, (31 * MONTHS + 1) * DAY, MAX_MONTHLY_HOURS),
        Zone(KEPT_CHANGES, &changes.times[0], &changes.offsets[0]),
        False,
        width,
    )


cdef int turn_calendar(
    Calendar* calendar, Past* past, const Clock* clock, Field* fields, bint learn
) except -1 nogil:
    cdef int64_t slot = whole(clock.now, SLOT_SECONDS), hour = whole(clock.now, HOUR)
    if learn and clock.count > 1 and slot != calendar.slot:
        _close_slot(past, calendar.slot, fields)
        if hour != calendar.hour:
            _close_hour(past, calendar.hour, clock, fields)
    if slot != calendar.slot or not calendar.is_current:
        calendar.slot, calendar.hour, calendar.is_current = slot, hour, True
        _look_back(calendar, past, clock, fields)
    return 0


cdef int _close_slot(Past* past, int64_t slot, Field* fields) except -1 nogil:
    cdef Cell* cells = open_slot(&past.slots, slot, past.width) if past.width else NULL
    cdef int at
    for at in range(past.width):
        close_summary(&fields[at].slot, cells + at)
    return 0


cdef int _close_hour(Past* past, int64_t hour, const Clock* clock, Field* fields) except -1 nogil:
    cdef Field* field
    cdef Summary nothing = Summary(0, 0, 0, 0)
    cdef int at
    for at in range(past.width):
        field = fields + at
        if clock.age > FIRST_WEEK and field.hour.count:
            if field.hour_matters or fabs(field.hour.total) > DISTINCT * field.base.noise * field.hour.count:
                close_summary(&field.hour, open_slot(&past.hours, hour, past.width) + at)
        field.hour, field.hour_matters = nothing, False
    return 0


cdef void _look_back(Calendar* calendar, const Past* past, const Clock* clock, Field* fields) noexcept nogil:
    cdef const Cell* lags[LAGS]
    cdef int64_t then, time = calendar.slot * SLOT_SECONDS, offset = offset_at(&past.zone, time)
    cdef double local = time + offset, slack = 0 if past.has_zone else WEEKEND_SLACK
    cdef int at, shift, broken, fresh
    cdef int days[MONTHS]
    cdef Field* field
    calendar.may_be_weekend = clock.age < WEEK and (is_weekend(local - slack) or is_weekend(local + slack))
    # A key that has seen only a weekend is at most three days old on the Monday.
    calendar.may_be_first_weekday = (
        clock.age < 3 * DAY and is_weekend(local - DAY) and not is_weekend(local + slack)
    )
    cdef bint is_coarse = clock.step >= RISE_SECONDS, begins_day = local - whole(local, DAY) * DAY < clock.step
    # A metric that jumps at midnight runs by this clock, so its weekend has no slack, and Monday is no part of it.
    calendar.may_jump_down = is_coarse or (begins_day and is_weekend(local))
    calendar.may_jump_up = is_coarse or begins_day
    calendar.compares_clocks = False
    for at in range(0 if past.has_zone or clock.step > HOUR else past.width):
        calendar.compares_clocks = calendar.compares_clocks or is_seasonal(&fields[at].base)
    for shift in range(3 if calendar.compares_clocks else 1):
        for at in range(LAGS):
            then = days_before(&past.zone, time, offset + SHIFTS[shift], at + 1)
            lags[at] = cells_near(&past.slots, then, clock.step)
        for at in range(past.width):
            field = fields + at
            fresh = <int>min((clock.age - field.changed_at) / DAY, <double>LAGS) if field.has_changed else LAGS
            broken = days_broken(field, clock)
            field.seasons[shift] = season_of(
                &past.slots, lags, at, broken, fresh, field.base.noise, field.scorer.recent_value
            )
    for at in range(MONTHS):
        days[at] = days_in_months_before(whole(local, DAY), at + 1)
        lags[at] = cells_near(&past.hours, days_before(&past.zone, time, offset, days[at]), clock.step)
    for at in range(past.width):
        field = fields + at
        field.monthly = monthly_effect(lags, days, at, days_broken(field, clock))
        field.last_week += (field.seasons[0].last_week - field.last_week) / LAST_WEEK_SLOTS


cdef void forecast_field(Field* field, const Calendar* calendar, const Clock* clock) noexcept nogil:
    cdef Baseline* base = &field.base
    cdef Forecast* forecast = &field.forecast
    cdef Forecast rival
    forecast[0] = forecast_of(base, &field.seasons[0])
    # The value at which a field rests is no surprise, except where a season says otherwise.
    if not is_seasonal(base) or fabs(field.rest - forecast.centre) < DISTINCT * base.noise:
        if field.scorer.repeats > RESTING_REPEATS:
            widen(forecast, field.rest)
    if fabs(field.last_week) > base.noise * forecast.shape:
        widen(forecast, forecast.centre + field.last_week)
    if may_revert(field, clock):
        rival = former_forecast(field)
        if fabs(field.value - rival.centre) < fabs(field.value - forecast.centre):
            forecast.shape = max(forecast.shape, rival.shape)
        widen(forecast, rival.centre)
    if calendar.changes.trial and calendar.compares_clocks and not field.holds:
        rival = forecast_of(base, &field.seasons[calendar.changes.trial])
        widen(forecast, rival.low)
        widen(forecast, rival.high)
    if is_seasonal(base) and not base.has_negatives and not field.calm_left:
        if calendar.may_be_weekend:
            _allow_other_day(field, QUIET_WEEKEND * forecast.centre, calendar.may_jump_down)
        if calendar.may_be_first_weekday:
            _allow_other_day(field, forecast.centre / QUIET_WEEKEND, calendar.may_jump_up)
    field.unexplained = residual_of(forecast, field.value) * forecast.shape
    add_monthly(forecast, base, &field.monthly)
    # A higher rival comes with its own noise.
    if field.value > forecast.centre and (calendar.changes.trial or field.monthly.high):
        forecast.shape = max(forecast.shape, shape_at(base, min(field.value, forecast.high)))
    # The size of a lasting change is known from a few days, whose error adds to that of this one.
    cdef double days = (clock.age - field.changed_at) / DAY
    if field.has_changed and days < LAGS and is_seasonal(base):
        forecast.shape *= sqrt(1 + 1 / clip(floor(days), 1, 7))


cdef void _allow_other_day(Field* field, double farthest, bint may_jump) noexcept nogil:
    # A kind of day that is not known yet may have any level up to `farthest`. Unless the field may jump there
    # now, the forecast widens only as far as the last value has come.
    cdef double centre = field.forecast.centre
    if not may_jump and field.scorer.values.count:
        farthest = centre + minmod(farthest - centre, back(&field.scorer.values, 1) - centre)
    if fabs(farthest - centre) > NEAR * field.base.noise * field.forecast.shape:
        widen(&field.forecast, farthest)


cdef int learn_calendar(Calendar* calendar, Past* past, const Clock* clock, Field* fields) except -1 nogil:
    cdef double[3] misfits = [0, 0, 0]
    cdef Forecast forecast
    cdef Field* field
    cdef int at, shift
    for at in range(past.width):
        field = fields + at
        if not isnan(field.value):
            include_value(&field.slot, field.value)
            if days_broken(field, clock) < MAX_MONTHLY_DAYS:
                include_value(&field.hour, field.unexplained)
            field.hour_matters = field.hour_matters or field.holds or field.monthly.low != field.monthly.high
            for shift in range(3 if calendar.compares_clocks and is_seasonal(&field.base) else 0):
                forecast = forecast_of(&field.base, &field.seasons[shift])
                misfits[shift] += misfit(&forecast, field.base.noise, field.value)
    if follow_clocks(&calendar.changes, misfits, clock):
        calendar.is_current = False
    # At a coarse step the next record looks back on this one, even if it is only judged.
    return _close_slot(past, calendar.slot, fields) if clock.step > HOUR else 0
