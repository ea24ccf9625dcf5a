# A field's baseline: a level and a trend, the seasons as far as they have proved right, and the noise around them.
# All is exponential smoothing of Huber-clipped errors (Gelper, Fried and Croux, 2010).

# The seasons are kept in single precision, and are off by this share.
cdef double ROUNDING = 3e-7


cdef struct Baseline:
    int64_t count
    int64_t seasonal_count
    int64_t noise_count
    double level
    double trend  # for each record
    double offset  # of the values from the season, in units of `shape`
    double noise  # the mean absolute error
    double resolution  # the smallest change seen
    bint has_negatives
    # The regression of the values on the season, both from the level.
    double covariance
    double variance
    # The regression of the absolute error on the forecast.
    double mean_forecast
    double noise_covariance
    double forecast_variance


# Values from `low` to `high` are explained, noise apart.
cdef struct Forecast:
    double centre
    double low
    double high
    double shape  # the noise here, over the mean noise


cdef double shape_at(const Baseline* base, double forecast) noexcept nogil:
    cdef double prior = 0, ridge = PRIOR_NOISE_WEIGHT * base.noise * base.noise, slope, least
    if not ridge or not base.seasonal_count:
        return 1
    if not base.has_negatives and base.mean_forecast > 0:
        prior = PRIOR_NOISE_POWER / base.mean_forecast
    slope = max(0.0, base.noise_covariance / base.noise + ridge * prior) / (base.forecast_variance + ridge)
    least = clip(base.resolution / base.noise, MIN_SHAPE, 1)
    return max(1 + slope * (forecast - base.mean_forecast), least)


cdef inline double trust(const Baseline* base) noexcept nogil:
    # The weight of the seasons in the forecast, from 0 to 1.
    if not base.variance:
        return 0
    return clip((base.covariance / base.variance - TRUST_MARGIN) / (1 - 2 * TRUST_MARGIN), 0, 1)


cdef inline bint is_seasonal(const Baseline* base) noexcept nogil:
    # The seasons outweigh the level.
    return 2 * trust(base) > 1


cdef inline double _with_offset(const Baseline* base, double seasonal) noexcept nogil:
    return seasonal + base.offset * shape_at(base, seasonal)


cdef inline void widen(Forecast* forecast, double rival) noexcept nogil:
    forecast.low, forecast.high = min(forecast.low, rival), max(forecast.high, rival)


cdef inline double residual_of(const Forecast* forecast, double value) noexcept nogil:
    return (value - clip(value, forecast.low, forecast.high)) / forecast.shape


cdef Forecast forecast_of(const Baseline* base, const Season* season) noexcept nogil:
    cdef Forecast forecast = Forecast(base.level, base.level, base.level, 1)
    cdef double seasonal, noise
    if isnan(season.centre):
        return forecast
    seasonal = _with_offset(base, season.centre)
    forecast.centre = forecast.low = forecast.high = base.level + trust(base) * (seasonal - base.level)
    forecast.shape = shape_at(base, forecast.centre)
    noise = base.noise * forecast.shape
    if fabs(seasonal - forecast.centre) > DISTINCT * noise:
        widen(&forecast, seasonal)
    if season.centre - season.low > DISTINCT * noise:
        widen(&forecast, _with_offset(base, season.low))
    if season.high - season.centre > DISTINCT * noise:
        widen(&forecast, _with_offset(base, season.high))
    if season.spread > DISTINCT * noise:
        forecast.low, forecast.high = forecast.low - season.spread, forecast.high + season.spread
    forecast.low -= ROUNDING * fabs(forecast.low)
    forecast.high += ROUNDING * fabs(forecast.high)
    return forecast


cdef void add_monthly(Forecast* forecast, const Baseline* base, const Season* effect) noexcept nogil:
    forecast.low += effect.low - effect.spread
    forecast.high += effect.high + effect.spread
    if effect.centre:
        forecast.centre += effect.centre
        forecast.shape = shape_at(base, forecast.centre)


cdef void learn_level(Baseline* base, double value, double memory) noexcept nogil:
    base.count += 1
    cdef double change = (value - base.level) / min(<double>base.count, memory)
    base.level += change + base.trend
    if base.count > memory:
        base.trend += change / (SLOW_MEMORY * memory)


cdef bint _is_near(const Baseline* base, const Forecast* forecast, double value, double rival) noexcept nogil:
    # Whether `rival` is the part of the forecast's range that is nearest to the value.
    cdef double gap = fabs(clip(value, forecast.low, forecast.high) - rival)
    return gap <= NEAR * base.noise * forecast.shape + 2 * ROUNDING * fabs(rival)


cdef void learn_trust(
    Baseline* base, double seasonal, const Forecast* forecast, double value, double reach, double memory
) noexcept nogil:
    # A value that some other rival explains, such as a second weekend's, says nothing about this one.
    seasonal = _with_offset(base, seasonal)
    if not (_is_near(base, forecast, value, forecast.centre) or _is_near(base, forecast, value, seasonal)):
        return
    base.seasonal_count += 1
    cdef double swing = seasonal - base.level
    cdef double gain = 1 / min(<double>base.seasonal_count, SLOW_MEMORY * memory)
    cdef double seen = clip(value - base.level, min(swing, 0.0) - reach, max(swing, 0.0) + reach)
    base.covariance += gain * (swing * seen - base.covariance)
    base.variance += gain * (swing * swing - base.variance)
    if base.seasonal_count == 1:
        # Errors are about to become much smaller.
        base.noise_count = min(base.noise_count, <int64_t>(UNSEASONED_MEMORY * memory))


cdef void forget_distrust(Baseline* base) noexcept nogil:
    # In the first week a weekend is the season of the days after it. Such misses must not count against the week.
    if not trust(base):
        base.covariance, base.variance = 0, min(base.variance, base.noise ** 2)


cdef void learn_baseline(
    Baseline* base, double seasonal, const Forecast* forecast, double value, double reach, double pull,
    double memory,
) noexcept nogil:
    # An error counts as at most `reach` for the noise, and as at most `pull` for the level.
    cdef double nearest = clip(value, forecast.low, forecast.high), noise = base.noise * forecast.shape
    cdef double error = min(fabs(value - forecast.centre), fabs(value - forecast.low), fabs(value - forecast.high))
    if value != nearest or error <= DISTINCT * noise:
        _learn_noise(base, forecast.centre, error if value == nearest else min(error, reach), SLOW_MEMORY * memory)
    # A value that a rival explains, such as a second weekend's, is no sign that the baseline has moved.
    if not _is_near(base, forecast, value, forecast.centre):
        learn_level(base, forecast.centre, memory)
        return
    value = clip(value, forecast.centre - pull, forecast.centre + pull)
    if not isnan(seasonal):
        # A season far from the forecast is that of another kind of day. It shows no offset, which then fades.
        error = value - _with_offset(base, seasonal)
        if fabs(_with_offset(base, seasonal) - forecast.centre) > DISTINCT * noise:
            error = -base.offset
        base.offset += error / shape_at(base, seasonal) / memory
    learn_level(base, value, memory)


cdef void _learn_noise(Baseline* base, double forecast, double error, double memory) noexcept nogil:
    base.noise_count += 1
    cdef double gain = 1 / min(<double>base.noise_count, memory)
    cdef double swing = forecast - base.mean_forecast, change = error - base.noise
    base.mean_forecast += gain * swing
    base.noise += gain * change
    base.noise_covariance = (1 - gain) * (base.noise_covariance + gain * swing * change)
    base.forecast_variance = (1 - gain) * (base.forecast_variance + gain * swing * swing)
