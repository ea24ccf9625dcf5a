"""Borůvka's spanning forest: in each round, every component takes its lightest edge.

Weights are mutual reachabilities, as surrogate distances. A point is searched from only while the lower bound of
its lightest edge is under the upper bound of its component's. Threads share nothing that changes during a
search, so the edges do not depend on their number or timing.
"""

from cpython.buffer cimport PyBUF_WRITE
from cpython.memoryview cimport PyMemoryView_FromMemory
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint64_t

from isopleth.algorithms.core.kernel cimport LANES
from isopleth.algorithms.core.memory cimport address, aligned, prefetch
from isopleth.algorithms.core.union_find cimport Member, find
from isopleth.algorithms.core.lanes cimport (
    every, first_lane, lanes, less, load, load_whole, lowest, magnitude, maximum, minimum, pick, store, sub, where,
)

import numpy as np

include "nearest_outside.pxi"
include "components.pxi"


cdef extern from *:
    """
    static inline void lower_to(double *shared, double value) {
        double seen;
        __atomic_load(shared, &seen, __ATOMIC_RELAXED);
        while (value < seen && !__atomic_compare_exchange(shared, &seen, &value, 1, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
    }
    """
    void lower_to(double* shared, double value) nogil

cdef enum:
    REMEMBERED = 64  # components in a chunk's table of recent edges
    PILOT_LEAVES = 4  # a pilot searches from one point in this many leaves
    AT_ONCE = 5  # neighbours that the first round tests without a branch


# numpy views of C arrays. A cast to a typed memoryview does not compile here with Cython's shared utilities.
cdef doubles(const double* values, Py_ssize_t count):
    return np.frombuffer(PyMemoryView_FromMemory(<char*>values, count * sizeof(double), PyBUF_WRITE), np.float64)


cdef integers(const int32_t* values, Py_ssize_t count):
    return np.frombuffer(PyMemoryView_FromMemory(<char*>values, count * sizeof(int32_t), PyBUF_WRITE), np.int32)


# Doubles from zero up are in the order of their bits, and integers can be selected without a branch.
cdef union Ordered:
    double value
    int64_t bits


cdef struct RecentEdges:
    # The lightest edges that one chunk has found, by component.
    int32_t components[REMEMBERED]
    double weights[REMEMBERED]


@cython.final
cdef class Boruvka:
    cdef readonly Components forest
    cdef KdTree tree
    cdef object index
    cdef list kept
    cdef Py_ssize_t list_size
    cdef double limit, slack
    cdef const int32_t* neighbours
    cdef const double* surrogates
    cdef const double* last_listed
    # For each leaf, the points that may still have a target or a listed neighbour in another component.
    cdef int32_t* listed
    # For each point: the best edge known from it to another component, as `targets` and `weights`, and a lower
    # bound of the best there is. A point with no known edge is its own target.
    cdef const double* given_cores
    cdef double* cores
    cdef double* lower_bounds
    cdef double* weights
    cdef int32_t* targets
    cdef const int32_t* components
    cdef int32_t* proposals
    # For each component: an upper bound of its lightest edge, and the point that has that edge.
    cdef double* upper_bounds
    cdef int32_t* lightest
    # For each node of the k-d tree: its smallest core distance, and its one component, or MIXED or EMPTY.
    cdef double* node_cores
    cdef int32_t* node_components

    def __init__(self, index, slack, search, limit):
        """Edges are lighter than `limit`."""
        cdef KdTree tree = index.tree
        cdef Py_ssize_t point, padded = tree.leaves * LANES
        self.index, self.tree, self.slack, self.limit = index, tree, slack, limit
        self.forest = Components(tree.size)
        self.components = self.forest.of_point
        self.neighbours, self.surrogates = <const int32_t*>address(search.indices), <const double*>address(search.surrogates)
        self.list_size, self.last_listed = search.indices.shape[1], <const double*>address(search.last_listed)
        reals, whole = np.empty(4 * padded + 2 * tree.leaves + 8), np.empty(3 * padded + 3 * tree.leaves, np.int32)
        self.kept = [search, reals, whole]
        self.given_cores, self.cores = <const double*>address(search.cores), <double*>aligned(reals)
        self.lower_bounds, self.weights = self.cores + padded, self.cores + 2 * padded
        self.node_cores = self.cores + 3 * padded
        self.upper_bounds = self.node_cores + 2 * tree.leaves
        self.targets = <int32_t*>address(whole)
        self.proposals, self.lightest = self.targets + padded, self.targets + 2 * padded
        self.listed = self.targets + 3 * padded
        self.node_components = self.listed + tree.leaves
        for point in range(tree.size, padded):
            self.cores[point] = self.lower_bounds[point] = INFINITY

    def first_edges(self, tuple span):
        """The first round needs no search. No edge of a point weighs less than its core distance, and one to a
        neighbour within that distance, whose own core distance is smaller, weighs exactly that."""
        cdef const int64_t* cores = <const int64_t*>self.given_cores
        cdef Py_ssize_t point, slot, leaf, first, end, list_size = self.list_size, start = span[0], stop = span[1]
        cdef int32_t other, target
        with nogil:
            for point in range(start, stop):
                self.cores[point] = self.lower_bounds[point] = self.given_cores[point]
                target = point
                first = point * list_size
                end = first + self.neighbours_in_core(point)
                # The farthest such neighbour makes the fewest components. A branch for each would be mispredicted.
                while target == point and end > first:
                    for slot in range(max(first, end - AT_ONCE), end):
                        other = self.neighbours[slot]
                        # Ties go to the lower point number, so that these edges close no cycle.
                        target ^= (target ^ other) & -(cores[other] < cores[point] + (other < point))
                    end -= AT_ONCE
                self.targets[point] = target
            for leaf in range(start // LANES, (stop + LANES - 1) // LANES):
                self.node_cores[self.tree.node_of_leaf[leaf]] = lowest(load(self.cores + leaf * LANES))
                self.listed[leaf] = less(load(self.cores + leaf * LANES), every(self.limit))

    cdef inline Py_ssize_t neighbours_in_core(self, Py_ssize_t point) noexcept nogil:
        cdef Py_ssize_t slot, count = 0
        if self.cores[point] >= self.limit:
            return 0
        if self.last_listed[point] == self.cores[point]:
            return self.list_size
        for slot in range(point * self.list_size, (point + 1) * self.list_size):
            count += self.surrogates[slot] <= self.cores[point]
        return count

    def join_first(self):
        with nogil:
            self.forest.begin(self.targets, self.cores)
            self.open_round()

    def join(self):
        with nogil:
            self.forest.join(self.lightest, self.targets, self.weights)
            self.open_round()

    cdef void open_round(self) noexcept nogil:
        cdef int32_t component
        for component in range(self.forest.count):
            self.upper_bounds[component], self.lightest[component] = self.limit, -1
        # The others all join something, so the largest component can sit the round out.
        self.upper_bounds[self.forest.largest()] = -1

    def update_bounds(self, tuple span):
        """Set each component's upper bound from the edges that its points already know.

        A target is stale once it has joined the point's component. It is replaced from the point's neighbours,
        but only when the point's lower bound makes it a candidate.
        """
        cdef Py_ssize_t leaf, point, index, start = span[0], stop = span[1], count = 0
        cdef int32_t* stale = self.proposals + start
        cdef unsigned waiting
        cdef bint is_stale
        with nogil:
            for leaf in range(start // LANES, (stop + LANES - 1) // LANES):
                self.summarise_leaf(leaf)
                waiting = self.listed[leaf] and self.listed[leaf] & self.candidates(leaf)
                while waiting:
                    point = leaf * LANES + first_lane(waiting)
                    waiting &= waiting - 1
                    is_stale = self.components[self.targets[point]] == self.components[point]
                    stale[count] = point
                    count += is_stale
                    lower_to(self.upper_bounds + self.components[point], INFINITY if is_stale else self.weights[point])
            for index in range(count):
                prefetch(self.neighbours + stale[min(index + 12, count - 1)] * self.list_size)
                point = stale[index]
                if self.lower_bounds[point] <= self.upper_bounds[self.components[point]]:
                    self.best_listed_edge(point)
                    lower_to(self.upper_bounds + self.components[point], self.weights[point])

    cdef inline unsigned candidates(self, Py_ssize_t leaf) noexcept nogil:
        # The leaf's points whose lower bound is within their component's upper bound.
        cdef int32_t component = self.node_components[self.tree.node_of_leaf[leaf]]
        cdef int lane
        cdef const double* lower_bounds = self.lower_bounds + leaf * LANES
        cdef unsigned found = 0
        if component >= 0:
            found = ~less(every(self.upper_bounds[component]), load(lower_bounds))
        elif component == MIXED:
            for lane in range(LANES):
                found |= (lower_bounds[lane] <= self.upper_bounds[self.components[leaf * LANES + lane]]) << lane
        return found & less(load(lower_bounds), every(self.limit))

    cdef inline void best_listed_edge(self, Py_ssize_t point) noexcept nogil:
        cdef const int64_t* cores = <const int64_t*>self.cores
        cdef const int64_t* surrogates = <const int64_t*>self.surrogates + point * self.list_size
        cdef const int32_t* neighbours = self.neighbours + point * self.list_size
        cdef int32_t component = self.components[point], target = point, other
        cdef bint distances_matter = self.last_listed[point] > self.cores[point]
        cdef int64_t weight, distance = cores[point]
        cdef Ordered best
        cdef Py_ssize_t slot
        best.value = self.limit
        for slot in range(self.list_size):
            other = neighbours[slot]
            if distances_matter:
                if other < 0:
                    break
                distance = max(distance, surrogates[slot])
            weight = max(distance, cores[other]) | <int64_t>(-<uint64_t>(self.components[other] == component) >> 1)
            target ^= (target ^ other) & -(weight < best.bits)
            best.bits = min(best.bits, weight)
        self.targets[point], self.weights[point] = target, best.value
        self.listed[point // LANES] &= ~((target == point) << (point % LANES))
        # A point that is not among the listed neighbours is at least as far as the last of them.
        self.lower_bounds[point] = max(self.lower_bounds[point], min(best.value, self.last_listed[point]))

    cdef inline void summarise_leaf(self, Py_ssize_t leaf) noexcept nogil:
        cdef lanes components = load_whole(self.components + leaf * LANES)
        cdef unsigned usable = less(load(self.cores + leaf * LANES), every(self.limit))
        cdef int32_t first = self.components[leaf * LANES + first_lane(usable | 0x8000)]
        cdef unsigned others = less(every(0), magnitude(sub(components, every(first))))
        cdef int32_t node = self.tree.node_of_leaf[leaf]
        self.node_components[node] = EMPTY if not usable else MIXED if usable & others else first

    def summarise_nodes(self):
        cdef const Node* nodes = self.tree.nodes
        cdef int32_t node, right
        for node in range(2 * self.tree.leaves - 2, -1, -1):
            if nodes[node].leaves > 1:
                right = nodes[node].right
                self.node_components[node] = merged(self.node_components[node + 1], self.node_components[right])
                self.node_cores[node] = min(self.node_cores[node + 1], self.node_cores[right])

    def search(self, bint pilot, tuple span):
        """Search from the candidates, or as a `pilot` from a few. Returns the span of `proposals` it filled."""
        cdef Py_ssize_t leaf, point, end = span[0], stop = span[1], step = PILOT_LEAVES if pilot else 1
        cdef Py_ssize_t max_queries = (stop - end) // (LANES * step if pilot else 1) + 1
        cdef Traversal traversal = Traversal(self.index, self.index.own.pairing, max_queries)
        cdef int32_t component
        cdef unsigned waiting
        cdef RecentEdges recent
        with nogil:
            for component in range(REMEMBERED):
                recent.components[component] = -1
            leaf = end // LANES
            while leaf * LANES < stop:
                waiting = self.candidates(leaf) & (1 << (leaf // step % LANES) if pilot else 0xFFFF)
                while waiting:
                    point = leaf * LANES + first_lane(waiting)
                    waiting &= waiting - 1
                    component = self.components[point]
                    if self.lower_bounds[point] < self.upper_bound(&recent, component):
                        while not traversal.add(point, leaf):
                            end = self.search_groups(traversal, &recent, end)
                    elif self.targets[point] != point and self.weights[point] <= self.upper_bounds[component]:
                        self.proposals[end] = point
                        end += 1
                leaf += step
            end = self.search_groups(traversal, &recent, end)
        return span[0], end

    cdef inline double upper_bound(self, const RecentEdges* recent, int32_t component) noexcept nogil:
        if recent.components[component % REMEMBERED] == component:
            return recent.weights[component % REMEMBERED]
        return self.upper_bounds[component]

    cdef Py_ssize_t search_groups(self, Traversal traversal, RecentEdges* recent, Py_ssize_t end) noexcept nogil:
        cdef int group
        for group in range(traversal.count):
            self.load_group(<QueryGroup>traversal.groups[group], recent)
        traversal.search()
        for group in range(traversal.count):
            end = self.store_group(<QueryGroup>traversal.groups[group], recent, end)
        traversal.count = 0
        return end

    cdef inline void load_group(self, QueryGroup group, const RecentEdges* recent) noexcept nogil:
        cdef Rule* rule = group.rule
        cdef int32_t point, component
        cdef int lane
        rule.cores, rule.components, rule.slack = self.cores, self.components, self.slack
        rule.node_cores, rule.node_components = self.node_cores, self.node_components
        rule.sole_component = self.components[group.queries[0]]
        for lane in range(LANES):
            point = group.queries[lane if lane < group.count else 0]
            component = self.components[point]
            rule.own_cores[lane], rule.own_components[lane] = self.cores[point], component
            rule.weights[lane], rule.targets[lane] = self.weights[point], self.targets[point]
            rule.cutoffs[lane] = min(self.weights[point], self.upper_bound(recent, component) * self.slack)
            rule.lower_bounds[lane] = INFINITY
            if lane < group.count:
                store(rule.leaf_bounds[lane], every(INFINITY))
            if component != rule.sole_component:
                rule.sole_component = SEVERAL

    cdef inline Py_ssize_t store_group(self, QueryGroup group, RecentEdges* recent, Py_ssize_t end) noexcept nogil:
        cdef Rule* rule = group.rule
        cdef int32_t point, component
        cdef double pruned
        cdef int lane
        for lane in range(group.count):
            point, component = group.queries[lane], <int32_t>rule.own_components[lane]
            # A kernel gives up on a pair at the cutoff, so then only the cutoff is a lower bound.
            pruned = min(rule.lower_bounds[lane], lowest(load(rule.leaf_bounds[lane]))) if group.all_bounded else 0
            self.lower_bounds[point] = max(self.lower_bounds[point], pruned, rule.cutoffs[lane])
            self.weights[point], self.targets[point] = rule.weights[lane], rule.targets[lane]
            if rule.targets[lane] == point:
                continue
            self.listed[point // LANES] |= 1 << (point % LANES)
            if rule.weights[lane] <= self.upper_bound(recent, component):
                recent.components[component % REMEMBERED] = component
                recent.weights[component % REMEMBERED] = rule.weights[lane]
                self.proposals[end] = point
                end += 1
        return end

    def search_arrays(self):
        """Views of all that `search` reads, and of all that it also changes within its span, by point or by leaf.

        With copies of these, another process can carry out a search.
        """
        cdef Py_ssize_t size = self.tree.size, leaves = self.tree.leaves
        read = [
            doubles(self.cores, size), integers(self.forest.of_point, size), doubles(self.upper_bounds, self.forest.count),
            doubles(self.node_cores, 2 * leaves - 1), integers(self.node_components, 2 * leaves - 1),
        ]
        by_point = [
            doubles(self.lower_bounds, size), doubles(self.weights, size), integers(self.targets, size),
            integers(self.proposals, size),
        ]
        return read, by_point, [integers(self.listed, leaves)]

    def keep_lightest(self, list spans):
        """Keep each component's lightest proposal. Returns whether there was any."""
        cdef Py_ssize_t start, end, index
        cdef int32_t point, component
        cdef bint found = False
        for start, end in spans:
            for index in range(start, end):
                point = self.proposals[index]
                component = self.components[point]
                if self.lightest[component] < 0 or self.weights[point] < self.upper_bounds[component]:
                    self.lightest[component], self.upper_bounds[component] = point, self.weights[point]
                found = True
        return found


cdef inline int32_t merged(int32_t one, int32_t other) noexcept nogil:
    return other if one == EMPTY or one == other else one if other == EMPTY else MIXED
