"""The Jaro-Winkler distance: bit-parallel across the lanes up to 64 characters, pair by pair beyond."""

from libc.stdint cimport int32_t, int64_t, uint16_t, uint32_t

from isopleth.algorithms.distances.kernel cimport LANES, Kernel
from isopleth.algorithms.distances.simd.patterns cimport (
    WIDEST, Patterns, Text, bits, bits16, bits32, bits64, count_ones, every_lane, fill, lane_of, row_of, set_lane,
    text_at,
)
from isopleth.algorithms.lanes cimport first_lane

cdef enum:
    LONGEST_PREFIX = 4
    BUCKETS = 256


cdef struct Scratch:
    Patterns patterns
    unsigned long long[LANES] reaches  # a row with as many low bits set as each query's reach
    double[LANES] lengths
    Py_ssize_t longest
    unsigned long_lanes


cdef inline Py_ssize_t reach_of(Py_ssize_t length) noexcept nogil:
    """How far apart two characters may stand and still match."""
    return max(length // 2 - 1, 0)


cdef inline double distance(double a, double b, int matches, int misplaced, int prefix) noexcept nogil:
    """`a` and `b` are the lengths. Each choice is arithmetic, so that a loop over lanes vectorises."""
    cdef double empty = a + b == 0, none = matches == 0
    cdef double jaro = (
        matches / (a + (a == 0)) + matches / (b + (b == 0)) + (matches - (misplaced >> 1)) / (matches + none)
    ) / 3
    return 1 - empty - (jaro + (prefix * (jaro > 0.7)) * 0.1 * (1 - jaro))


cdef void lane_distances(Scratch* scratch, bits* rows, Text text, double* out) noexcept nogil:
    cdef Patterns* patterns = &scratch.patterns
    cdef int lane, place, width = sizeof(bits) // 2
    if not patterns.filled or patterns.width != width:
        fill(patterns, rows, 0, ~scratch.long_lanes)
        patterns.filled = True
        for lane in range(LANES):
            place = reach_of(min(patterns.queries[lane].length, WIDEST))
            set_lane((<bits*>scratch.reaches)[0], lane, (1ULL << place) - 1)
    cdef bits growing = (<bits*>scratch.reaches)[0] | every_lane(rows[0], (1ULL << reach_of(text.length)) - 1)
    cdef bits window = growing << 1 | 1, zero = every_lane(rows[0], 0), taken = zero, free, partner
    cdef bits[WIDEST] matched  # all ones in the lanes where this place of the text found a partner
    for place in range(text.length):
        free = rows[row_of(patterns, text.characters[place])] & window & ~taken
        taken = taken | free & (zero - free)
        matched[place] = zero - ((free | (zero - free)) >> every_lane(zero, width - 1))
        window = window << 1 | growing & 1
        growing = growing >> 1
    cdef bits waiting = taken, misplaced = zero, prefix = zero, agreeing = zero + 1
    for place in range(text.length):
        partner = waiting & (zero - waiting) & matched[place]
        misplaced = misplaced | partner & ~rows[row_of(patterns, text.characters[place])]
        waiting = waiting ^ partner
    for place in range(min(text.length, LONGEST_PREFIX)):
        agreeing = agreeing & rows[row_of(patterns, text.characters[place])] >> every_lane(zero, place)
        prefix = prefix + agreeing
    count_ones(&taken)
    count_ones(&misplaced)
    for lane in range(LANES):
        out[lane] = distance(
            scratch.lengths[lane], text.length, lane_of(taken, lane), lane_of(misplaced, lane), lane_of(prefix, lane)
        )


cdef double pair_distance(Text a, Text b, int32_t* following, uint32_t* partners, char* taken) noexcept nogil:
    """The arrays have room for `a`. `following` chains the places of `a` whose characters share a bucket."""
    cdef int32_t[BUCKETS] heads
    cdef Py_ssize_t i, j, bucket, reach = reach_of(max(a.length, b.length))
    cdef int matches = 0, misplaced = 0, prefix = 0
    for bucket in range(BUCKETS):
        heads[bucket] = a.length
    for i in range(a.length - 1, -1, -1):
        bucket = a.characters[i] % BUCKETS
        following[i], heads[bucket], taken[i] = heads[bucket], i, False
    for j in range(b.length):
        bucket = b.characters[j] % BUCKETS
        i = heads[bucket]
        while i < a.length and (taken[i] or i < j - reach):
            i = following[i]
        heads[bucket] = i
        while i < a.length and i <= j + reach and (taken[i] or a.characters[i] != b.characters[j]):
            i = following[i]
        if i < a.length and i <= j + reach:
            taken[i], partners[matches] = True, b.characters[j]
            matches += 1
    j = 0
    for i in range(a.length):
        if taken[i]:
            misplaced += a.characters[i] != partners[j]
            j += 1
    while prefix < min(a.length, b.length, LONGEST_PREFIX) and a.characters[prefix] == b.characters[prefix]:
        prefix += 1
    return distance(a.length, b.length, matches, misplaced, prefix)


cdef class JaroKernel(Kernel):
    cdef const int64_t[::1] query_offsets, offsets
    cdef const uint32_t[::1] query_characters, characters
    cdef Py_ssize_t longest_reference

    def __init__(self, queries, references, Py_ssize_t longest_reference):
        self.query_offsets, self.query_characters = queries.offsets, queries.values
        self.offsets, self.characters = references.offsets, references.values
        self.longest_reference = longest_reference
        self.scratch_bytes = sizeof(Scratch) + 9 * longest_reference

    cdef void load(self, void* memory, const int32_t* queries) noexcept nogil:
        cdef Scratch* scratch = <Scratch*>memory
        cdef Text text
        cdef int lane
        scratch.longest, scratch.long_lanes, scratch.patterns.filled = 0, 0, False
        for lane in range(LANES):
            text = text_at(&self.query_offsets[0], &self.query_characters[0], queries[lane])
            scratch.patterns.queries[lane], scratch.lengths[lane] = text, text.length
            if text.length > WIDEST:
                scratch.long_lanes |= 1 << lane
            else:
                scratch.longest = max(scratch.longest, text.length)

    cdef void measure(
        self, void* memory, const int32_t* references, int count, const uint16_t* wanted,
        const double* cutoffs, double* out,
    ) noexcept nogil:
        cdef Scratch* scratch = <Scratch*>memory
        cdef int32_t* following = <int32_t*>(scratch + 1)
        cdef uint32_t* partners = <uint32_t*>(following + self.longest_reference)
        cdef char* taken = <char*>(partners + self.longest_reference)
        cdef void* rows = scratch.patterns.rows
        cdef unsigned left
        cdef int i, lane
        cdef Text text
        for i in range(count):
            text = text_at(&self.offsets[0], &self.characters[0], references[i])
            left = wanted[i]
            if text.length <= WIDEST:
                left &= scratch.long_lanes
                # Lanes only widen until the next load, so the patterns are filled at most three times.
                scratch.longest = max(scratch.longest, text.length)
                if scratch.longest > 32:
                    lane_distances(scratch, <bits64*>rows, text, out + i * LANES)
                elif scratch.longest > 16:
                    lane_distances(scratch, <bits32*>rows, text, out + i * LANES)
                else:
                    lane_distances(scratch, <bits16*>rows, text, out + i * LANES)
            while left:
                lane = first_lane(left)
                left &= left - 1
                out[i * LANES + lane] = pair_distance(text, scratch.patterns.queries[lane], following, partners, taken)
