"""Judges records against the history of one key. A verdict depends on the stored rows before it alone."""

cimport cython
from libc.math cimport INFINITY, NAN, fabs, isfinite, isnan, log
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.stdlib cimport free, llabs, malloc
from libc.string cimport memcpy

from isopleth.algorithms.core.memory cimport address
from isopleth.algorithms.monitoring.simd.blips cimport Blips, blip_neg_log_p, fit_blips
from isopleth.algorithms.monitoring.simd.layout cimport *
from isopleth.algorithms.monitoring.simd.limits cimport Caution, Limits, early_neg_log_p, fit_limits, neg_log_p_of
from isopleth.algorithms.monitoring.simd.scans cimport in_phase, largest, nearest

include "cautions.pxi"
include "window.pxi"
include "counters.pxi"
include "fitting.pxi"

QUIET_RECORDS = QUIET


@cython.final
cdef class Detector(Baseline):
    """`direction` is 1 for up, -1 for down or 0. `compared` says that rows come with a COMPARED signal."""

    cdef int direction
    cdef double threshold, tests
    # A cap on -log p for the signals that are being tested.
    cdef double ceiling

    def __init__(self, int width, int size, double rate, int direction, bint timed, bint compared):
        self.width, self.size, self.direction, self.timed = width, size, direction, timed
        self.threshold, self.tests = -log(rate), log(width + (width > 1) + compared)

    def judge(self, rows, Py_ssize_t held, int64_t first, fresh, bint learn, fit):
        """Fills in `fresh`. `rows[:held]` is the history from position `first`, which `learn` extends."""
        cdef Py_ssize_t count = len(fresh), index, at, field
        cdef char* given = <char*>address(fresh)
        assert fresh.dtype == rows.dtype and not self.values
        self.keep_fit_in(fit)
        self.open(rows, held, held + (count if learn else 1))
        with nogil:
            for index in range(count):
                at = held + index * learn
                self.refit(at, first)
                memcpy(self.row(at), given + index * self.row_bytes, self.row_bytes)
                for field in range(self.width):
                    if self.field(at, field).kind != GAUGE:
                        self.take_rate(at, field, first + at)
                self.enter(at, True)
                self._judge(at)
                memcpy(given + index * self.row_bytes, self.row(at), self.row_bytes)

    cdef void _judge(self, Py_ssize_t at) noexcept nogil:
        cdef Head* row = self.row(at)
        cdef Py_ssize_t field, signal
        cdef bint known = not isnan(row.signals[COMPARED]), learned
        cdef bint ready = known and self.fit.whole[COMPARED].records_per_peak
        row.neg_log_p, row.cause = 0, NO_CAUSE
        self.place_in_time(at)
        for field in range(self.width):
            self.field(at, field).expected, self.field(at, field).cause = NAN, NO_CAUSE
            for signal in range(VALUE):
                self.field(at, field).signals[signal] = NAN
            learned = self.limits[field * SIGNALS + VALUE].records_per_peak > 0
            if self.field(at, field).kind == COUNTER and not learned:
                known = known or not isnan(self.sent(at, field))
            if not isnan(self.field(at, field).value):
                known, ready = True, ready or learned
                self.measure_sudden(at, field)
                self._test_sudden(at, field)
                if not learned and self._is_extreme(at, field):
                    ready = True
        self._test_whole(at)
        if row.neg_log_p >= self.threshold:
            row.run = 0
        for field in range(self.width):
            if not isnan(self.field(at, field).value):
                self.measure_lasting(at, field)
                self._test_lasting(at, field)
        if row.neg_log_p >= self.threshold and self._is_new_noise(at):
            row.neg_log_p = self.threshold / 2
            for field in range(self.width):
                self.field(at, field).expected, self.field(at, field).cause = NAN, NO_CAUSE
        if not ready:
            row.status, row.neg_log_p = INSUFFICIENT_DATA if known else UNSCORED, NAN
        else:
            row.status = OUTLIER if row.neg_log_p >= self.threshold else NORMAL
        row.alert = row.status == OUTLIER and self._begins_episode(at)
        row.episode = (self.row(at - 1).episode if at else 0) + row.alert

    cdef bint _is_extreme(self, Py_ssize_t at, Py_ssize_t field) noexcept nogil:
        # A short history cannot show that a value is normal, but it can show an extreme one.
        cdef const double* x = self.values + field * self.stride + at
        cdef Py_ssize_t count = min(at, self.size, <Py_ssize_t>QUIET)
        cdef double mean = 0, neg_log_p = early_neg_log_p(x - count, count, x[0], &mean) - self.tests
        if neg_log_p < self.threshold or self.direction * (x[0] - mean) < 0:
            return False
        self.row(at).neg_log_p = max(self.row(at).neg_log_p, neg_log_p)
        self.field(at, field).cause, self.field(at, field).expected = BY_VALUE, mean
        return True

    cdef bint _is_new_noise(self, Py_ssize_t at) noexcept nogil:
        # The limits take long to learn a wider spread. Until then its peaks must not alert again and again.
        cdef Py_ssize_t oldest = max(0, at - self.size), last = at - 1, start, calm, field
        cdef Py_ssize_t earliest = max(oldest + QUIET, at - NOISE_REACH)
        cdef bint flagged = False
        while last >= earliest and self.row(last).status != OUTLIER:
            last -= 1
        start = last
        while start >= earliest and not self.row(start).alert:
            start -= 1
        if start < earliest or at - last <= QUIET or self.row(at).cause != NO_CAUSE:
            return False
        calm = max(oldest, start - NOISE_REACH)
        for field in range(self.width):
            if self.field(at, field).cause != NO_CAUSE:
                flagged = True
                if not self.is_within_wider_noise(at, field, calm, start, last + 1):
                    return False
        return flagged

    cdef bint _begins_episode(self, Py_ssize_t at) noexcept nogil:
        # An outlier within QUIET records of another continues its episode. The exception is one with -log p over
        # threshold + 12, when the earlier ones were at most threshold + 4 and are over 4 records back.
        cdef bint severe = self.row(at).neg_log_p > self.threshold + 12
        cdef Py_ssize_t back
        for back in range(1, min(at, <Py_ssize_t>QUIET) + 1):
            if self.row(at - back).status == OUTLIER:
                if not severe or back <= 4 or self.row(at - back).neg_log_p > self.threshold + 4:
                    return False
        return True

    cdef void _test(
        self, Py_ssize_t at, Py_ssize_t field, Py_ssize_t signal, uint8_t cause, double expected
    ) noexcept nogil:
        # The first cause found is the one reported.
        cdef const Limits* limits = self.limits + field * SIGNALS + signal
        cdef double value = self.signal(at, field, signal), neg_log_p
        if self.direction * (value - limits.centre) < 0:
            return
        neg_log_p = min(neg_log_p_of(limits, &CAUTIONS[signal], value), self.ceiling) - self.tests
        self.row(at).neg_log_p = max(self.row(at).neg_log_p, neg_log_p)
        if neg_log_p >= self.threshold and self.field(at, field).cause == NO_CAUSE:
            self.field(at, field).cause, self.field(at, field).expected = cause, expected

    cdef void _test_season(
        self, Py_ssize_t at, Py_ssize_t field, Py_ssize_t signal, uint8_t plain_cause,
        const Py_ssize_t* places, Py_ssize_t count,
    ) noexcept nogil:
        # The season is named only where it makes much of the difference.
        cdef const Limits* usual = self.limits + field * SIGNALS + VALUE
        cdef const double* x = self.values + field * self.stride
        cdef double expected = _mean_at(x, places, count)
        cdef bint seasonal = fabs(expected - usual.centre) > 0.5 * fabs(x[at] - expected)
        self._test(at, field, signal, BY_SEASON if seasonal else plain_cause, expected)

    cdef void _test_sudden(self, Py_ssize_t at, Py_ssize_t field) noexcept nogil:
        cdef const Limits* jumps = self.limits + field * SIGNALS + JUMP
        cdef const Limits* usual = self.limits + field * SIGNALS + VALUE
        cdef const double* x = self.values + field * self.stride
        cdef double before = self.level_before(at, field), offset = x[at] - usual.centre
        cdef double step = min(self.blips[field].size, self.one_event(at, field))
        cdef Py_ssize_t index, alike = 0, oldest = max(0, at - self.size)
        self.ceiling = INFINITY
        if step and offset:
            self.ceiling = blip_neg_log_p(x + oldest, at - oldest, x[at], usual.centre, step)
        # Coming back to the usual level is not a second incident.
        cdef bint recovers = fabs(before - usual.centre) > 4 * max(fabs(offset), 1.5 * usual.spread)
        for index in range(self.day_count):
            alike += fabs(x[at] - x[self.same_day[index]]) < 0.15 * fabs(offset)
        if recovers and neg_log_p_of(jumps, &CAUTIONS[JUMP], x[at] - before) >= self.threshold:
            self.row(at).run = 1
        if alike < 2:
            self._test(at, field, VALUE, BY_VALUE, usual.centre)
            if not recovers:
                self._test(at, field, JUMP, BY_VALUE, before)
            if self.direction * offset >= 0:
                self._test(at, field, NOVELTY, BY_VALUE, usual.centre if isnan(before) else before)
        self._test_season(at, field, DAY, BY_VALUE, self.same_day, self.day_count)
        self._test_season(at, field, WEEK, BY_VALUE, self.same_week, self.week_count)

    cdef void _test_lasting(self, Py_ssize_t at, Py_ssize_t field) noexcept nogil:
        cdef double centre = self.limits[field * SIGNALS + VALUE].centre
        self.ceiling = INFINITY
        if self._lasts(at, field, LEVEL, VALUE):
            self._test(at, field, LEVEL, BY_LEVEL, centre)
        if self._lasts(at, field, DAY_MEAN, DAY):
            self._test_season(at, field, DAY_MEAN, BY_LEVEL, self.same_day, self.day_count)
        if self._lasts(at, field, WEEK_MEAN, WEEK):
            self._test_season(at, field, WEEK_MEAN, BY_LEVEL, self.same_week, self.week_count)
        if not self.direction:
            if self.blips[field].share > 0.25:
                self._test(at, field, ROUGHNESS, BY_RHYTHM, centre)
            self._test(at, field, PATTERN, BY_RHYTHM, centre)

    cdef bint _lasts(self, Py_ssize_t at, Py_ssize_t field, int mean, int signal) noexcept nogil:
        # Whether the last two records bear out a mean, which one record long past may have moved.
        cdef double centre = self.limits[field * SIGNALS + mean].centre
        cdef double offset = self.signal(at, field, mean) - centre
        return (
            not isnan(offset)
            and (self.signal(at, field, signal) - centre) / offset > 0.5
            and (self.signal(at - 1, field, signal) - centre) / offset > 0.5
        )

    cdef void _test_whole(self, Py_ssize_t at) noexcept nogil:
        cdef Head* row = self.row(at)
        cdef Py_ssize_t nearest_row = self.measure_together(at, self.limits), field
        cdef double widest = 0
        cdef bint explained = row.neg_log_p >= self.threshold
        if isfinite(row.signals[COMPARED]):
            row.cause = BY_DISTANCE if self._is_far(row, COMPARED) else NO_CAUSE
        if nearest_row < 0 or self.direction or not self._is_far(row, TOGETHER) or explained:
            return
        for field in range(self.width):
            widest = max(widest, self._gap(at, nearest_row, field))
        for field in range(self.width):
            if self._gap(at, nearest_row, field) >= 0.4 * widest:
                self.field(at, field).cause = BY_COMBINATION
                self.field(at, field).expected = self.field(nearest_row, field).value

    cdef bint _is_far(self, Head* row, int signal) noexcept nogil:
        cdef double neg_log_p = neg_log_p_of(&self.fit.whole[signal], &WHOLE_CAUTION, row.signals[signal])
        row.neg_log_p = max(row.neg_log_p, neg_log_p - self.tests)
        return neg_log_p - self.tests >= self.threshold

    cdef double _gap(self, Py_ssize_t at, Py_ssize_t nearest_row, Py_ssize_t field) noexcept nogil:
        cdef double spread = self.limits[field * SIGNALS + VALUE].spread
        cdef double gap = fabs(self.field(at, field).value - self.field(nearest_row, field).value)
        return gap / spread if spread and not isnan(gap) else 0
