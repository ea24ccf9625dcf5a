"""The Jaro-Winkler distance: bit-parallel across the lanes up to 64 characters, pair by pair beyond."""

from libc.stdint cimport int32_t, int64_t, uint16_t, uint32_t

from isopleth.algorithms.core.kernel cimport LANES, Kernel
from isopleth.algorithms.distances.simd.patterns cimport (
    WIDEST, Patterns, Text, bits, bits16, bits32, bits64, count_ones, every_lane, fill, lane_of, row_of, set_lane,
    text_at,
)
from isopleth.algorithms.core.lanes cimport (
    add, div, every, first_lane, lanes, load, maximum, minimum, mul, pick, store, sub,
)

cdef enum:
    MAX_PREFIX = 4
    BUCKETS = 256


cdef struct Scratch:
    Patterns patterns
    unsigned long long[LANES] reaches  # a row with as many low bits set as each query's reach
    double[LANES] lengths
    double[LANES] matches  # against the current reference, as are the next two
    double[LANES] swaps
    double[LANES] prefixes
    Py_ssize_t longest
    unsigned long_lanes


cdef inline Py_ssize_t reach_of(Py_ssize_t length) noexcept nogil:
    """How far apart two characters may stand and still match."""
    return max(length // 2 - 1, 0)


cdef inline lanes distances(const Scratch* scratch, Py_ssize_t length) noexcept nogil:
    cdef lanes one = every(1), matches = load(scratch.matches), lengths = load(scratch.lengths)
    cdef lanes shares = add(div(matches, maximum(lengths, one)), div(matches, every(max(length, 1))))
    cdef lanes jaro = div(add(shares, div(sub(matches, load(scratch.swaps)), maximum(matches, one))), every(3))
    cdef lanes boost = mul(mul(load(scratch.prefixes), every(0.1)), sub(one, jaro))
    jaro = pick(every(0.7), jaro, add(jaro, boost), jaro)
    return sub(one, jaro) if length else minimum(lengths, one)


cdef void match_lanes(Scratch* scratch, bits* rows, Text text) noexcept nogil:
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
    cdef uint16_t[WIDEST] letters
    for place in range(text.length):
        letters[place] = row_of(patterns, text.characters[place])
        free = rows[letters[place]] & window & ~taken
        taken = taken | free & (zero - free)
        matched[place] = zero - ((free | (zero - free)) >> every_lane(zero, width - 1))
        window = window << 1 | growing & 1
        growing = growing >> 1
    cdef bits waiting = taken, misplaced = zero, prefix = zero, agreeing = zero + 1
    for place in range(text.length):
        partner = waiting & (zero - waiting) & matched[place]
        misplaced = misplaced | partner & ~rows[letters[place]]
        waiting = waiting ^ partner
    for place in range(min(text.length, MAX_PREFIX)):
        agreeing = agreeing & rows[letters[place]] >> every_lane(zero, place)
        prefix = prefix + agreeing
    count_ones(&taken)
    count_ones(&misplaced)
    misplaced = misplaced >> 1
    for lane in range(LANES):
        scratch.matches[lane] = <int32_t>lane_of(taken, lane)
        scratch.swaps[lane] = <int32_t>lane_of(misplaced, lane)
        scratch.prefixes[lane] = <int32_t>lane_of(prefix, lane)


cdef void match_pair(Scratch* scratch, int lane, Text a) noexcept nogil:
    """Uses the memory after the scratch. `following` chains the places of `a` whose characters share a bucket."""
    cdef Text b = scratch.patterns.queries[lane]
    cdef int32_t* following = <int32_t*>(scratch + 1)
    cdef uint32_t* partners = <uint32_t*>(following + a.length)
    cdef char* taken = <char*>(partners + a.length)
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
    while prefix < min(a.length, b.length, MAX_PREFIX) and a.characters[prefix] == b.characters[prefix]:
        prefix += 1
    scratch.matches[lane], scratch.swaps[lane], scratch.prefixes[lane] = matches, misplaced // 2, prefix


cdef class JaroKernel(Kernel):
    cdef const int64_t[::1] query_offsets, offsets
    cdef const uint32_t[::1] query_characters, characters

    def __init__(self, queries, references, Py_ssize_t longest_reference):
        self.query_offsets, self.query_characters = queries.offsets, queries.values
        self.offsets, self.characters = references.offsets, references.values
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
        cdef void* rows = scratch.patterns.rows
        cdef unsigned left
        cdef int i
        cdef Text text
        for i in range(count):
            text = text_at(&self.offsets[0], &self.characters[0], references[i])
            left = wanted[i]
            if text.length <= WIDEST:
                left &= scratch.long_lanes
                # Lanes only widen until the next load, so the patterns are filled at most three times.
                scratch.longest = max(scratch.longest, text.length)
                if scratch.longest > 32:
                    match_lanes(scratch, <bits64*>rows, text)
                elif scratch.longest > 16:
                    match_lanes(scratch, <bits32*>rows, text)
                else:
                    match_lanes(scratch, <bits16*>rows, text)
            while left:
                match_pair(scratch, first_lane(left), text)
                left &= left - 1
            store(out + i * LANES, distances(scratch, text.length))
