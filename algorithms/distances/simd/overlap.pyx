"""Distances between bags of tokens, from how much they overlap.

The loaded queries share one table, which gives a token's weight in every lane. A reference is measured by
looking its tokens up there, or all are measured at once through an inverted index. Both ways sum in the
order of the ids, so they give the same bits.
"""

from libc.math cimport INFINITY
from libc.stdint cimport UINT64_MAX, int32_t, int64_t, uint16_t, uint64_t
from libc.string cimport memset

from isopleth.algorithms.core.kernel cimport LANES, Kernel
from isopleth.algorithms.distances.token_table cimport TokenTable, find, insert, reset, slots_for
from isopleth.algorithms.core.lanes cimport add, div, every, lanes, less, load, maximum, minimum, mul, root, store, sub

# The prefix filter leaves out a query's commonest tokens, up to this share of the overlap that a match needs.
# Leaving out more reads fewer postings, but lets more references through to be measured.
cdef double SKIPPED_SHARE = 0.7
cdef double FILTERED_BELOW = 0.85  # from this cutoff on, the prefix filter saves too little
cdef double ROUNDING = 1e-9


cdef struct Scratch:
    double[LANES] totals
    int32_t[LANES] queries
    TokenTable table
    double* weights  # by entry and lane; entry 0, for absent tokens, is zero
    int64_t* starts  # by entry: its postings, with none if it is left out
    int64_t* stops
    int32_t* touched  # the references that have an overlap
    int32_t* slots  # by reference: its row of `overlaps`; row 0 is zero
    int32_t* listed
    double* overlaps
    Py_ssize_t touched_count, looked_up
    bint complete, indexed


cdef inline lanes shared(lanes queries, double weight, bint cosine) noexcept nogil:
    return mul(queries, every(weight)) if cosine else minimum(queries, every(weight))


cdef inline lanes distances(lanes overlap, lanes totals, double total, bint cosine) noexcept nogil:
    cdef lanes whole = root(mul(totals, every(total))) if cosine else sub(add(totals, every(total)), overlap)
    return maximum(div(sub(whole, overlap), whole), every(0))


cdef class OverlapKernel(Kernel):
    """Jaccard's distance, or with `cosine` the angle's. `index` returns the references' Postings."""

    cdef const int64_t[::1] query_offsets, offsets, posting_offsets
    cdef const uint64_t[::1] query_ids, ids, vocabulary
    cdef const double[::1] query_totals, totals, query_weights, weights, posting_weights
    cdef const int32_t[::1] posting_rows
    cdef object index
    cdef bint cosine, weighted, attached
    cdef Py_ssize_t max_tokens

    def __init__(self, queries, references, Py_ssize_t max_tokens, index, bint cosine):
        """`max_tokens` bounds the tokens of any 16 queries together."""
        self.query_offsets, self.query_ids, self.query_totals = queries[0].offsets, queries[0].values, queries[1]
        self.offsets, self.ids, self.totals = references[0].offsets, references[0].values, references[1]
        self.weighted = len(references) > 2
        if self.weighted:
            self.query_weights, self.weights = queries[2].values, references[2].values
        self.index, self.cosine, self.max_tokens = index, cosine, max_tokens
        cdef Scratch layout
        self.scratch_bytes = <size_t>self.lay_out(&layout, NULL)

    cdef char* lay_out(self, Scratch* scratch, char* memory) noexcept nogil:
        cdef Py_ssize_t entries = self.max_tokens + 1, rows = self.totals.shape[0] + 1
        scratch.weights = <double*>(memory + (sizeof(Scratch) + 63) // 64 * 64)
        scratch.overlaps = scratch.weights + entries * LANES
        scratch.starts = <int64_t*>(scratch.overlaps + rows * LANES)
        scratch.stops = scratch.starts + entries
        scratch.table.ids = <uint64_t*>(scratch.stops + entries)
        scratch.table.entries = <int32_t*>(scratch.table.ids + slots_for(self.max_tokens))
        scratch.touched = scratch.table.entries + slots_for(self.max_tokens)
        scratch.slots, scratch.listed = scratch.touched + rows, scratch.touched + 2 * rows
        return <char*>(scratch.listed + rows)

    cdef void load(self, void* memory, const int32_t* queries) noexcept nogil:
        cdef Scratch* scratch = <Scratch*>memory
        cdef Py_ssize_t lane, i, entry, known, tokens = 0
        self.lay_out(scratch, <char*>memory)
        scratch.complete, scratch.looked_up = False, 0
        for lane in range(LANES):
            scratch.queries[lane], scratch.totals[lane] = queries[lane], 1
            if queries[lane] >= 0:
                scratch.totals[lane] = self.query_totals[queries[lane]]
                tokens += self.query_offsets[queries[lane] + 1] - self.query_offsets[queries[lane]]
        reset(&scratch.table, min(tokens, self.max_tokens))
        for lane in range(LANES):
            if queries[lane] >= 0:
                for i in range(self.query_offsets[queries[lane]], self.query_offsets[queries[lane] + 1]):
                    known = scratch.table.size
                    entry = insert(&scratch.table, self.query_ids[i])
                    if entry > known:
                        store(scratch.weights + entry * LANES, every(0))
                    scratch.weights[entry * LANES + lane] = self.query_weights[i] if self.weighted else 1

    cdef void measure(
        self, void* memory, const int32_t* references, int count, const uint16_t* wanted,
        const double* cutoffs, double* out,
    ) noexcept nogil:
        cdef Scratch* scratch = <Scratch*>memory
        cdef Py_ssize_t i, token, row
        cdef lanes overlap, weights
        # Once these queries have met a fair part of the references, the rest are likely to follow.
        if not scratch.complete and scratch.looked_up > self.ids.shape[0] // 16 + 2000:
            self.find_postings(scratch)
            self.accumulate(scratch)
            scratch.complete = True
        for i in range(count):
            row = references[i]
            if scratch.complete:
                overlap = load(scratch.overlaps + <Py_ssize_t>scratch.slots[row] * LANES)
            else:
                overlap = every(0)
                for token in range(self.offsets[row], self.offsets[row + 1]):
                    weights = load(scratch.weights + find(&scratch.table, self.ids[token]) * LANES)
                    overlap = add(overlap, shared(weights, self.weights[token] if self.weighted else 1, self.cosine))
                scratch.looked_up += self.offsets[row + 1] - self.offsets[row]
            store(out + i * LANES, distances(overlap, load(scratch.totals), self.totals[row], self.cosine))

    cdef Py_ssize_t shortlist(self, void* memory, const double* cutoffs, const int32_t** references) noexcept nogil:
        cdef Scratch* scratch = <Scratch*>memory
        cdef double[LANES] limits, allowances
        cdef Py_ssize_t lane, i, count = 0
        cdef double needed, total
        for lane in range(LANES):
            limits[lane], allowances[lane] = -1, INFINITY
            if scratch.queries[lane] >= 0 and cutoffs[lane] >= 0:
                if cutoffs[lane] >= 1:
                    return -1
                limits[lane] = cutoffs[lane] + ROUNDING
                needed = SKIPPED_SHARE * (1 - cutoffs[lane]) if cutoffs[lane] < FILTERED_BELOW else 0
                allowances[lane] = scratch.totals[lane] * (needed * needed if self.cosine else needed)
        self.find_postings(scratch)
        cdef lanes overlap, skipped = self.skip_common(scratch, load(allowances))
        self.accumulate(scratch)
        scratch.complete = not less(every(0), skipped)
        for i in range(scratch.touched_count):
            total = self.totals[scratch.touched[i]]
            overlap = load(scratch.overlaps + (i + 1) * LANES)
            if self.cosine:
                overlap = add(overlap, root(mul(skipped, every(total))))
            else:
                overlap = minimum(add(overlap, skipped), every(total))
            scratch.listed[count] = scratch.touched[i]
            count += total > 0 and less(distances(overlap, load(scratch.totals), total, self.cosine), load(limits)) != 0
        references[0] = scratch.listed
        return count

    cdef void find_postings(self, Scratch* scratch) noexcept nogil:
        cdef Py_ssize_t slot, entry, place, span
        cdef uint64_t token
        if not scratch.indexed:
            with gil:
                postings = self.index()
                if not self.attached:
                    self.vocabulary, self.posting_offsets = postings.vocabulary, postings.offsets
                    self.posting_rows, self.posting_weights = postings.rows, postings.weights
                    self.attached = True
            scratch.indexed = True
        for slot in range(scratch.table.slots):
            token = scratch.table.ids[slot]
            if token != UINT64_MAX:
                entry, place, span = scratch.table.entries[slot], 0, self.vocabulary.shape[0]
                while span > 1:
                    place += span // 2 * (self.vocabulary[place + span // 2] <= token)
                    span -= span // 2
                scratch.starts[entry] = scratch.stops[entry] = 0
                if span and self.vocabulary[place] == token:
                    scratch.starts[entry] = self.posting_offsets[place]
                    scratch.stops[entry] = self.posting_offsets[place + 1]

    cdef lanes skip_common(self, Scratch* scratch, lanes allowances) noexcept nogil:
        """Drop the longest postings, while no lane loses more than its allowance of its total."""
        cdef lanes weights, more, skipped = every(0)
        cdef Py_ssize_t entry, length, min_length = self.totals.shape[0] // 2
        while min_length >= 8:
            for entry in range(1, scratch.table.size + 1):
                length = scratch.stops[entry] - scratch.starts[entry]
                if min_length <= length <= 2 * min_length + 1:
                    weights = load(scratch.weights + entry * LANES)
                    more = add(skipped, mul(weights, weights) if self.cosine else weights)
                    if not less(allowances, more):
                        skipped, scratch.stops[entry] = more, scratch.starts[entry]
            min_length //= 2
        return skipped

    cdef void assign_slots(self, Scratch* scratch) noexcept nogil:
        """Give a zeroed row of overlaps to each reference in the postings, or to all if that is quicker."""
        cdef Py_ssize_t entry, i, row, count = 0, postings = 0
        for i in range(scratch.touched_count):
            scratch.slots[scratch.touched[i]] = 0
        for entry in range(1, scratch.table.size + 1):
            postings += scratch.stops[entry] - scratch.starts[entry]
        if postings > 2 * self.totals.shape[0]:
            count = self.totals.shape[0]
            for row in range(count):
                scratch.touched[row], scratch.slots[row] = row, row + 1
        else:
            for entry in range(1, scratch.table.size + 1):
                for i in range(scratch.starts[entry], scratch.stops[entry]):
                    row = self.posting_rows[i]
                    if not scratch.slots[row]:
                        scratch.touched[count], scratch.slots[row] = row, count + 1
                        count += 1
        memset(scratch.overlaps + LANES, 0, count * LANES * sizeof(double))
        scratch.touched_count = count

    cdef void accumulate(self, Scratch* scratch) noexcept nogil:
        cdef Py_ssize_t slot, entry, i
        cdef const int32_t* rows = &self.posting_rows[0]
        cdef const int32_t* slots = scratch.slots
        cdef const double* weights = &self.posting_weights[0] if self.weighted else NULL
        cdef double* overlaps = scratch.overlaps
        cdef double* overlap
        cdef bint cosine = self.cosine
        cdef lanes own
        self.assign_slots(scratch)
        for slot in range(scratch.table.slots):
            if scratch.table.ids[slot] != UINT64_MAX:
                entry = scratch.table.entries[slot]
                own = load(scratch.weights + entry * LANES)
                for i in range(scratch.starts[entry], scratch.stops[entry]):
                    overlap = overlaps + <Py_ssize_t>slots[rows[i]] * LANES
                    store(overlap, add(load(overlap), shared(own, weights[i], cosine) if weights else own))
