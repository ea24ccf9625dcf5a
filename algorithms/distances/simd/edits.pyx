"""Edit distances, bit-parallel down each query and across the lanes (Myers 1999; swaps by Hyyrö 2003)."""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint16_t, uint32_t
from libc.string cimport memcmp, memset

from isopleth.algorithms.core.kernel cimport LANES, Kernel
from isopleth.algorithms.core.lanes cimport add, div, every, lane_count, lanes, less, load, maximum, mul, store, sub
from isopleth.algorithms.distances.simd.patterns cimport (
    WIDEST, Patterns, Text, bits, bits16, bits32, bits64, count_ones, every_lane, fill, lane_of, row_of, text_at,
)
from isopleth.algorithms.distances.simd.signatures cimport SignatureTree, Found

cdef enum:
    ALL_LANES = 0xFFFF
    # A column of the dynamic-programming table as bit vectors: its vertical deltas of +1 and -1 (Myers's Pv and
    # Mv), its diagonal deltas of 0 (D0), and where its character matched (Eq).
    RISES = 0
    FALLS = 1
    LEVEL = 2
    MATCHED = 3
    # The carries from a strip of 64 rows to the next: horizontal RISES and FALLS, and swaps that it began.
    SWAPS = 2
    CARRIES = 3
    TOGETHER = 8  # texts that are screened at once
    # When screening has ruled out few texts, it is skipped for this many calls.
    REST = 8


cdef struct Scratch:
    Patterns patterns
    double[LANES] lengths
    int32_t[LANES] queries
    Py_ssize_t longest
    int unscreened
    bint indexed


cdef inline void begin(bits* column, const bits* like) noexcept nogil:
    cdef bits zero = every_lane(like[0], 0)
    column[FALLS] = column[LEVEL] = column[MATCHED] = zero
    column[RISES] = ~zero


cdef inline void advance(bits* column, const bits* matches, bits* carries, bint swaps) noexcept nogil:
    """Move to the next column. `carries`, one bit a lane, come from the strip above and go to that below."""
    cdef bits start = matches[0] | carries[FALLS], rises = column[RISES], begun
    cdef bits level = (((start & rises) + rises) ^ rises) | start | column[FALLS]
    if swaps:
        begun = ~column[LEVEL] & matches[0]
        level = level | ((begun << 1 | carries[SWAPS]) & column[MATCHED])
        column[LEVEL], column[MATCHED] = level, matches[0]
    cdef bits up = column[FALLS] | ~(level | rises), down = level & rises
    cdef bits shifted = up << 1 | carries[RISES]
    column[RISES] = down << 1 | carries[FALLS] | ~(level | shifted)
    column[FALLS] = shifted & level
    if bits is bits64:
        carries[RISES] = up >> 63
        carries[FALLS] = down >> 63
        if swaps:
            carries[SWAPS] = begun >> 63


cdef inline void descend(bits* column, const Patterns* patterns, double above, double* out) noexcept nogil:
    """`above` plus the column's change from top to bottom."""
    cdef bits places = (<const bits*>patterns.places)[0]
    cdef bits rises = column[RISES] & places, falls = column[FALLS] & places
    count_ones(&rises)
    count_ones(&falls)
    cdef bits change = rises + 64 - falls
    cdef int lane
    for lane in range(LANES):
        out[lane] = above - 64 + <int32_t>lane_of(change, lane)


cdef inline void read(bits* column, const Patterns* patterns, uint32_t character, bint swaps) noexcept nogil:
    cdef const bits* matches = <const bits*>patterns.rows + row_of(patterns, character)
    cdef bits zero = every_lane(matches[0], 0)
    cdef bits[CARRIES] carries
    carries[FALLS] = carries[SWAPS] = zero
    carries[RISES] = zero + 1
    advance(column, matches, carries, swaps)


cdef inline void finish(
    bits* column, const Patterns* patterns, Text text, Py_ssize_t start, bint swaps, double* out
) noexcept nogil:
    cdef Py_ssize_t place
    for place in range(start, text.length):
        read(column, patterns, text.characters[place], swaps)
    descend(column, patterns, text.length, out)


cdef inline void short_edits(
    const Patterns* patterns, const bits* rows, const Text* texts, int count, bint swaps, double* out
) noexcept nogil:
    # One reference's steps cannot overlap, so four references advance together.
    cdef bits[4] a, b, c, d
    cdef Py_ssize_t place, shared
    while count >= 4:
        begin(a, rows)
        begin(b, rows)
        begin(c, rows)
        begin(d, rows)
        shared = min(texts[0].length, texts[1].length, texts[2].length, texts[3].length)
        for place in range(shared):
            read(a, patterns, texts[0].characters[place], swaps)
            read(b, patterns, texts[1].characters[place], swaps)
            read(c, patterns, texts[2].characters[place], swaps)
            read(d, patterns, texts[3].characters[place], swaps)
        finish(a, patterns, texts[0], shared, swaps, out)
        finish(b, patterns, texts[1], shared, swaps, out + LANES)
        finish(c, patterns, texts[2], shared, swaps, out + 2 * LANES)
        finish(d, patterns, texts[3], shared, swaps, out + 3 * LANES)
        texts, out, count = texts + 4, out + 4 * LANES, count - 4
    for place in range(count):
        begin(a, rows)
        finish(a, patterns, texts[place], 0, swaps, out + place * LANES)


cdef inline void unmatched(const Patterns* patterns, const bits* rows, const Text* texts, double* out) noexcept nogil:
    """For TOGETHER texts, a lower bound of how many characters of each query are outside a longest common subsequence.

    A step (Crochemore and others, 2001) costs a fifth of an edit distance's step. A shorter text repeats its last
    character, which spares a branch and can only lower the result.
    """
    cdef bits[TOGETHER] columns
    cdef bits matches, column
    cdef Py_ssize_t i, place, longest = 0
    cdef int lane
    for i in range(TOGETHER):
        column = every_lane(rows[0], 0)
        columns[i] = ~column
        longest = max(longest, texts[i].length)
    for place in range(longest):
        for i in range(TOGETHER):
            matches = rows[row_of(patterns, texts[i].characters[min(place, texts[i].length - 1)])]
            column = columns[i]
            columns[i] = (column + (column & matches)) | (column & ~matches)
    for i in range(TOGETHER):
        column = columns[i] & (<const bits*>patterns.places)[0]
        count_ones(&column)
        for lane in range(LANES):
            out[i * LANES + lane] = <int32_t>lane_of(column, lane)


cdef unsigned screened(
    const Scratch* scratch, const bits* rows, Text* texts, int count, const uint16_t* wanted, const double* cutoffs,
    bint normalize, double* out,
) noexcept nogil:
    """Which of the texts, none empty, may be within a cutoff.

    The edits are at least the longer length less that of the longest common subsequence, also with swaps.
    """
    cdef lanes lengths = load(scratch.lengths), longer, allowed, needed
    cdef unsigned near = 0
    cdef int i
    for i in range(count, LANES):
        texts[i] = texts[0]
    for i in range((count + TOGETHER - 1) // TOGETHER):
        unmatched(&scratch.patterns, rows, texts + i * TOGETHER, out + i * TOGETHER * LANES)
    for i in range(count):
        longer, allowed = maximum(lengths, every(texts[i].length)), load(cutoffs + i * LANES)
        if normalize:
            allowed = add(mul(allowed, longer), every(1e-6))
        needed = add(load(out + i * LANES), sub(longer, lengths))
        near |= ((wanted[i] & ~less(allowed, needed)) != 0) << i
    return near


cdef void lane_edits(
    Scratch* scratch, bits* rows, Text* texts, int count, const uint16_t* wanted, const double* cutoffs,
    bint swaps, bint normalize, double* out,
) noexcept nogil:
    cdef Patterns* patterns = &scratch.patterns
    cdef unsigned near = (1 << count) - 1
    cdef Py_ssize_t shortest = 1
    cdef int i, kept = 0
    cdef lanes edits
    if not patterns.filled:
        fill(patterns, rows, 0, ALL_LANES)
        patterns.filled = True
    for i in range(count):
        shortest = min(shortest, texts[i].length)
    if scratch.unscreened:
        scratch.unscreened -= 1
    elif 2 * count > TOGETHER and shortest:
        near = screened(scratch, rows, texts, count, wanted, cutoffs, normalize, out)
        scratch.unscreened = REST * (2 * lane_count(near) > count)
    for i in range(count):
        texts[kept] = texts[i]
        kept += near >> i & 1
    # Passing constants makes the compiler build a loop for each.
    if swaps:
        short_edits(patterns, rows, texts, kept, True, out)
    else:
        short_edits(patterns, rows, texts, kept, False, out)
    for i in reversed(range(count)):
        edits = every(INFINITY)
        if near >> i & 1:
            kept -= 1
            edits = load(out + kept * LANES)
            if normalize:
                edits = div(edits, maximum(load(scratch.lengths), every(max(texts[kept].length, 1))))
        store(out + i * LANES, edits)


cdef void cross_strip(
    const Patterns* patterns, Text text, Py_ssize_t top, Py_ssize_t band, bits64* edge, bint swaps, double* out
) noexcept nogil:
    """Add the change over the rows from `top`, in the columns within `band` of the diagonal.

    `edge` holds the carries of 64 columns to a word. Outside the band distances are overstated.
    """
    cdef const bits64* rows = <const bits64*>patterns.rows
    cdef bits64[4] column
    cdef bits64[CARRIES] carries, handed
    cdef double[LANES] change
    cdef Py_ssize_t word, i, stop = min(text.length, top + WIDEST + band)
    cdef int place
    begin(column, rows)
    for word in range(max(0, top - band) // 64, (stop + 63) // 64):
        for i in range(CARRIES):
            handed[i] = every_lane(rows[0], 0)
        for place in range(min(64, text.length - word * 64)):
            for i in range(CARRIES):
                carries[i] = edge[word * CARRIES + i] >> place & 1
            advance(column, &rows[row_of(patterns, text.characters[word * 64 + place])], carries, swaps)
            for i in range(CARRIES):
                handed[i] = handed[i] | carries[i] << place
        for i in range(CARRIES):
            edge[word * CARRIES + i] = handed[i]
    descend(column, patterns, 0, change)
    for i in range(LANES):
        out[i] += change[i]


cdef inline bint is_copy(Text a, Text b) noexcept nogil:
    """A search compares each string with itself, which for a very long one would cost more than all other pairs."""
    return a.length == b.length and not memcmp(a.characters, b.characters, a.length * sizeof(uint32_t))


cdef class EditKernel(Kernel):
    """`index` returns the references' SignatureTree; it is not called until a search can use it."""

    cdef const int64_t[::1] query_offsets, offsets
    cdef const uint32_t[::1] query_characters, characters
    cdef bint swaps, normalize
    cdef object index
    cdef SignatureTree tree
    cdef size_t edge_words, edges_at, found_at

    def __init__(self, queries, references, Py_ssize_t longest_reference, index, bint swaps, bint normalize):
        self.query_offsets, self.query_characters = queries.offsets, queries.values
        self.offsets, self.characters = references.offsets, references.values
        self.index, self.swaps, self.normalize = index, swaps, normalize
        self.edge_words = CARRIES * (longest_reference // 64 + 1)
        self.edges_at = (sizeof(Scratch) + 63) // 64 * 64
        self.found_at = self.edges_at + LANES * self.edge_words * sizeof(bits64)
        self.scratch_bytes = self.found_at + 5 * len(references)

    cdef void load(self, void* memory, const int32_t* queries) noexcept nogil:
        cdef Scratch* scratch = <Scratch*>memory
        cdef Text text
        cdef int lane
        scratch.longest, scratch.patterns.filled = 0, False
        for lane in range(LANES):
            text = text_at(&self.query_offsets[0], &self.query_characters[0], queries[lane])
            scratch.patterns.queries[lane], scratch.lengths[lane] = text, text.length
            scratch.queries[lane] = queries[lane]
            scratch.longest = max(scratch.longest, text.length)

    cdef double filtered_below(self, double length) noexcept nogil:
        """From this cutoff on, signatures rule out too little."""
        return 0.5 if self.normalize else min(max(4, length / 2), 32)

    cdef Py_ssize_t shortlist(self, void* memory, const double* cutoffs, const int32_t** references) noexcept nogil:
        cdef Scratch* scratch = <Scratch*>memory
        cdef Py_ssize_t lane, size = self.offsets.shape[0] - 1
        cdef Found found = Found(<int32_t*>(<char*>memory + self.found_at), NULL, 0, size // 2)
        found.seen = <char*>(found.rows + size)
        for lane in range(LANES):
            if scratch.queries[lane] >= 0 and cutoffs[lane] >= self.filtered_below(scratch.lengths[lane]):
                return -1
        if not scratch.indexed:
            with gil:
                tree = self.index()
                if self.tree is None:
                    self.tree = tree
            scratch.indexed = True
        for lane in range(LANES):
            if scratch.queries[lane] >= 0 and cutoffs[lane] >= 0:
                self.tree.search(scratch.patterns.queries[lane], cutoffs[lane], self.normalize, &found)
        for lane in range(found.count):
            found.seen[found.rows[lane]] = False
        references[0] = found.rows
        return found.count if found.count <= found.limit else -1

    cdef void measure(
        self, void* memory, const int32_t* references, int count, const uint16_t* wanted,
        const double* cutoffs, double* out,
    ) noexcept nogil:
        cdef Scratch* scratch = <Scratch*>memory
        cdef Patterns* patterns = &scratch.patterns
        cdef Text[LANES] texts
        cdef int i
        for i in range(count):
            texts[i] = text_at(&self.offsets[0], &self.characters[0], references[i])
        if scratch.longest > WIDEST:
            self.long_edits(scratch, texts, count, wanted, cutoffs, out)
            for i in range(count * self.normalize):
                store(out + i * LANES, div(load(out + i * LANES), maximum(load(scratch.lengths), every(max(texts[i].length, 1)))))
        elif scratch.longest > 32:
            lane_edits(scratch, <bits64*>patterns.rows, texts, count, wanted, cutoffs, self.swaps, self.normalize, out)
        elif scratch.longest > 16:
            lane_edits(scratch, <bits32*>patterns.rows, texts, count, wanted, cutoffs, self.swaps, self.normalize, out)
        else:
            lane_edits(scratch, <bits16*>patterns.rows, texts, count, wanted, cutoffs, self.swaps, self.normalize, out)

    cdef void long_edits(
        self, Scratch* scratch, const Text* texts, int count, const uint16_t* wanted,
        const double* cutoffs, double* out,
    ) noexcept nogil:
        """In strips of 64 rows, so that memory grows only with the references' length."""
        cdef bits64* edges = <bits64*>(<char*>scratch + self.edges_at)
        cdef Py_ssize_t[LANES] bands, depths
        cdef Py_ssize_t i, lane, word, top, deepest = 0
        cdef unsigned chosen = 0
        cdef unsigned[LANES] copies
        cdef double length, longer, allowed
        for i in range(count):
            bands[i] = depths[i] = copies[i] = 0
            length = texts[i].length
            for lane in range(LANES):
                out[i * LANES + lane] = INFINITY
                if not wanted[i] >> lane & 1:
                    continue
                if is_copy(texts[i], scratch.patterns.queries[lane]):
                    copies[i] |= 1 << lane
                else:
                    longer = max(length, scratch.lengths[lane], 1)
                    allowed = min(cutoffs[i * LANES + lane] * (longer if self.normalize else 1), longer) + 1
                    if abs(length - scratch.lengths[lane]) <= allowed:
                        out[i * LANES + lane] = length
                        chosen |= 1 << lane
                        bands[i] = max(bands[i], <Py_ssize_t>allowed + 1)
                        depths[i] = max(depths[i], scratch.patterns.queries[lane].length)
            deepest = max(deepest, depths[i])
            for word in range((texts[i].length + 63) // 64 * CARRIES):
                memset(edges + i * self.edge_words + word, 0xFF if word % CARRIES == RISES else 0, sizeof(bits64))
        for top in range(0, deepest, 64):
            fill(&scratch.patterns, <bits64*>scratch.patterns.rows, top, chosen)
            for i in range(count):
                if top < depths[i]:
                    cross_strip(
                        &scratch.patterns, texts[i], top, bands[i], edges + i * self.edge_words, self.swaps,
                        out + i * LANES,
                    )
        for i in range(count):
            for lane in range(LANES):
                if copies[i] >> lane & 1:
                    out[i * LANES + lane] = 0
