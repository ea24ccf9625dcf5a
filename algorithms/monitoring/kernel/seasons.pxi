# What a field did at this time of the day, the week and the month: seasonal medians, which ignore past incidents.
# Where the past has two answers, as after one weekend, both are kept, and a value between them is no surprise.

cdef enum:
    LAGS = 7 * WEEKS  # the days that are looked back on


cdef struct Season:
    double centre  # NaN if no earlier day has this time
    double low
    double high
    double spread  # within the slot
    double before  # the centre, had there been no lasting change
    double last_week  # how far the last week's effect is from the one in the centre


cdef inline void allow(Season* season, double rival) noexcept nogil:
    if not isnan(rival):
        season.low, season.high = min(season.low, rival), max(season.high, rival)


cdef double _median_of_known(const double* values, int count) noexcept nogil:
    cdef double ordered[7]
    cdef int at, size = 0
    for at in range(count):
        if not isnan(values[at]):
            insert_sorted(ordered, size, values[at])
            size += 1
    return middle(ordered, size)


cdef double _as_any_day(const double* days, int at, double noise) noexcept nogil:
    # The few days since a change may be a weekend, so each is freed of the effect that its weekday had before.
    cdef double week = _median_of_known(days + 7, 7), effect = days[at + 7] - week
    cdef double earlier = days[at + 14] - _median_of_known(days + 14, 7)
    effect = effect if isnan(effect + earlier) else minmod(effect, earlier)
    if not fabs(effect) > DISTINCT * noise:
        return days[at]
    return days[at] * week / (week + effect) if week + effect > week / MAX_GROWTH > 0 else days[at] - effect


cdef void _allow_changed_week(Season* season, const double* days, int fresh) noexcept nogil:
    # This weekday has not come since the change, which may have been a shift or a factor.
    cdef double shifts[7]
    cdef double factors[7]
    cdef int at
    for at in range(fresh):
        shifts[at], factors[at] = days[at] - days[at + 7], days[at] / days[at + 7] if days[at + 7] > 0 else NAN
    allow(season, days[6] + _median_of_known(shifts, fresh))
    allow(season, days[6] * _median_of_known(factors, fresh))


cdef Season season_of(
    const Profile* profile, const Cell** past, int field, int broken, double days_since_change, double noise
) noexcept nogil:
    # `past[k]` holds this time k + 1 days ago. The last `broken` days were a fault, so those a week before them
    # stand in. `fresh` counts the days since a lasting change, up to a week.
    cdef const Cell* lags[LAGS]
    cdef double days[LAGS]
    cdef double spreads[7]
    cdef double highest[7]
    cdef double plain[7]
    cdef double effects[WEEKS]
    cdef double usual, daily, week, weekly = 0
    cdef int at, weeks = 0, known = 0, fresh = <int>clip(days_since_change, 0, 7)
    cdef Season season
    for at in reversed(range(LAGS)):
        lags[at] = past[at] if at >= broken else lags[at + 7] if at + 7 < LAGS else NULL
        days[at] = lags[at][field].mean if lags[at] else NAN
    for at in range(7):
        spreads[at] = NAN if isnan(days[at]) else spread_of(&lags[at][field])
        highest[at] = NAN if isnan(days[at]) else highest_around(profile, lags[at], field, JITTER_SLOTS)
        known += at < fresh and not isnan(days[at])
    usual = _median_of_known(days, 7)
    for at in range(fresh):
        plain[at] = _as_any_day(days, at, noise) if fresh < 7 else days[at]
    daily = _median_of_known(plain, fresh) if known and fresh < 7 else usual
    # This weekday against its own week, which takes out the trend.
    for at in range(WEEKS):
        if not isnan(days[7 * at + 6]):
            week = _median_of_known(days + 7 * at, 7) if at else usual
            effects[weeks] = days[7 * at + 6] - week
            if days_since_change < 7 * at + 7 and week > 0:
                effects[weeks] *= clip(daily / week, 0, MAX_GROWTH)
            weeks += 1
    if weeks > 1:
        weekly = _median_of_known(effects, weeks) if weeks > 2 else minmod(effects[0], effects[1])
        weekly /= 1 + (WEEKLY_SHRINKAGE * noise / weekly) ** 2 if weekly else 1
    season.centre = season.low = season.high = daily + weekly
    season.spread = fmax(_median_of_known(spreads, 7), spreads[6])

    season.before, season.last_week = usual + weekly, effects[0] - weekly if weeks else 0
    # A job that has come a little earlier or later may be here now, and may not.
    allow(&season, season.centre + _median_of_known(highest, 7) - usual)
    for at in range(7):
        if days[at] < season.centre < highest[at] + JOB_MARGIN * (highest[at] - days[at]):
            allow(&season, days[at])
    if known and fresh < 7:
        _allow_changed_week(&season, days, fresh)
    for at in range(1 if weeks > 2 else weeks):
        allow(&season, daily + effects[at])
    if known < MIN_DAYS_FOR_MEDIAN + (0 if weeks else 2):
        # Too few days for a median to outvote an incident, and in the first week the two days of a weekend.
        for at in range(fresh):
            allow(&season, plain[at] + weekly)
    elif not isnan(days[0] + days[1]):
        # Something new that came on both of the last two days may come again.
        week = _median_of_known(days + 7, 7) - daily
        if isnan(days[7] + days[8]):
            allow(&season, season.centre + minmod(days[0] - daily, days[1] - daily))
        else:
            allow(&season, season.centre + minmod(days[0] - days[7] + week, days[1] - days[8] + week))
    return season


cdef Season monthly_effect(const Cell** months, const int* days_ago, int field, int broken) noexcept nogil:
    # The cells hold what days and weeks left unexplained. An hour in which that was nothing has none.
    cdef Season effect = Season(0, 0, 0, 0, 0, 0)
    cdef double means[MONTHS]
    cdef int at
    for at in range(MONTHS):
        means[at] = 0
        if months[at] and days_ago[at] > broken and not isnan(months[at][field].mean):
            means[at] = months[at][field].mean
            effect.spread = max(effect.spread, spread_of(&months[at][field]), MONTHLY_ERROR * fabs(means[at]))
            allow(&effect, means[at])
    effect.centre = minmod(means[0], means[1])
    if effect.centre:
        effect.low, effect.high = min(means[0], means[1]), max(means[0], means[1])
    return effect
