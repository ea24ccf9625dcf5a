# The episodes of a key whose records were judged against its peers. It learns nothing, so no fault becomes normal.

cdef enum:
    # Raise this when the meaning of a stored state changes.
    PEER_STATE_VERSION = 1


cdef struct PeerKey:
    int64_t version
    int64_t outliers  # in the open episode
    Clock clock
    Episode episode


@cython.final
cdef class PeerEpisodes:
    """It stands in for a `Detector`, on rows that have their status already."""

    cdef PeerKey key
    cdef double min_duration, recovery

    def __init__(self, watch):
        self.key.version = PEER_STATE_VERSION
        self.min_duration, self.recovery = watch.min_duration, watch.recovery_seconds

    @property
    def nbytes(self):
        return sizeof(PeerKey)

    @property
    def step(self):
        return self.key.clock.step

    def state(self):
        return (<char*>&self.key)[:sizeof(PeerKey)]

    def restore(self, bytes state):
        cdef const char* given = state
        if <size_t>len(state) != sizeof(PeerKey) or (<PeerKey*>given).version != PEER_STATE_VERSION:
            return False
        memcpy(&self.key, given, sizeof(PeerKey))
        return True

    def judge(self, rows, words, bint learn, bint replay=False):
        cdef char* row = <char*>address(rows)
        cdef Py_ssize_t at, stride = rows.itemsize
        assert learn
        for at in range(len(rows)):
            self._follow(<Head*>(row + at * stride), replay)

    cdef void _follow(self, Head* row, bint replay) noexcept:
        cdef PeerKey* key = &self.key
        cdef bint is_outlier = row.status == OUTLIER
        advance(&key.clock, row.time / 1e6)
        key.outliers = key.outliers * is_open(&key.episode) + is_outlier
        cdef double least = self.min_duration or (0 if key.outliers >= MIN_PEER_OUTLIERS else INFINITY)
        row.alert = False
        # A record that could not be judged is no sign of recovery.
        if row.status <= OUTLIER or not is_open(&key.episode):
            row.alert = follow_episode(&key.episode, &key.clock, is_outlier, False, least, self.recovery, False)
        if replay:
            resume_episode(&key.episode, &key.clock, row.episode, row.phase)
        row.episode, row.phase = key.episode.number, key.episode.phase
