"""The composite distance from 16 queries at once to boxes and to references, cheap parts first."""

cimport cython
cimport isopleth.algorithms.core.inlining
from libc.math cimport INFINITY

from isopleth.algorithms.core.kernel cimport Kernel
from isopleth.algorithms.neighbors.geometry cimport (
    IDENTITY, POWERS, ROOT_OF, SQUARES, SUM, curve_bound, curved, gap_in, norm_of_gaps, shape_of,
)
from isopleth.algorithms.core.memory cimport address, aligned
from isopleth.algorithms.neighbors.simd.blocks cimport lane_of
from isopleth.algorithms.core.lanes cimport (
    add, div, every, first_lane, gather, lanes, less, load, maximum, mul, store, sub, where,
)

from mmap import MAP_PRIVATE, mmap

import numpy as np

include "minkowski.pxi"

cdef enum:
    TILE = LANES * LANES
    MAPPED_BYTES = 1 << 20  # scratch memory from this size on is mapped
    SCREENING_NANOSECONDS = 6  # a kernel that is quicker than this, per pair, may screen leaves

# Room for rounding, so that neither a lower bound nor a part's share of the cutoff drops a pair that belongs.
cdef double SLACK = 1e-9
cdef double JUST_BELOW = 1 - 2.0 ** -53


cdef inline lanes lower_bound(
    const Summand* summand, const double* block, const double* low, const double* high
) noexcept nogil:
    cdef lanes value
    block += summand.start * LANES
    if summand.is_gap:
        value = mul(gap_in(0, block, low, high), every(summand.bound.stretch))
    elif summand.bound.norm == POWERS:
        value = minkowski_bound(summand.bound.parameter, block, low, high, summand.width)
        value = mul(value, every(summand.bound.stretch))
    else:
        value = curve_bound(&summand.bound, norm_of_gaps(&summand.bound, block, low, high, summand.width))
    return mul(value, every(summand.factor))


@cython.final
cdef class Pairing:
    """Queries and references under one distance.

    SIMD code gives the first `exact_count` parts exactly. `by_cost` lists those with a kernel, cheapest first.
    """

    def __init__(self, parts, int exact_count, list kernels, by_cost, Blocks queries, Blocks references):
        cdef Summand* summand
        cdef int index, start = 0
        self.queries, self.references = queries, references
        self.count, self.exact_count, self.kernel_count = len(parts), exact_count, len(by_cost)
        self.kept = [np.empty(self.count * sizeof(Summand), np.uint8), kernels, by_cost, parts]
        self.summands, self.by_cost = <Summand*>address(self.kept[0]), <const int32_t*>address(by_cost)
        self.complete = queries.present == NULL and references.present == NULL
        for index, part in enumerate(parts):
            summand = self.summands + index
            summand.shape = summand.bound = shape_of(part.geometry)
            summand.start, summand.width = start, part.coordinates.shape[1]
            summand.weight, summand.factor = part.weight, part.factor
            summand.kernel = NULL if kernels[index] is None else <void*>kernels[index]
            summand.has_pair_bound = summand.width > 0 and (part.comparer is None or part.comparer.screened)
            summand.in_every_reference = references.presence is None or references.presence[index].all()
            form = summand.shape.norm, summand.shape.curve
            summand.is_gap = summand.width == 1 and form in ((SQUARES, ROOT_OF), (SUM, IDENTITY))
            if index >= exact_count:
                summand.bound.stretch *= 1 - SLACK
            self.bounds_leaves |= not summand.kernel
            start += summand.width
            self.full_weight += summand.weight
        self.screening_part = -1
        if self.kernel_count and self.complete and self.bounds_leaves:
            part = parts[by_cost[0]]
            if part.comparer.nanoseconds(part.payload) < SCREENING_NANOSECONDS:
                self.screening_part = by_cost[0]
        summand = self.summands
        self.kernel_alone = self.count == self.kernel_count == 1 and self.complete and not summand.has_pair_bound
        self.bounds_are_exact = self.count == exact_count and self.complete
        self.euclidean = (
            self.bounds_are_exact and self.count == 1 and summand.shape.norm == SQUARES
            and summand.shape.curve == IDENTITY and summand.shape.stretch == summand.factor == 1
        )

    def rough(self):
        """With each kernel's rough form; this pairing itself if none has one."""
        _, kernels, by_cost, parts = self.kept
        rough = [kernel and kernel.rough() for kernel in kernels]
        return self if rough == kernels else Pairing(parts, self.exact_count, rough, by_cost, self.queries, self.references)


@cython.final
cdef class Evaluator:
    """Evaluates the distance for one thread: `load` 16 queries, then `bound` or `measure` from them."""

    def __init__(self, Pairing pairing):
        cdef int part, later = pairing.count - pairing.exact_count
        self.pairing, self.width = pairing, pairing.references.width
        self.references = pairing.references.coordinates
        self.kept = [np.empty((3 + later) * TILE + (1 + self.width) * LANES + 2 * pairing.count + 8)]
        self.tile = <double*>aligned(self.kept[0])
        self.exact_sums, self.scales, self.values = self.tile + TILE, self.tile + 2 * TILE, self.tile + 3 * TILE
        self.rest = self.values + later * TILE
        self.block = self.rest + LANES
        self.scratch = <void**>(self.block + self.width * LANES)
        self.has = <unsigned*>(self.scratch + pairing.count)
        for part in range(pairing.count):
            if pairing.summands[part].kernel:
                size = (<Kernel>pairing.summands[part].kernel).scratch_bytes + 64
                # Room for an index grows with the references. Mapped, it is zeroed only where it is used.
                scratch = bytearray(size) if size < MAPPED_BYTES else mmap(-1, size, MAP_PRIVATE)
                self.kept.append(scratch)
                self.scratch[part] = aligned(scratch)

    cdef void load(self, const int32_t* queries, int count) noexcept nogil:
        cdef const double* sources[LANES]
        cdef int32_t with_value[LANES]
        cdef const double* coordinates = self.pairing.queries.coordinates
        cdef int lane, column, part, width = self.width
        self.loaded = (1 << count) - 1
        for lane in range(LANES):
            sources[lane] = lane_of(coordinates, width, queries[lane if lane < count else 0])
        for column in range(width):
            store(self.block + column * LANES, gather(sources, column * LANES))
        for part in range(self.pairing.count):
            self.has[part] = self.loaded
            if self.pairing.queries.present:
                for lane in range(count):
                    if not self.pairing.queries.present[part * self.pairing.queries.size + queries[lane]]:
                        self.has[part] ^= 1 << lane
            if self.pairing.summands[part].kernel:
                for lane in range(LANES):
                    with_value[lane] = queries[lane] if self.has[part] >> lane & 1 else -1
                (<Kernel>self.pairing.summands[part].kernel).load(self.scratch[part], with_value)

    cdef void bound(self, const double* box, double* out) noexcept nogil:
        # A lower bound of each query's distance to anything in the box.
        cdef lanes total = every(0), rest = every(0), value
        cdef const Summand* summand
        cdef const double* low
        cdef int part
        for part in range(self.pairing.count):
            summand = self.pairing.summands + part
            if summand.width:
                low = box + summand.start
                value = lower_bound(summand, self.block, low, low + self.width)
                total = add(total, where(self.has[part], value, every(0)))
                if part != self.pairing.screening_part:
                    rest = add(rest, value)
        store(self.rest, rest)
        store(out, total)

    cdef void bound_leaf(self, Py_ssize_t leaf, unsigned active, double* rows, Py_ssize_t stride) noexcept nogil:
        # For each active lane, a row with a lower bound of its distance to each point of the leaf.
        cdef const double* points = self.references + leaf * LANES * self.width
        cdef const Summand* summands = self.pairing.summands
        cdef const Summand* summand
        cdef lanes total, value
        cdef int part, lane, count = self.pairing.count
        while active:
            lane, total = first_lane(active), every(0)
            active &= active - 1
            for part in range(count):
                summand = summands + part
                if summand.has_pair_bound:
                    value = lower_bound(summand, points, self.block + summand.start * LANES + lane, NULL)
                    total = add(total, maximum(value, every(0)))
            store(rows + lane * stride, total)

    cdef unsigned screen_leaf(self, Py_ssize_t leaf, uint16_t* wanted, const double* cutoffs) noexcept nogil:
        # After `bound` on the leaf's box: the points that the screening part's kernel does not rule out.
        cdef int slot, count = 0, part = self.pairing.screening_part
        cdef const Summand* summand = self.pairing.summands + part
        cdef lanes room = mul(sub(mul(load(cutoffs), every(1 + SLACK)), load(self.rest)), every(1 / summand.factor))
        cdef int32_t references[LANES]
        cdef unsigned near = 0
        room = maximum(room, every(0))
        for slot in range(LANES):
            store(self.values + slot * LANES, room)
            references[count], wanted[count] = leaf * LANES + slot, wanted[slot]
            count += wanted[count] != 0
        if count:
            (<Kernel>summand.kernel).measure(self.scratch[part], references, count, wanted, self.values, self.tile)
        for slot in range(count):
            near |= ((wanted[slot] & ~less(room, load(self.tile + slot * LANES))) != 0) << (references[slot] - leaf * LANES)
        return near

    cdef Py_ssize_t shortlist(self, const double* cutoffs, const int32_t** references) noexcept nogil:
        # Every reference that can be under the cutoffs, from the first part with an index; -1 if none has.
        cdef double own[LANES]
        cdef const Summand* summand
        cdef Py_ssize_t found
        cdef int rank, part
        for rank in range(self.pairing.kernel_count):
            part = self.pairing.by_cost[rank]
            summand = self.pairing.summands + part
            if self.has[part] == self.loaded and summand.in_every_reference:
                store(own, mul(load(cutoffs), every(JUST_BELOW if self.pairing.count == 1 else (1 + SLACK) / summand.factor)))
                found = (<Kernel>summand.kernel).shortlist(self.scratch[part], own, references)
                if found >= 0:
                    return found
        return -1

    cdef unsigned measure(self, const int32_t* references, int count, uint16_t* wanted, const double* cutoffs) noexcept nogil:
        # Leaves in `wanted` the pairs that are under their lane's cutoff; `tile` has their distances.
        # Returns one bit for each reference that has any.
        cdef int slot, rank, part
        cdef unsigned found = 0
        if self.pairing.kernel_alone:
            return self.measure_alone(references, count, wanted, cutoffs)
        for slot in range(count):
            if wanted[slot]:
                self.bound_pair(slot, references[slot])
                wanted[slot] = self.total(slot, wanted[slot], cutoffs)
        for rank in range(self.pairing.kernel_count):
            self.run_kernel(self.pairing.by_cost[rank], references, count, wanted, cutoffs)
        for slot in range(count):
            if wanted[slot] and self.pairing.count > self.pairing.exact_count + self.pairing.kernel_count:
                for part in range(self.pairing.exact_count, self.pairing.count):
                    if not self.pairing.summands[part].kernel:
                        self.finish_curve(part, slot, references[slot], wanted[slot])
                wanted[slot] = self.total(slot, wanted[slot], cutoffs)
            found |= (wanted[slot] != 0) << slot
        return found

    cdef unsigned measure_alone(self, const int32_t* references, int count, uint16_t* wanted, const double* cutoffs) noexcept nogil:
        # The distance is one kernel's value, with nothing to sum.
        cdef int32_t chosen[LANES]
        cdef uint16_t chosen_lanes[LANES]
        cdef double own[TILE]
        cdef double* out = self.tile
        cdef lanes room = mul(load(cutoffs), every(JUST_BELOW))
        cdef int slot, chosen_count = 0
        cdef unsigned found = 0
        for slot in range(count):
            store(own + slot * LANES, room)
            chosen[chosen_count], chosen_lanes[chosen_count] = references[slot], wanted[slot]
            chosen_count += wanted[slot] != 0
        if chosen_count < count:
            out = self.values
        if chosen_count:
            (<Kernel>self.pairing.summands.kernel).measure(self.scratch[0], chosen, chosen_count, chosen_lanes, own, out)
        for slot in range(count):
            if wanted[slot]:
                wanted[slot] &= less(load(out), load(cutoffs))
                if wanted[slot]:
                    store(self.tile + slot * LANES, load(out))
                    found |= 1 << slot
                out += LANES
        return found

    cdef inline unsigned shared_lanes(self, int part, int32_t reference) noexcept nogil:
        if self.pairing.references.present:
            return self.has[part] * self.pairing.references.present[part * self.pairing.references.size + reference]
        return self.has[part]

    cdef inline void bound_pair(self, int slot, int32_t reference) noexcept nogil:
        cdef const double* point = lane_of(self.references, self.width, reference)
        cdef lanes exact = every(0), known = every(0), value
        cdef const Summand* summand
        cdef unsigned shared
        cdef int part
        for part in range(self.pairing.count):
            summand = self.pairing.summands + part
            value = every(0)
            if summand.has_pair_bound:
                value = lower_bound(summand, self.block, point + summand.start * LANES, NULL)
            if not self.pairing.complete:
                shared = self.shared_lanes(part, reference)
                value = where(shared, value, every(0))
                known = add(known, where(shared, every(summand.weight), every(0)))
            if part < self.pairing.exact_count:
                exact = add(exact, value)
            else:
                store(self.values + (part - self.pairing.exact_count) * TILE + slot * LANES, value)
        store(self.exact_sums + slot * LANES, exact)
        if not self.pairing.complete:
            store(self.scales + slot * LANES, div(every(self.pairing.full_weight), known))

    cdef inline unsigned total(self, int slot, unsigned live, const double* cutoffs) noexcept nogil:
        # Always in the order of the parts, whichever was measured first, so that the bits never differ.
        cdef lanes result = load(self.exact_sums + slot * LANES), scale
        cdef int later
        for later in range(self.pairing.count - self.pairing.exact_count):
            result = add(result, load(self.values + later * TILE + slot * LANES))
        if not self.pairing.complete:
            scale = load(self.scales + slot * LANES)
            live &= less(scale, every(INFINITY))
            result = mul(result, scale)
        store(self.tile + slot * LANES, result)
        return live & less(result, load(cutoffs))

    cdef void run_kernel(self, int part, const int32_t* references, int count, uint16_t* live, const double* cutoffs) noexcept nogil:
        cdef const Summand* summand = self.pairing.summands + part
        cdef double* values = self.values + (part - self.pairing.exact_count) * TILE
        cdef int32_t chosen[LANES]
        cdef int slots[LANES]
        cdef uint16_t wanted[LANES]
        cdef double own[TILE]
        cdef double out[TILE]
        cdef lanes room, measured
        cdef int slot, index, chosen_count = 0
        for slot in range(count):
            wanted[chosen_count] = live[slot] & self.shared_lanes(part, references[slot])
            if not wanted[chosen_count]:
                continue
            if self.pairing.count == 1:
                room = mul(load(cutoffs), every(JUST_BELOW))
            else:
                room = sub(mul(load(cutoffs), every(1 + SLACK)), load(self.tile + slot * LANES))
                if not self.pairing.complete:
                    room = div(room, load(self.scales + slot * LANES))
                room = mul(add(room, load(values + slot * LANES)), every(1 / summand.factor))
                room = where(wanted[chosen_count], room, every(0))
            store(own + chosen_count * LANES, room)
            chosen[chosen_count], slots[chosen_count] = references[slot], slot
            chosen_count += 1
        if not chosen_count:
            return
        (<Kernel>summand.kernel).measure(self.scratch[part], chosen, chosen_count, wanted, own, out)
        for index in range(chosen_count):
            slot, measured = slots[index], load(out + index * LANES)
            live[slot] &= ~(wanted[index] & less(load(own + index * LANES), measured))
            if live[slot]:
                measured = mul(measured, every(summand.factor))
                store(values + slot * LANES, where(wanted[index], measured, load(values + slot * LANES)))
                live[slot] = self.total(slot, live[slot], cutoffs)

    cdef void finish_curve(self, int part, int slot, int32_t reference, unsigned live) noexcept nogil:
        cdef const Summand* summand = self.pairing.summands + part
        cdef const double* point = lane_of(self.references, self.width, reference) + summand.start * LANES
        cdef const double* block = self.block + summand.start * LANES
        cdef double* values = self.values + (part - self.pairing.exact_count) * TILE + slot * LANES
        cdef double sums[LANES]
        cdef int lane
        if summand.shape.norm != POWERS:
            store(sums, norm_of_gaps(&summand.bound, block, point, NULL, summand.width))
        live &= self.shared_lanes(part, reference)
        while live:
            lane = first_lane(live)
            live &= live - 1
            if summand.shape.norm == POWERS:
                values[lane] = summand.factor * minkowski(&summand.shape, block + lane, point, summand.width)
            else:
                values[lane] = summand.factor * curved(&summand.shape, sums[lane])
