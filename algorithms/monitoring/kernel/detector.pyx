"""Judges the records of one key in order, and learns from them. `_judge` lists the steps.

Each field has a forecast, and a few scores on its residuals. A tail turns each score into evidence, which is
-log p, and a record is an outlier if some evidence reaches the critical value. These terms recur:

noise    a field's mean absolute error
shape    the noise at one forecast, over that mean
rival    another value that the past makes plausible, and that the forecast's range is widened to include
broken   a field that has given evidence in its last few records, and whose baseline therefore stands still
age      the seconds that a key has been watched, not counting gaps
"""

cimport cython
from libc.float cimport FLT_MAX
from libc.math cimport (
    INFINITY, NAN, copysign, exp, expm1, fabs, floor, fmax, isfinite, isnan, ldexp, log, pow, sqrt
)
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t
from libc.stdlib cimport calloc, free, llabs, realloc
from libc.string cimport memcpy, memmove, memset

from isopleth.algorithms.core.memory cimport address

include "priors.pxi"
include "layout.pxi"
include "robust.pxi"
include "clock.pxi"
include "profile.pxi"
include "seasons.pxi"
include "forecast.pxi"
include "clock_change.pxi"
include "scores.pxi"
include "tails.pxi"
include "early.pxi"
include "field.pxi"
include "first_day.pxi"
include "band.pxi"
include "learning.pxi"
include "across.pxi"
include "counters.pxi"
include "vocabulary.pxi"
include "episodes.pxi"
include "changes.pxi"
include "calendar.pxi"
include "peer_episodes.pxi"

cdef enum:
    # Raise this when the meaning of a stored state changes. Keys then learn again from their records.
    STATE_VERSION = 2

# The seasons are kept in single precision, and p-values in double.
cdef double MAX_VALUE = 1e37
cdef double MAX_EVIDENCE = 690


# The part of a key's state that has a fixed size. Its fields, weights, counters and vocabularies follow it.
cdef struct Key:
    int64_t version
    Clock clock
    Calendar calendar
    Episode episode
    Across across
    Tail compared  # of the distance to the nearest earlier record
    int settled  # how often its first errors have been dropped: at most twice


cdef inline size_t _fixed_bytes(size_t width, size_t texts) noexcept:
    return sizeof(Key) + width * (sizeof(Field) + sizeof(Counter) + (width + 1) * 8) + texts * sizeof(Vocabulary)


def state_bytes(int width, int texts, Py_ssize_t records):
    """The most memory that a key takes after that many records."""
    cdef Py_ssize_t slots = min(2 * (records + SLOTS_AT_ONCE), MAX_SLOTS + MAX_MONTHLY_HOURS)
    return _fixed_bytes(width, texts) + slots * (sizeof(Slot) + width * sizeof(Cell))


@cython.final
cdef class Detector:
    """`watch` is a `Watch`. A verdict depends on that and on the records before it, and on nothing else."""

    cdef Key* key
    cdef Field* fields
    cdef double* weights
    cdef Counter* counters
    cdef Vocabulary* vocabularies
    cdef Past past
    cdef Rules rules
    cdef int width, texts
    cdef bint has_distance
    cdef size_t size
    cdef double rate, tests, min_duration, recovery, window_seconds, min_records, max_records
    cdef object transitions

    def __init__(self, watch):
        self.width, self.texts, self.has_distance = watch.width, watch.texts, watch.distance is not None
        self.size = _fixed_bytes(self.width, self.texts)
        self.key = <Key*>calloc(1, self.size)
        if not self.key:
            raise MemoryError
        self.fields = <Field*>(self.key + 1)
        self.weights = <double*>(self.fields + self.width)
        self.counters = <Counter*>(self.weights + self.width * (self.width + 1))
        self.vocabularies = <Vocabulary*>(self.counters + self.width)
        self.key.version = STATE_VERSION + 1000 * self.size
        self.key.compared.unit = 1
        for place in watch.counters:
            self.counters[place].is_named = True
        for place in range(self.width):
            self.fields[place].seasons[0].centre = NAN
        self.past = empty_past(self.width, &self.key.calendar.changes)
        if watch.transitions is not None:
            self.transitions = times, offsets = watch.transitions
            self.past.zone = Zone(len(times), <int64_t*>address(times), <int64_t*>address(offsets))
            self.past.has_zone = True
        self.rules = Rules(&self.key.clock, 0, watch.min_deviation, watch.sign, watch.timed, 0, 0, False)
        self.rate, self.min_duration = watch.false_alarm_rate or 0, watch.min_duration
        self.recovery = watch.recovery_seconds
        self.window_seconds, self.min_records, self.max_records = watch.window

    def __dealloc__(self):
        free(self.key)
        free(self.past.slots.slots)
        free(self.past.hours.slots)

    @property
    def nbytes(self):
        return self.size + (self.past.slots.room + self.past.hours.room) * self.past.slots.stride

    @property
    def step(self):
        return self.key.clock.step

    def state(self):
        cdef int64_t slots = self.past.slots.size
        parts = [(<char*>self.key)[:self.size], (<char*>&slots)[:8]]
        return b"".join([*parts, profile_bytes(&self.past.slots), profile_bytes(&self.past.hours)])

    def restore(self, bytes state):
        """Takes a stored state, or gives False if another version made it."""
        cdef const char* given = state
        if <size_t>len(state) < self.size + 8 or (<Key*>given).version != self.key.version:
            return False
        cdef Py_ssize_t start = self.size + 8, slots = (<int64_t*>(given + self.size))[0]
        cdef Py_ssize_t stop = start + slots * self.past.slots.stride
        memcpy(self.key, given, self.size)
        restore_profile(&self.past.slots, state[start:stop])
        restore_profile(&self.past.hours, state[stop:])
        return True

    def judge(self, rows, words, bint learn, bint replay=False):
        """Fills in `rows`. `words` has a hash for each text field of each, or 0 where it has no value.

        In a `replay` the rows have been judged before, and their episodes stand.
        """
        cdef char* row = <char*>address(rows)
        cdef const uint32_t* hashes = <uint32_t*>address(words)
        cdef Py_ssize_t at, count = len(rows), stride = rows.itemsize
        cdef bytes before = b"" if learn else (<char*>self.key)[:self.size]
        cdef const char* unlearned = before
        assert not self.texts or words.shape == (count, self.texts)
        with nogil:
            for at in range(count):
                self._judge(<Head*>(row + at * stride), hashes + at * self.texts, learn, replay)
                if not learn:
                    memcpy(self.key, unlearned, self.size)

    cdef int _judge(self, Head* row, const uint32_t* words, bint learn, bint replay) except -1 nogil:
        cdef Reading* readings = <Reading*>(row + 1)
        cdef Key* key = self.key
        cdef Field* field
        cdef int at
        advance(&key.clock, row.time / 1e6 if self.rules.has_seasons else key.clock.count * UNTIMED_STEP)
        self._set_rules()
        if self.rules.has_seasons:
            turn_calendar(&key.calendar, &self.past, &key.clock, self.fields, learn)
        for at in range(self.width):
            field = self.fields + at
            self._read(at, readings)
            forecast_field(field, &key.calendar, &key.clock)
            if not isnan(field.value):
                score_field(field, &self.rules)
            draw_band(field, &self.rules, readings + at)
        if self.width > 1:
            score_combination(
                self.fields, self.width, self.weights, self.weights + self.width ** 2, not is_open(&key.episode)
            )
        cdef double found = max(self._test_fields(readings), self._test_others(row, words))
        self._decide(row, words, found)
        if replay and row.phase != UNSTATED:
            resume_episode(&key.episode, &key.clock, row.episode, row.phase)
        row.episode, row.phase = key.episode.number, key.episode.phase
        if learn:
            self._learn()
        return 0

    cdef void _set_rules(self) noexcept nogil:
        cdef double step = self.key.clock.step or UNTIMED_STEP
        cdef double rate = clip(step / (WEEKS_PER_FALSE_ALARM * WEEK), MIN_DEFAULT_RATE, MAX_DEFAULT_RATE)
        # Bonferroni's correction.
        self.tests = LOG_TESTS_PER_FIELD + log(max(1, self.width + self.has_distance)) + self.key.across.caution
        self.rules.critical = self.tests - log(self.rate or rate)
        self.rules.memory = <int64_t>clip(self.window_seconds / step, self.min_records, self.max_records)
        self.rules.is_pending = self.key.episode.phase == PENDING
        # The level must be slower than the scores that look for its changes.
        self.rules.level_memory = max(DAY / max(step, 1.0), DRIFT_RECORDS)

    cdef void _read(self, int at, Reading* readings) noexcept nogil:
        cdef Reading* reading = readings + at
        cdef Sent* sent = <Sent*>(readings + self.width)
        cdef Field* field = self.fields + at
        if self.counters[at].is_named:
            reading.value = watched_value(self.counters + at, &self.key.clock, sent[at].value)
            if not self.rules.has_seasons and self.counters[at].falls <= MAX_TRIAL_FALLS:
                reading.value *= UNTIMED_STEP
        reading.cause, reading.effect = NO_CAUSE, 0
        field.value = NAN if isnan(reading.value) else clip(reading.value, -MAX_VALUE, MAX_VALUE)
        if not self.key.clock.follows:
            forget_recent(&field.scorer)

    cdef double _test_fields(self, Reading* readings) noexcept nogil:
        cdef double found = 0, together, spared = self.tests - LOG_TESTS_PER_FIELD
        cdef int at
        for at in range(self.width):
            if not isnan(self.fields[at].value):
                test_field(self.fields + at, &self.rules, readings + at)
                found = max(found, self.fields[at].evidence)
        if self.width < 2 or self.key.clock.count < MATURE_RECORDS:
            return found
        # It is one test, so it is spared the correction for the number of fields.
        together = test_together(
            &self.key.across, self.fields, self.width, &self.rules, readings, self.rules.critical - spared
        )
        return max(found, together + spared)

    cdef double _test_others(self, Head* row, const uint32_t* words) noexcept nogil:
        # The record's distance from the nearest one before it, and its texts.
        cdef Tail* tail = &self.key.compared
        cdef double found = 0, new, spared = self.tests - log(max(self.texts, 1))
        cdef double critical = self.rules.critical - spared
        cdef int at
        row.cause, row.unseen = NO_CAUSE, 0
        if isfinite(row.compared):
            found = evidence(tail, row.compared) if tail.seen >= MIN_RECORDS else 0
            row.cause = BY_DISTANCE if found >= self.rules.critical else NO_CAUSE
            observe(tail, row.compared, &TAIL_SETTINGS[VALUE], row.cause, self.rules.memory)
        for at in range(self.texts):
            if words[at] and (new := learn_word(self.vocabularies + at, words[at], critical, &self.key.clock)):
                found = max(found, new + spared)
                row.unseen |= <uint32_t>(new >= critical) << at
        return found

    cdef void _decide(self, Head* row, const uint32_t* words, double found) noexcept nogil:
        cdef Key* key = self.key
        cdef bint is_known = not isnan(row.compared), is_held = False
        cdef bint is_ready = isfinite(row.compared) and key.compared.seen > MIN_RECORDS
        cdef double recovery = self.recovery
        cdef int at
        for at in range(self.width):
            if not isnan(self.fields[at].value):
                is_known, is_ready = True, is_ready or self.fields[at].scorer.count >= MIN_RECORDS
                is_held = is_held or self.fields[at].holds
            is_known = is_known or (self.counters[at].is_named and self.fields[at].scorer.count < MIN_RECORDS)
        for at in range(self.texts):
            recovery = max(recovery, longest_lull(self.vocabularies + at, &key.clock))
            # Familiar texts make a record normal only in a monitor that watches nothing else.
            if words[at] and not self.width and isnan(row.compared):
                is_known, is_ready = True, key.clock.count > MIN_RECORDS
        if found >= self.rules.critical or is_ready:
            row.status = OUTLIER if found >= self.rules.critical else NORMAL
            row.neg_log_p = clip(found - self.tests, 0, MAX_EVIDENCE)
        else:
            row.status, row.neg_log_p = INSUFFICIENT_DATA if is_known else UNSCORED, NAN
        row.alert = False
        # A record without values is no sign of recovery.
        if row.status != UNSCORED or not is_open(&key.episode):
            row.alert = follow_episode(
                &key.episode, &key.clock, row.status == OUTLIER, is_held, self.min_duration, recovery, True
            )

    cdef int _learn(self) except -1 nogil:
        cdef Key* key = self.key
        cdef Field* field
        cdef int at
        # After a week the first day's errors are dropped. The first week's go once the seasons have left it behind.
        cdef double unseasoned = FIRST_WEEK if key.settled else DAY
        cdef double due = (WEEKS + 1) * WEEK if key.settled else FIRST_WEEK
        cdef bint settles = self.rules.has_seasons and key.settled < 2 and key.clock.age > due
        if self.rules.has_seasons:
            learn_calendar(&key.calendar, &self.past, &key.clock, self.fields)
        for at in range(self.width):
            field = self.fields + at
            if not isnan(field.value):
                if key.episode.phase != CALM:
                    measure_change(field, &key.clock, key.episode.began_at)
                learn_field(field, &self.rules)
                if revert_change(field, &key.clock):
                    key.calendar.is_current = False
            if settles:
                forget_first_peaks(field, unseasoned / key.clock.age, key.settled)
                if not key.settled:
                    forget_distrust(&field.base)
            if key.episode.phase == NEW_NORMAL and field.wary_left:
                accept_change(field, &key.clock, key.episode.began_at)
                key.calendar.is_current = False
        for at in range(0 if is_open(&key.episode) else self.texts):
            accept_words(self.vocabularies + at)
        key.settled += settles
        return 0
