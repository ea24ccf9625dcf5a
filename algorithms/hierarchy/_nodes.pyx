"""The nodes of a condensed tree, and the passes over them. Parents precede their children.

A choice of nodes is a mask, in which an ancestor overrides the rest. All arrays are contiguous.
"""

import numpy as np

from libc.stdint cimport INT8_MAX, INT16_MAX, int8_t, int16_t, int32_t, uint8_t
from libc.string cimport memset

from isopleth.algorithms.core.memory cimport address

ctypedef fused paint:
    int8_t
    int16_t
    int32_t

cdef struct Job:
    Py_ssize_t* nodes
    int32_t* labels
    Py_ssize_t clusters
    int32_t* slots
    int32_t* found
    Py_ssize_t count


cdef class Nodes:
    def __init__(self, heights, links, Py_ssize_t records):
        """From the columns of `SlotLayout.condense`."""
        cdef Py_ssize_t count = heights.shape[1]
        self.heights, self.links, self.count, self.records = heights, links, count, records
        self.birth, self.parent = <double*>address(heights), <int32_t*>address(links)
        self.death, self.stability = self.birth + count, self.birth + 2 * count
        self.size, self.child_count, self.start = self.parent + count, self.parent + 2 * count, self.parent + 3 * count
        while self.root_count < count and self.parent[self.root_count] < 0:
            self.root_count += 1

    def __len__(self):
        return self.count

    @property
    def births(self):
        return self.heights[0]

    @property
    def deaths(self):
        return self.heights[1]

    @property
    def stabilities(self):
        return self.heights[2]

    @property
    def parents(self):
        return self.links[0]

    @property
    def sizes(self):
        return self.links[1]

    @property
    def child_counts(self):
        return self.links[2]

    @property
    def starts(self):
        """Each node's records are one run of the layout's slots, from here."""
        return self.links[3]

    @property
    def peaks(self):
        """The lowest death of each node and its descendants."""
        result = self.deaths.copy()
        cdef double* least = <double*>address(result)
        cdef Py_ssize_t node
        for node in reversed(range(self.root_count, self.count)):
            least[self.parent[node]] = min(least[self.parent[node]], least[node])
        return result

    def leaves(self):
        result = np.empty(self.count, bool)
        cdef uint8_t* chosen = <uint8_t*>address(result)
        cdef Py_ssize_t node
        for node in range(self.count):
            chosen[node] = self.child_count[node] == 0
        return result

    def excess_of_mass(self, max_size=None, bint allow_single_cluster=False):
        """Each node that is at least as stable as the best choice beneath it."""
        result, best_array = np.zeros(self.count, bool), np.zeros(self.count)
        cdef uint8_t* chosen = <uint8_t*>address(result)
        cdef double* best = <double*>address(best_array)
        cdef Py_ssize_t node, largest = max_size or self.records
        for node in reversed(range(self.root_count == 1 and not allow_single_cluster, self.count)):
            if self.size[node] <= largest and self.stability[node] >= best[node]:
                chosen[node], best[node] = True, self.stability[node]
            if node >= self.root_count:
                best[self.parent[node]] += best[node]
        return result

    def undo_splits_below(self, mask, double epsilon, bint allow_single_cluster=False):
        """In place, a chosen node that begins below `epsilon` yields to its nearest ancestor that begins above."""
        cdef uint8_t* chosen = <uint8_t*>address(mask)
        cdef Py_ssize_t node, highest = self.root_count == 1 and not allow_single_cluster
        for node in self.outermost(mask)[0].tolist():
            if self.birth[node] < epsilon:
                while self.birth[node] <= epsilon and self.parent[node] >= highest and not chosen[self.parent[node]]:
                    node = self.parent[node]
                    chosen[node] = True

    def outermost(self, mask):
        """The chosen nodes with no chosen ancestor, and for each node which of those holds it, or -1."""
        holders, outer_array = np.empty(self.count, np.int32), np.empty(self.count, np.intp)
        cdef const uint8_t* chosen = <const uint8_t*>address(mask)
        cdef int32_t* holder = <int32_t*>address(holders)
        cdef Py_ssize_t* outer = <Py_ssize_t*>address(outer_array)
        cdef Py_ssize_t node, count = 0
        for node in range(self.count):
            holder[node] = holder[self.parent[node]] if node >= self.root_count else -1
            if holder[node] < 0 and chosen[node]:
                holder[node], outer[count] = count, node
                count += 1
        return outer_array[:count], holders

    def labels_at(self, slots, nodes, labels):
        """The label (int32) of the one of these nodes (intp) that holds each slot (int32), or -1, as for slot -1.

        Labels are below the number of nodes. The canvas is read in no order, so it is as narrow as they allow.
        """
        cdef int width = 1 if len(nodes) <= INT8_MAX else 2 if len(nodes) <= INT16_MAX else 4
        result, canvas_array = np.empty(len(slots), np.int32), np.empty((self.records + 1) * width, np.uint8)
        cdef void* canvas = address(canvas_array)
        cdef Job job = Job(
            <Py_ssize_t*>address(nodes), <int32_t*>address(labels), len(nodes),
            <int32_t*>address(slots), <int32_t*>address(result), len(slots),
        )
        with nogil:
            memset(canvas, -1, (self.records + 1) * width)
            if width == 1:
                paint_and_read(<int8_t*>canvas + 1, self.start, self.size, job)
            elif width == 2:
                paint_and_read(<int16_t*>canvas + 1, self.start, self.size, job)
            else:
                paint_and_read(<int32_t*>canvas + 1, self.start, self.size, job)
        return result


cdef void paint_and_read(paint* canvas, const int32_t* starts, const int32_t* sizes, Job job) noexcept nogil:
    cdef Py_ssize_t cluster, i, node
    cdef paint label
    for cluster in range(job.clusters):
        node, label = job.nodes[cluster], <paint>job.labels[cluster]
        for i in range(starts[node], starts[node] + sizes[node]):
            canvas[i] = label
    for i in range(job.count):
        job.found[i] = canvas[job.slots[i]]
