# One number field of a key: its state, its scores, and the evidence that they give.


cdef TailSettings[SCORES] TAIL_SETTINGS = [
    TailSettings(QUICK_BLOCK, VALUE_TAIL_SHARE, PRIOR_PEAKS),  # JUMP
    TailSettings(QUICK_BLOCK, VALUE_TAIL_SHARE, PRIOR_PEAKS),  # VALUE
    TailSettings(QUICK_BLOCK, TAIL_SHARE, PRIOR_PEAKS),  # STEP
    TailSettings(BLOCK_MEMORIES * SHIFT_RECORDS, TAIL_SHARE, PRIOR_PEAKS),  # SHIFT
    TailSettings(BLOCK_MEMORIES * DRIFT_RECORDS, TAIL_SHARE, PRIOR_PEAKS),  # DRIFT
    TailSettings(BLOCK_MEMORIES * DRIFT_RECORDS, TAIL_SHARE, PRIOR_PEAKS),  # SPREAD
    TailSettings(QUICK_BLOCK, TAIL_SHARE, PRIOR_PEAKS),  # COMBINATION
]
cdef uint8_t[SCORES] CAUSES = [BY_VALUE, BY_VALUE, BY_LEVEL, BY_LEVEL, BY_LEVEL, BY_SPREAD, BY_COMBINATION]


# What the fields of a key share while one record is judged.
cdef struct Rules:
    const Clock* clock
    double critical  # the evidence that makes an outlier
    double min_deviation
    int direction
    bint has_seasons
    int64_t memory  # of the tails, in records
    double level_memory
    bint is_pending  # whether an episode waits for `min_duration`


# What a field has done in the latest episode, on average.
cdef struct Change:
    double began_at  # as the key's age
    int64_t count
    double shift
    double roughness
    double lately  # the roughness of its last records


# A field's fault, as it was last seen.
cdef struct Fault:
    double seen_at  # as the key's age
    double size  # in the field's units
    double residual


cdef struct Field:
    Baseline base
    ScoreState scorer
    Moments moments
    Tail tails[SCORES][2]  # upwards and downwards
    Season seasons[3]  # at this time, and by a clock that is an hour behind or ahead
    Season monthly
    Summary slot
    Summary hour
    bint hour_matters  # whether the open hour is to be kept for monthly effects
    Change change
    double changed_at  # the key's age at the start of the last lasting change, if `has_changed`
    Baseline former  # from before that change
    double growth  # of the noise, in that change
    double reversion  # by how much that has lately been the better forecast
    double last_week  # the recent mean of `Season.last_week`
    bint has_changed
    double rest  # the usual value of a field that mostly repeats itself
    double departure  # of the recent values from the baseline, before any episode
    double ignored_for  # seconds for which the values have been far off on the side that is not watched
    double broken_at  # the key's age, if `calm_left`
    Fault fault
    int calm_left  # records until it is no longer broken
    int wary_left  # records until the recent values hold none of an episode
    uint16_t is_shifted  # whether a moving average has alerted since it broke
    uint16_t is_rough  # whether more than one value has shown a wider spread since it broke
    bint is_first_day
    # Of the record in hand.
    double value
    Forecast forecast
    double unexplained  # the error that days and weeks leave
    double evidence
    bint holds  # whether it keeps an episode open


cdef inline int days_broken(const Field* field, const Clock* clock) noexcept nogil:
    # An earlier day is looked up a little to either side of this time, so the count rounds up by as much.
    cdef double slack = max(clock.step / 2, (JITTER_SLOTS + 1.0) * SLOT_SECONDS)
    return <int>min((clock.age - field.broken_at + slack) / DAY, 31.0 * MONTHS) if field.calm_left else 0


cdef void score_field(Field* field, const Rules* rules) noexcept nogil:
    cdef ScoreState* scorer = &field.scorer
    cdef double value = field.value, shape = field.forecast.shape, noise = field.base.noise, change, reach
    field.is_first_day = is_first_day(rules)
    if scorer.values.count:
        change = fabs(value - back(&scorer.values, 1))
        if change and not 0 < field.base.resolution <= change:
            field.base.resolution = change
    scorer.residual = residual_of(&field.forecast, value) if scorer.count else 0
    # A count cannot be nearer to its forecast than rounding allows.
    if fabs(scorer.residual) * shape < field.base.resolution / 2:
        scorer.residual = 0
    score_sudden(scorer, value, shape, field.wary_left or rules.direction)
    if field.is_first_day:
        detrend_jump(scorer, shape)
    # The way back from the side that is not watched is no step, though one noisy value may bear it out.
    if rules.direction and field.ignored_for:
        scorer.scores[STEP] = 0
    reach = limit(&field.tails[VALUE][scorer.residual < 0], rules.critical) + noise
    score_lasting(scorer, clip(scorer.residual, -reach, reach), noise, field.calm_left)
    reach = MAX_CHANGE * max(field.tails[JUMP][0].threshold, field.tails[JUMP][1].threshold)
    score_spread(scorer, value, shape, reach, SLOW_MEMORY * rules.level_memory, field.calm_left)
    scorer.scores[COMBINATION] = 0


cdef inline const Tail* _tail_of(const Field* field, int kind, int side) noexcept nogil:
    # A wave that has only risen so far will fall as far, so on the first day the longer tail serves both sides.
    if field.is_first_day and kind in (VALUE, SHIFT, DRIFT):
        side = field.tails[kind][1].threshold > field.tails[kind][0].threshold
    # Small counts may have had no errors beyond rounding on one side, without being constant. The other side
    # then stands in.
    cdef double rounding = field.base.resolution / 2 if kind <= VALUE else 0
    if field.tails[kind][side].threshold * field.forecast.shape <= rounding:
        if field.scorer.repeats < MOSTLY_REPEATS and kind != SPREAD:
            side = 1 - side
    return &field.tails[kind][side]


cdef inline double _slack(const Field* field, const Tail* tail) noexcept nogil:
    # The correction for continuity, which matters for small counts.
    return field.base.resolution / 2 / field.forecast.shape if tail.threshold else 0


cdef double _evidence_of(const Field* field, const Rules* rules, int kind) noexcept nogil:
    cdef double score = tested_score(field, rules, kind), size = fabs(score), noise = field.base.noise
    cdef const Tail* tail = _tail_of(field, kind, score < 0)
    if kind > VALUE and tail.seen < MIN_BLOCKS * TAIL_SETTINGS[kind].block:
        return 0
    if kind == COMBINATION and (field.scorer.repeats > RESTING_REPEATS or not tail.threshold):
        return 0
    if rules.direction * score < 0 or (rules.direction and kind >= SPREAD):
        return 0
    if STEP <= kind <= DRIFT:
        if size < clip(MIN_RELATIVE_SHIFT * fabs(field.forecast.centre) / field.forecast.shape, noise, NEAR * noise):
            return 0
    # One value must be off by the noise, even on a side where errors have always been smaller.
    if kind <= VALUE and size < noise:
        return 0
    if (kind <= VALUE or (kind <= DRIFT and score < 0)) and field.scorer.repeats < MOSTLY_REPEATS:
        if size * field.forecast.shape < MIN_UNITS * field.base.resolution:
            return 0
    if kind <= STEP:
        size -= _slack(field, tail)
    return evidence(tail, size / CLUSTER_MARGIN if kind in (STEP, SPREAD) else size)


cdef void test_field(Field* field, const Rules* rules, Reading* reading) noexcept nogil:
    # Sets the evidence, the cause, and whether the field holds an episode open.
    cdef ScoreState* scorer = &field.scorer
    cdef double found[SCORES]
    cdef double critical = rules.critical, early = _early_residual(field, rules)
    cdef int kind
    field.evidence, field.holds = 0, False
    if fabs(early) >= _early_limit(field, rules) and rules.direction * early >= 0:
        field.evidence = critical + UNFITTED_POWER * log(fabs(early) / _early_limit(field, rules))
        reading.cause = BY_VALUE
    if scorer.count >= MIN_RECORDS:
        for kind in range(SCORES):
            found[kind] = _evidence_of(field, rules, kind)
        # Before a whole day is known, a slow change may be the morning, and counts no more than a sudden one.
        if field.is_first_day:
            for kind in range(SCORES):
                if kind in (SHIFT, DRIFT) or (kind == VALUE and not field.calm_left):
                    found[kind] = min(found[kind], max(found[JUMP], found[STEP]))
        for kind in range(SCORES):
            field.holds = field.holds or found[kind] >= critical
            if kind == SHIFT or kind == DRIFT:
                field.is_shifted = field.is_shifted or found[kind] >= critical
            # One spike raises the spread for many records, and must not hold its episode open that long.
            if kind == SPREAD or (kind <= VALUE and field.wary_left):
                field.is_rough = field.is_rough or found[kind] >= (1 if kind == SPREAD else HOLD) * critical
            if (field.is_rough and kind == SPREAD) or (field.is_shifted and kind in (SHIFT, DRIFT)):
                field.holds = field.holds or (field.wary_left and found[kind] >= HOLD * critical)
            # Once a change is reported, a record is an outlier for itself, not for those before it.
            if kind <= VALUE or kind == COMBINATION or not field.calm_left or rules.is_pending:
                _add_evidence(field, rules, reading, found[kind], kind)
        if field.calm_left:
            field.holds = _may_be_still_off(field, rules.clock) or field.holds
        if not rules.direction and scorer.repeats < RESTING_REPEATS and scorer.stuck > MIN_RUN:
            _add_evidence(field, rules, reading, evidence(&field.tails[SPREAD][1], scorer.stuck), SCORES)
    if fabs(_deviation(field, reading)) < rules.min_deviation:
        field.evidence, field.holds, reading.cause = min(field.evidence, critical - 1), False, NO_CAUSE
    field.holds = field.holds or field.evidence >= critical
    # The band is drawn from the tails alone, so it gives way to a value that another rule has excused.
    if not reading.cause and rules.direction <= 0 and field.value < reading.lower:
        reading.lower = field.value
    if not reading.cause and rules.direction >= 0 and field.value > reading.upper:
        reading.upper = field.value


cdef inline bint _is_still_off(const Field* field) noexcept nogil:
    # Both this value and the last are beyond the usual peaks, which takes less than opening an episode did.
    cdef const ScoreState* scorer = &field.scorer
    cdef double agreed = minmod(scorer.residual, back(&scorer.residuals, 1)) if scorer.residuals.count else 0
    cdef double off = field.value - field.forecast.centre
    # A fault that goes on is not over because a rival, such as an earlier incident, happens to cover it now.
    cdef bint is_unmoved = fabs(field.value - scorer.recent_value) < UNMOVED_SHARE * fabs(off)
    if not scorer.residual and scorer.values.count and is_unmoved:
        agreed = off / field.forecast.shape
    return fabs(agreed) > _usual_peak(field, agreed < 0)


cdef inline double _usual_peak(const Field* field, int side) noexcept nogil:
    return max(_tail_of(field, VALUE, side).threshold, DISTINCT * field.base.noise)


cdef bint _may_be_still_off(Field* field, const Clock* clock) noexcept nogil:
    # A record is no sign of recovery if the fault would not have shown in it, as during a noisy nightly job.
    cdef Fault* fault = &field.fault
    cdef double centre = field.forecast.centre, recent = field.scorer.recent_value - centre, hidden
    if _is_still_off(field):
        # In a fault's first few records, the recent median is still a healthy value, and says nothing of its size.
        if clock.age - field.broken_at < JUMP_RECORDS * clock.step:
            recent = back(&field.scorer.values, 1) - centre
        fault.size = minmod(field.value - centre, recent) or field.value - centre
        fault.residual, fault.seen_at = fabs(field.scorer.residual) or fault.residual, clock.age
        return True
    if fault.seen_at < field.broken_at or clock.age - fault.seen_at > MAX_HIDDEN_SECONDS:
        return False
    hidden = min(HIDDEN_SHARE * fault.residual, HIDDEN_PEAKS * _usual_peak(field, fault.size < 0))
    return fabs(residual_of(&field.forecast, centre + fault.size)) < hidden


cdef inline double _deviation(const Field* field, const Reading* reading) noexcept nogil:
    if reading.cause == BY_LEVEL:
        return reading.effect
    if reading.cause or not field.is_shifted:
        return field.value - reading.expected
    return field.scorer.shift * field.forecast.shape


cdef void _add_evidence(Field* field, const Rules* rules, Reading* reading, double found, int kind) noexcept nogil:
    # The first cause is the one reported. SCORES stands for a run of equal values.
    cdef ScoreState* scorer = &field.scorer
    cdef double shape = field.forecast.shape, seasonal, lately
    field.evidence = max(field.evidence, found)
    if found < rules.critical or reading.cause:
        return
    reading.cause = BY_STUCK if kind == SCORES else CAUSES[kind]
    if kind <= VALUE:
        seasonal = trust(&field.base) * fabs(field.forecast.centre - field.base.level)
        if seasonal > SEASON_SHARE * fabs(field.value - reading.expected):
            reading.cause = BY_SEASON
    elif kind == SCORES:
        reading.effect = scorer.run + 1
    elif kind == SPREAD:
        reading.effect = scorer.roughness / scorer.usual_roughness
    elif kind == COMBINATION:
        reading.effect = scorer.scores[kind] * scorer.usual_roughness * shape
    else:
        # What was expected is the level before the change, which the recent values have left.
        field.departure = median_of_last(&scorer.residuals, MAX_RECENT) if kind == STEP else 0
        reading.expected = clip(field.value, field.forecast.low, field.forecast.high) + field.departure * shape
        reading.lower = min(reading.lower, reading.expected - rules.min_deviation)
        reading.upper = max(reading.upper, reading.expected + rules.min_deviation)
        # A mean lags behind a change, which the last few values show in full.
        lately = 1 if kind == STEP else max(1.0, scorer.recent_residual / scorer.scores[kind])
        reading.effect = scorer.scores[kind] * lately * shape


cdef inline double _early_residual(const Field* field, const Rules* rules) noexcept nogil:
    cdef double residual = field.scorer.residual
    if field.is_first_day and not field.calm_left and field.scorer.values.count:
        residual = minmod(residual, MAX_LAG_RATIO * tested_score(field, rules, JUMP))
    return minmod(field.value - field.moments.mean, residual * field.forecast.shape)


cdef inline double _early_limit(const Field* field, const Rules* rules) noexcept nogil:
    if field.scorer.count >= MATURE_RECORDS or field.scorer.repeats > RESTING_REPEATS:
        return INFINITY
    return early_limit(&field.moments, rules.critical)
