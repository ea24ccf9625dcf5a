# What a field learns from a value once that is judged.


cdef void learn_field(Field* field, const Rules* rules) noexcept nogil:
    # The baseline stands still while the field is broken, so that a fault does not become its own forecast.
    cdef ScoreState* scorer = &field.scorer
    cdef Baseline* base = &field.base
    if not field.calm_left:
        field.broken_at = rules.clock.age
    field.calm_left = BRIDGED_RECORDS + 1 if field.holds else max(0, field.calm_left - 1)
    field.wary_left = MAX_RECENT if field.calm_left else max(0, field.wary_left - 1)
    field.is_shifted = field.is_shifted and field.calm_left
    field.is_rough = field.is_rough and field.wary_left
    base.has_negatives = base.has_negatives or field.value < 0
    # At a coarse step the first season is the week, and errors before it would only hide later faults.
    cdef bint has_no_daily_season = rules.has_seasons and rules.clock.step > DAY / 2
    if not scorer.count or (has_no_daily_season and rules.clock.age <= WEEK):
        learn_level(base, field.value, rules.level_memory)
        base.noise = median_deviation(&scorer.values)
    else:
        _observe_scores(field, rules)
        if not _is_ignored_fault(field, rules):
            _learn_forecast(field, rules)
    remember_value(scorer, field.value)
    if not field.calm_left:
        add_moment(&field.moments, field.value)
        if scorer.run >= DRIFT_RECORDS or scorer.count <= MAX_RECENT:
            field.rest = median_of_last(&scorer.values, MAX_RECENT)
        field.departure = scorer.recent_residual * _persistence(field)


cdef bint _is_ignored_fault(Field* field, const Rules* rules) noexcept nogil:
    # The baseline also stands still during a fault on the side that is not watched. Otherwise the way back
    # would be an outlier.
    if not rules.direction or field.scorer.count <= MAX_RECENT:
        return False
    cdef double off = -rules.direction * median_of_last(&field.scorer.residuals, MAX_RECENT)
    field.ignored_for = field.ignored_for + rules.clock.tick if off > DISTINCT * field.base.noise else 0
    return 0 < field.ignored_for < patience(rules.clock, rules.clock.age - field.ignored_for)


cdef void _learn_forecast(Field* field, const Rules* rules) noexcept nogil:
    cdef double reach = INFINITY, pull = INFINITY, seasonal = field.seasons[0].centre, shape = field.forecast.shape
    cdef const Tail* tails = &field.tails[VALUE][0]
    if field.scorer.count > MIN_RECORDS:
        # The shorter tail clips both sides, or spikes would draw the level away from where the values are.
        reach = shape * tails[field.scorer.residual < 0].threshold
        pull = fabs(median_of_last(&field.scorer.residuals, MAX_RECENT))
        pull = shape * max(pull, min(tails[0].threshold, tails[1].threshold))
    if field.monthly.low or field.monthly.high:
        return
    if not isnan(seasonal) and not field.calm_left:
        learn_trust(&field.base, seasonal, &field.forecast, field.value, reach, rules.level_memory)
    if field.calm_left:
        field.base.level += field.base.trend
    else:
        learn_baseline(&field.base, seasonal, &field.forecast, field.value, reach, pull, rules.level_memory)


cdef inline double _persistence(const Field* field) noexcept nogil:
    # The share of the errors' variance that lasts from one record to the next.
    return max(0.0, 1 - (field.scorer.usual_roughness / field.base.noise) ** 2 / 2) if field.base.noise else 0


cdef void _observe_scores(Field* field, const Rules* rules) noexcept nogil:
    cdef int kind
    # A count that rests at 0 will some day be 1. Any other constant has no reason to move.
    cdef double score, unit = fabs(field.rest) / CONSTANT_PRECISION or 1
    # The fields take a while to learn to predict each other.
    for kind in range(SCORES if field.scorer.count >= MATURE_RECORDS else COMBINATION):
        field.tails[kind][0].unit = field.tails[kind][1].unit = unit
        score = field.scorer.scores[kind]
        observe(&field.tails[kind][0], score, &TAIL_SETTINGS[kind], field.calm_left, rules.memory)
        score = field.scorer.stuck if kind == SPREAD else -score
        observe(&field.tails[kind][1], score, &TAIL_SETTINGS[kind], field.calm_left, rules.memory)


cdef void forget_first_peaks(Field* field, double share, bint of_all) noexcept nogil:
    # In a seasonal field, the errors from before the season was known say nothing about those to come.
    cdef int kind, side
    if is_seasonal(&field.base):
        for kind in range(SCORES):
            for side in range(2 if of_all or kind in (VALUE, SHIFT, DRIFT) else 0):
                field.tails[kind][side].start = <int64_t>(share * field.tails[kind][side].seen)
