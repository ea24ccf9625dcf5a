# An episode opens with an outlier, lasts while there is evidence, and ends on recovery or as the new normal.


cdef struct Episode:
    int32_t number
    uint8_t phase
    double began_at  # as the key's age
    double held_at  # its age at the last evidence
    int calm_records
    double backlog  # the time that the key has lately spent in episodes, less that out of them


cdef inline bint is_open(const Episode* episode) noexcept nogil:
    return PENDING <= episode.phase <= RECOVERING


cdef void resume_episode(Episode* episode, const Clock* clock, int number, int phase) noexcept nogil:
    # Goes on from a stored verdict, which other settings or another release may have given.
    if episode.phase != phase and not is_open(episode):
        episode.began_at = episode.held_at = clock.age
        episode.calm_records = 0
    episode.number, episode.phase = number, phase


cdef inline double patience(const Clock* clock, double began_at) noexcept nogil:
    # The seconds after which a change is the new normal. One that was known for less than a day is given up as
    # soon as the change has lasted as long.
    return max(min(ACCEPTANCE_SECONDS, began_at), MIN_ACCEPTANCE_STEPS * clock.step)


cdef bint follow_episode(
    Episode* episode, const Clock* clock, bint is_outlier, bint is_held, double min_duration, double recovery,
    bint accepts_change
) noexcept nogil:
    # Tells whether it alerts now. It ends after `recovery` seconds without evidence.
    episode.backlog = max(0.0, episode.backlog + (clock.tick if is_open(episode) else -clock.tick))
    if not is_open(episode):
        if not is_outlier:
            episode.phase = CALM
            return False
        episode.number, episode.phase, episode.began_at = episode.number + 1, PENDING, clock.age
    cdef double lasted = clock.age - episode.began_at, wait = patience(clock, episode.began_at)
    if is_outlier or is_held:
        episode.held_at, episode.calm_records = clock.age, 0
        if episode.phase == PENDING:
            episode.phase = ALERTING if is_outlier and lasted >= min_duration else PENDING
            return episode.phase == ALERTING
        episode.phase = ALERTING
        # A change that comes and goes is accepted too, or it would page for ever.
        if accepts_change and (lasted >= wait or episode.backlog >= INTERMITTENT_FACTOR * wait):
            episode.phase, episode.backlog = NEW_NORMAL, 0
        return False
    episode.calm_records += 1
    if episode.phase == ALERTING:
        episode.phase = RECOVERING
    if episode.phase == PENDING and episode.calm_records > BRIDGED_RECORDS:
        episode.phase = RECOVERED
    if clock.age - episode.held_at >= recovery and episode.calm_records >= MIN_RECOVERY_RECORDS:
        episode.phase = RECOVERED
    return False
