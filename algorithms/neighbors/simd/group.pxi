# A group of 16 queries, one to a SIMD lane, goes through the k-d tree together. Sets of lanes are bit masks,
# and distances are surrogates. The file that includes this gives the rules of what to prune and to keep:
#   Rule                                  a struct with `cutoffs[LANES]`: a query ignores all from its cutoff on
#   skip_node(rule, node)                 whether no query needs the node, however near it is
#   filter_node(rule, node, bound)        the queries that need a node, given lower bounds of their distances
#   filter_leaf(rule, lane, leaf, bound)  the points of a leaf that one query may need, given lower bounds
#   filter_pair(rule, reference, active)  the active queries that need their distance to a point
#   accept(rule, reference, distances)    takes in a point, at these distances from the queries

cimport cython
cimport isopleth.algorithms.core.inlining
from libc.math cimport INFINITY
from libc.stdint cimport uint16_t

from isopleth.algorithms.core.memory cimport aligned
from isopleth.algorithms.neighbors.geometry cimport squares_to_box, squares_to_point
from isopleth.algorithms.neighbors.simd.kd_tree cimport KdTree, Node
from isopleth.algorithms.neighbors.simd.evaluator cimport Pairing, Evaluator
from isopleth.algorithms.core.lanes cimport every, first_lane, lane_count, lanes, load, where

cdef enum:
    # Once a search has visited SCREENED_LEAVES, and MANY_QUERIES still need MANY_POINTS of a leaf, coordinates
    # are pruning too little. The next SCREENED_LEAVES are then screened by the quickest kernel instead.
    MANY_QUERIES = 6
    MANY_POINTS = 12
    SCREENED_LEAVES = 32


@cython.final
cdef class QueryGroup:
    cdef Rule* rule  # on a cache line, as its lanes are stored and loaded all the time
    cdef int32_t queries[LANES]
    cdef int32_t home_leaves[LANES]
    cdef int count, visited, to_screen
    cdef KdTree tree
    cdef Evaluator evaluator
    cdef object memory
    cdef int32_t* stack
    cdef bint euclidean
    # Whether every point that was pruned went through `filter_node` or `filter_leaf`, with a lower bound.
    cdef bint all_bounded

    def __init__(self, KdTree tree, Pairing pairing):
        self.tree, self.evaluator, self.euclidean = tree, Evaluator(pairing), pairing.euclidean
        self.memory = np.empty(64 + sizeof(Rule) + tree.leaves * sizeof(int32_t), np.uint8)
        self.rule = <Rule*>aligned(self.memory)
        self.stack = <int32_t*>(self.rule + 1)

    cdef inline void add(self, int32_t query, int32_t home_leaf) noexcept nogil:
        self.queries[self.count], self.home_leaves[self.count] = query, home_leaf
        self.count += 1

    cdef int32_t climb(self, int32_t max_leaves) noexcept nogil:
        # Searches from the queries' own leaf upwards, so that the cutoffs are tight before far nodes are met.
        # Returns the subtree that has been searched: the root, or the largest with at most `max_leaves`.
        cdef const Node* nodes = self.tree.nodes
        cdef int32_t node = self.tree.node_of_leaf[self.home_leaves[self.count // 2]]
        cdef bint may_list = not self.euclidean
        cdef int lane
        for lane in range(self.count, LANES):
            self.rule.cutoffs[lane] = -1
        self.evaluator.load(self.queries, self.count)
        self.visited, self.to_screen, self.all_bounded = 0, 0, self.evaluator.pairing.bounds_leaves
        self.descend(node)
        while node and nodes[nodes[node].parent].leaves <= max_leaves:
            # A kernel's own index takes over once the tree has cost about as much as a look-up in it.
            if may_list and self.visited > 2 + self.tree.leaves // 256:
                if self.visit_listed(nodes + node):
                    self.all_bounded = False
                    return 0
                may_list = False
            self.descend(sibling(nodes, node))
            node = nodes[node].parent
        return node

    cdef inline unsigned lanes_for(self, int32_t node, bint euclidean, int width) noexcept nogil:
        cdef const double* box = self.tree.boxes + <Py_ssize_t>node * 2 * width
        cdef double bounds[LANES]
        if skip_node(self.rule, node):
            return 0
        if euclidean:
            return filter_node(self.rule, node, squares_to_box(self.evaluator.block, box, box + width, width))
        self.evaluator.bound(box, bounds)
        return filter_node(self.rule, node, load(bounds))

    cdef inline bint goes_left(self, const Node* node) noexcept nogil:
        return node.column < 0 or self.evaluator.block[node.column * LANES + self.count // 2] < node.split

    cdef void descend(self, int32_t index) noexcept nogil:
        # Passing constants makes the compiler build a loop for each.
        if not self.euclidean:
            self.walk(index, False, self.tree.width)
        elif self.tree.width == 2:
            self.walk(index, True, 2)
        elif self.tree.width == 3:
            self.walk(index, True, 3)
        else:
            self.walk(index, True, self.tree.width)

    cdef inline void walk(self, int32_t index, bint euclidean, int width) noexcept nogil:
        cdef const Node* node
        cdef int waiting = 0
        cdef unsigned active
        cdef bint left_first
        while True:
            active = self.lanes_for(index, euclidean, width)
            if active:
                node = self.tree.nodes + index
                if node.leaves > 1:
                    left_first = self.goes_left(node)
                    self.stack[waiting] = node.right if left_first else index + 1
                    index = index + 1 if left_first else node.right
                    waiting += 1
                    continue
                if euclidean:
                    self.visit_euclidean(node.first_leaf, active, width)
                else:
                    self.visit_leaf(node.first_leaf, active)
            if not waiting:
                return
            waiting -= 1
            index = self.stack[waiting]

    cdef inline void visit_euclidean(self, Py_ssize_t leaf, unsigned active, int width) noexcept nogil:
        # Most leaves concern only a few of the queries, so each of those first filters the leaf's 16 points.
        cdef int lane
        cdef const double* block = self.evaluator.block
        cdef const double* points = self.evaluator.references + leaf * LANES * width
        cdef unsigned near = 0
        while active:
            lane = first_lane(active)
            active &= active - 1
            near |= filter_leaf(self.rule, lane, leaf, squares_to_point(points, block + lane, width, LANES))
        while near:
            lane = first_lane(near)
            near &= near - 1
            accept(self.rule, leaf * LANES + lane, squares_to_point(block, points + lane, width, LANES))

    cdef void visit_leaf(self, Py_ssize_t leaf, unsigned active) noexcept nogil:
        cdef int32_t references[LANES]
        cdef unsigned near = 0xFFFF, waiting = active
        cdef int lane, count = 0
        self.visited += 1
        if self.to_screen and leaf < self.tree.leaves - 1:
            near = self.screen(leaf, active)
        elif self.evaluator.pairing.bounds_leaves:
            self.evaluator.bound_leaf(leaf, active, self.evaluator.tile, LANES)
            near = 0
            while waiting:
                lane = first_lane(waiting)
                waiting &= waiting - 1
                near |= filter_leaf(self.rule, lane, leaf, load(self.evaluator.tile + lane * LANES))
            if self.visited > SCREENED_LEAVES and self.evaluator.pairing.screening_part >= 0 and lane_count(active) >= MANY_QUERIES:
                self.to_screen = SCREENED_LEAVES * (lane_count(near) >= MANY_POINTS)
        near &= (1 << min(<Py_ssize_t>LANES, self.tree.size - leaf * LANES)) - 1
        while near:
            references[count] = leaf * LANES + first_lane(near)
            near &= near - 1
            count += 1
        if count:
            self.visit(references, count, active)

    cdef inline unsigned screen(self, Py_ssize_t leaf, unsigned active) noexcept nogil:
        cdef uint16_t wanted[LANES]
        cdef int slot
        for slot in range(LANES):
            wanted[slot] = filter_pair(self.rule, leaf * LANES + slot, active)
        cdef unsigned near = self.evaluator.screen_leaf(leaf, wanted, self.rule.cutoffs)
        # The points that pass are measured again, so screening pays only while they are few.
        self.to_screen = self.to_screen - 1 if 2 * lane_count(near) < LANES else 0
        self.all_bounded = False
        return near

    cdef bint visit_listed(self, const Node* searched) noexcept nogil:
        cdef int32_t references[LANES]
        cdef const int32_t* listed = NULL
        cdef Py_ssize_t index, total = self.evaluator.shortlist(self.rule.cutoffs, &listed)
        cdef int count = 0
        for index in range(total):
            references[count] = listed[index]
            count += not 0 <= listed[index] // LANES - searched.first_leaf < searched.leaves
            if count == LANES or index == total - 1:
                self.visit(references, count, self.evaluator.loaded)
                count = 0
        return total >= 0

    cdef inline void visit(self, const int32_t* references, int count, unsigned active) noexcept nogil:
        cdef uint16_t wanted[LANES]
        cdef lanes distances
        cdef int slot
        for slot in range(count):
            wanted[slot] = filter_pair(self.rule, references[slot], active)
        cdef unsigned near = self.evaluator.measure(references, count, wanted, self.rule.cutoffs)
        while near:
            slot = first_lane(near)
            near &= near - 1
            distances = where(wanted[slot], load(self.evaluator.tile + slot * LANES), every(INFINITY))
            accept(self.rule, references[slot], distances)


cdef inline int32_t sibling(const Node* nodes, int32_t node) noexcept nogil:
    cdef int32_t parent = nodes[node].parent
    return nodes[parent].right if node == parent + 1 else parent + 1
