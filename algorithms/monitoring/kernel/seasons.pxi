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


cdef Season _season_of_days(const double* days, const double* peaks, double noise) noexcept nogil:
    # `days[k]` is this time k + 1 days ago, and `peaks[k]` is how much higher it was a little earlier or later.
    cdef double highest[7]
    cdef double effects[WEEKS]
    cdef double week, weekly = 0, daily = _median_of_known(days, 7)
    cdef int at, weeks = 0, known = 0
    cdef Season season
    # This weekday against its own week, which takes out the trend.
    for at in range(WEEKS):
        if not isnan(days[7 * at + 6]):
            effects[weeks] = days[7 * at + 6] - (_median_of_known(days + 7 * at, 7) if at else daily)
            weeks += 1
    if weeks > 1:
        weekly = _median_of_known(effects, weeks) if weeks > 2 else minmod(effects[0], effects[1])
        # Wiener's shrinkage, so that noise is not taken for a weekly effect.
        weekly /= 1 + (DEVIATION_PER_NOISE * noise / weekly) ** 2 if weekly else 1
    season.centre = season.low = season.high = season.before = daily + weekly
    season.last_week = effects[0] - weekly if weeks else 0
    # A job that has come a little earlier or later may be here now, and may not.
    for at in range(7):
        highest[at], known = days[at] + peaks[at], known + (not isnan(days[at]))
        if days[at] < season.centre < highest[at] + JOB_MARGIN * peaks[at]:
            allow(&season, days[at])
    allow(&season, _median_of_known(highest, 7) + weekly)
    for at in range(1 if weeks > 2 else weeks):
        allow(&season, daily + effects[at])
    if known < MIN_VOTES + (0 if weeks else 2):
        # Too few days for a median to outvote an incident, and in the first week the two days of a weekend.
        for at in range(7):
            allow(&season, days[at] + weekly)
    elif not isnan(days[0] + days[1]):
        # Something new that came on both of the last two days may come again.
        week = _median_of_known(days + 7, 7) - daily
        if isnan(days[7] + days[8]):
            allow(&season, season.centre + minmod(days[0] - daily, days[1] - daily))
        else:
            allow(&season, season.centre + minmod(days[0] - days[7] + week, days[1] - days[8] + week))
    return season


# What a lasting change has done to one time of the day. It is a shift or a factor, and `misfit` sums its errors.
cdef struct Move:
    double shift
    double factor
    double misfit


cdef void _fit_moves(Move* by_shift, Move* by_factor, const double* days, int broken, int fresh) noexcept nogil:
    # Compares up to a week of the days since the change with the same weekdays before it.
    cdef double before[7]
    cdef double shifts[7]
    cdef double factors[7]
    cdef const double* after = days + broken
    cdef int at, then, count = min(fresh - broken, 7)
    for at in range(count):
        then = fresh + (broken + at - fresh + LAGS) % 7
        before[at] = days[then] if then < LAGS else NAN
        if isnan(before[at]):
            before[at] = _median_of_known(days + fresh, min(7, LAGS - fresh))
        shifts[at], factors[at] = after[at] - before[at], after[at] / before[at] if before[at] > 0 else NAN
    by_shift[0] = Move(_median_of_known(shifts, count), 1, 0)
    by_factor[0] = Move(0, _median_of_known(factors, count), 0)
    for at in range(count):
        if not isnan(shifts[at]):
            by_shift.misfit += fabs(shifts[at] - by_shift.shift)
            by_factor.misfit += fabs(after[at] - by_factor.factor * before[at])


cdef inline int _stand_in(int day, int broken) noexcept nogil:
    # The last `broken` days were a fault, so the same weekday before them stands in.
    while day < broken:
        day += 7
    return day


cdef Season _moved_season(
    const double* days, const double* peaks, Move move, int broken, int fresh, double noise
) noexcept nogil:
    # The season, had the change been there all along.
    cdef double moved[LAGS]
    cdef int at, then
    for at in range(LAGS):
        then = _stand_in(at, broken)
        moved[at] = NAN if then >= LAGS else days[then] if then < fresh else move.factor * days[then] + move.shift
    return _season_of_days(moved, peaks, noise)


cdef Season season_of(
    const Profile* profile, const Cell** past, int field, int broken, int fresh, double noise, double recent
) noexcept nogil:
    # `past[k]` holds this time k + 1 days ago. The first `fresh` of those days came after a lasting change.
    cdef double days[LAGS]
    cdef double spreads[7]
    cdef double peaks[7]
    cdef Move by_shift = Move(NAN, 1, 0), by_factor = Move(0, NAN, 0)
    cdef Season season, rival
    cdef int at, then
    for at in range(LAGS):
        days[at] = past[at][field].mean if past[at] else NAN
    for at in range(7):
        then, spreads[at], peaks[at] = _stand_in(at, broken), NAN, NAN
        if then < LAGS and not isnan(days[then]):
            spreads[at] = spread_of(&past[then][field])
            peaks[at] = highest_around(profile, past[then], field, JITTER_SLOTS) - days[then]
    if fresh < LAGS:
        _fit_moves(&by_shift, &by_factor, days, broken, fresh)
    if isnan(by_shift.shift):
        by_shift.shift = 0
    season = _moved_season(days, peaks, by_shift, broken, fresh, noise)
    cdef double before = season.centre - by_shift.shift, lead = by_shift.misfit - by_factor.misfit
    cdef double clear_lead = DISTINCT * noise + min(by_shift.misfit, by_factor.misfit)
    if not isnan(by_factor.factor) and lead > -clear_lead:
        rival = _moved_season(days, peaks, by_factor, broken, fresh, noise)
        if lead >= clear_lead or fabs(rival.centre - recent) < fabs(season.centre - recent):
            season, rival = rival, season
        # A shift and a factor look alike until both a weekday and a weekend have come.
        if lead < clear_lead:
            allow(&season, rival.low)
            allow(&season, rival.high)
    season.before, season.spread = before, fmax(_median_of_known(spreads, 7), spreads[6])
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
