"""Complete and average linkage by the nearest-neighbour chain (Murtagh 1983).

There is no full matrix. A point's row of distances is measured when the chain first reaches its block, and the
row's memory is reused after a merge. Columns are never updated: a row applies the merges that it missed when it
is next read.
"""

import numpy as np

from libc.math cimport INFINITY
from libc.stdint cimport int32_t
from libc.stdlib cimport calloc, free

from isopleth.algorithms.core.kernel cimport LANES
from isopleth.algorithms.core.memory cimport prefetch
from isopleth.algorithms.core.lanes cimport add, every, lanes, load, maximum, minimum, mul, pick, store

cdef enum:
    LINE = 8  # doubles in a cache line


cdef class Chain:
    cdef Py_ssize_t size, width, merges, block, spare_count
    cdef bint average
    cdef object measure
    # Under average linkage a row holds sums over pairs, and `shares` holds 1 / members.
    cdef double** rows
    cdef double** spare
    cdef list stores
    cdef double[::1] counts, members, shares, heights
    cdef int32_t[::1] kept, absorbed, seen, chain
    cdef unsigned char[::1] chained, waiting

    def __cinit__(self, counts, bint average, measure, Py_ssize_t block):
        """`measure(block, waiting)` returns a superset of the waiting blocks, and the block's distances to them."""
        self.size, self.average, self.measure, self.block = len(counts), average, measure, block
        self.rows = <double**>calloc(2 * (self.size + block), sizeof(double*))
        if not self.rows:
            raise MemoryError
        self.spare, self.stores = self.rows + self.size, []
        self.width = (self.size + LANES - 1) // LANES * LANES
        self.counts, self.members = np.array(counts, float), np.array(counts, float)
        self.shares = np.pad(1 / np.asarray(self.counts), (0, self.width - self.size), constant_values=1)
        self.heights = np.empty(self.size)
        self.kept, self.absorbed, self.seen, self.chain = np.zeros((4, self.size), np.int32)
        self.chained = np.zeros(self.size, np.uint8)
        self.waiting = np.ones((self.size + block - 1) // block, np.uint8)

    def __dealloc__(self):
        free(self.rows)

    cdef void reserve(self) except *:
        """Spare rows for a block. They come from numpy, which asks for huge pages."""
        cdef double[:, ::1] fresh
        cdef Py_ssize_t i
        if self.spare_count < self.block:
            fresh = np.empty((self.block, self.width))
            self.stores.append(fresh)
            for i in range(self.block):
                self.spare[self.spare_count] = &fresh[i, 0]
                self.spare_count += 1

    cdef int fetch(self, Py_ssize_t point) except -1:
        """Fill the rows of the point's block: measure to blocks without rows, and copy the rest by symmetry."""
        cdef Py_ssize_t start = point - point % self.block, count = min(self.block, self.size - start)
        cdef Py_ssize_t i, j, slot, first
        cdef const double[:, ::1] distances
        cdef const Py_ssize_t[::1] blocks
        cdef const double* counts = &self.counts[0]
        cdef const double* source
        cdef double* row
        cdef double** rows = self.rows + start
        cdef double own
        self.reserve()
        blocks, distances = self.measure(start // self.block, np.asarray(self.waiting).view(bool))
        for i in range(count):
            self.spare_count -= 1
            row = rows[i] = self.spare[self.spare_count]
            for j in range(self.width):
                row[j] = INFINITY
            own = counts[start + i]
            for slot in range(blocks.shape[0]):
                if self.waiting[blocks[slot]]:
                    first, source = blocks[slot] * self.block, &distances[i, slot * self.block]
                    for j in range(min(self.block, self.size - first)):
                        row[first + j] = source[j] * (counts[first + j] * own if self.average else 1)
            row[start + i], self.seen[start + i] = INFINITY, self.merges
        self.copy_by_symmetry(start, count)
        self.waiting[start // self.block] = False
        return 0

    cdef void copy_by_symmetry(self, Py_ssize_t start, Py_ssize_t count) noexcept nogil:
        """Eight older rows at a time, so that their reads overlap and the writes share cache lines."""
        cdef Py_ssize_t[LINE] columns
        cdef const double* sources[LINE]
        cdef Py_ssize_t i, j = 0, held, slot
        cdef double* row
        while j < self.size:
            held = 0
            while j < self.size and held < LINE:
                if self.rows[j] and not start <= j < start + count:
                    columns[held], sources[held] = j, self.rows[j] + start
                    for i in range(count // LINE):
                        prefetch(sources[held] + i * LINE)
                    held += 1
                j += 1
            for i in range(count):
                row = self.rows[start + i]
                for slot in range(held):
                    row[columns[slot]] = sources[slot][i]

    cdef void catch_up(self, Py_ssize_t cluster) noexcept nogil:
        cdef double* row = self.rows[cluster]
        cdef const int32_t* kept = &self.kept[0]
        cdef const int32_t* absorbed = &self.absorbed[0]
        cdef Py_ssize_t merge
        cdef double a, b
        cdef bint average = self.average
        if (self.merges - self.seen[cluster]) * 4 * LINE > self.size:
            # Prefetching the row in order is far quicker than the merges' random reads.
            for merge in range(self.size // LINE):
                prefetch(row + merge * LINE)
        for merge in range(self.seen[cluster], self.merges):
            a, b = row[kept[merge]], row[absorbed[merge]]
            row[kept[merge]] = a + b if average else (a if a > b else b)
            row[absorbed[merge]] = INFINITY
        self.seen[cluster] = self.merges

    cdef Py_ssize_t nearest(self, Py_ssize_t cluster) noexcept nogil:
        cdef const double* row = self.rows[cluster]
        cdef const double* shares = &self.shares[0]
        cdef lanes best = every(INFINITY), where = every(0), here
        cdef double[LANES] bests, wheres
        cdef Py_ssize_t tile, lane, winner = 0
        for tile in range(self.width // LANES):
            here = load(row + tile * LANES)
            if self.average:
                here = mul(here, load(shares + tile * LANES))
            where = pick(here, best, every(tile), where)
            best = minimum(here, best)
        store(bests, best)
        store(wheres, where)
        for lane in range(1, LANES):
            if bests[lane] < bests[winner]:
                winner = lane
        return <Py_ssize_t>wheres[winner] * LANES + winner if bests[winner] < INFINITY else -1

    cdef inline double height(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
        return self.rows[a][b] / (self.members[a] * self.members[b]) if self.average else self.rows[a][b]

    cdef void merge(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
        cdef Py_ssize_t tile
        cdef lanes first, second
        self.catch_up(a)
        self.catch_up(b)
        self.kept[self.merges], self.absorbed[self.merges] = a, b
        self.heights[self.merges] = self.height(a, b)
        for tile in range(self.width // LANES):
            first, second = load(self.rows[a] + tile * LANES), load(self.rows[b] + tile * LANES)
            store(self.rows[a] + tile * LANES, add(first, second) if self.average else maximum(first, second))
        self.spare[self.spare_count] = self.rows[b]
        self.spare_count += 1
        self.rows[b] = NULL
        self.members[a] += self.members[b]
        self.shares[a] = 1 / self.members[a]
        self.merges += 1
        self.seen[a] = self.merges
        self.chained[a] = self.chained[b] = False

    def run(self, report):
        """The merges as (a, b, height), a point of each side standing for it."""
        cdef Py_ssize_t length = 0, top, below, found
        with nogil:
            while self.merges < self.size - 1:
                if length == 0:
                    self.chain[0], self.chained[0], length = 0, True, 1
                top = self.chain[length - 1]
                if not self.rows[top]:
                    with gil:
                        self.fetch(top)
                self.catch_up(top)
                found = self.nearest(top)
                if found < 0:
                    with gil:
                        raise OverflowError("Distances are not finite.")
                below = self.chain[length - 2] if length > 1 else -1
                if self.chained[found] or (below >= 0 and self.height(top, below) <= self.height(top, found)):
                    self.merge(min(top, below), max(top, below))
                    length -= 2
                    if self.merges % 256 == 0:
                        with gil:
                            report(self.merges / <double>self.size)
                else:
                    self.chain[length], self.chained[found] = found, True
                    length += 1
        merges = self.merges
        return np.asarray(self.kept)[:merges], np.asarray(self.absorbed)[:merges], np.asarray(self.heights)[:merges]
