# How 16 queries go through the tree. The file that includes this says what to keep and when to prune:
#   Rule                            a struct with `cutoffs[LANES]`; only what is under a lane's cutoff matters
#   skips(rule, node)               whether no lane needs the node, wherever it is
#   admits(rule, node, bound)       the lanes that need a node at least this far away
#   screens(rule, lane, leaf, d)    the points of a leaf that one lane may keep, given its distances to them
#   wants(rule, reference, active)  the lanes, of those active, that need a reference measured
#   accept(rule, reference, d)      takes a reference, at these distances from the lanes

cimport cython
from libc.stdint cimport uint16_t

from isopleth.algorithms.indexes.geometry cimport squares_to_box, squares_to_point
from isopleth.algorithms.indexes.simd.kd_tree cimport KdTree, Node
from isopleth.algorithms.indexes.simd.probe cimport Pairing, Probe


@cython.final
cdef class Traversal:
    cdef KdTree tree
    cdef Probe probe
    cdef object stack_memory
    cdef int32_t* stack
    cdef bint plain
    cdef int32_t spread
    cdef int32_t queries[LANES]
    cdef int32_t homes[LANES]
    cdef int count

    def __init__(self, KdTree tree, Pairing pairing, int32_t spread):
        """Queries share the lanes if their home leaves are at most `spread` apart."""
        self.tree, self.probe, self.plain, self.spread = tree, Probe(pairing), pairing.plain, spread
        self.stack_memory = np.empty(tree.depth + 2, np.int32)
        self.stack = <int32_t*>address(self.stack_memory)

    cdef inline bint has_room(self, int32_t home) noexcept nogil:
        return self.count == 0 or (self.count < LANES and home - self.homes[0] <= self.spread)

    cdef inline void add(self, int32_t query, int32_t home) noexcept nogil:
        self.queries[self.count], self.homes[self.count] = query, home
        self.count += 1

    cdef void search(self, Rule* rule) noexcept nogil:
        # Starting at home and climbing makes the cutoffs tight before anything far is looked at.
        cdef const Node* nodes = self.tree.nodes
        cdef int32_t home = self.homes[self.count // 2], node = self.tree.node_of_leaf[home], parent
        cdef const int32_t* listed = NULL
        cdef Py_ssize_t listed_count = -1
        cdef int lane
        for lane in range(self.count, LANES):
            rule.cutoffs[lane] = -1
        self.probe.load(self.queries, self.count)
        self.descend(rule, node)
        if not self.plain:
            listed_count = self.probe.shortlist(rule.cutoffs, &listed)
        if listed_count >= 0:
            admits(rule, 0, load(rule.cutoffs))  # tells the rule how far the unlisted are
            self.visit_listed(rule, listed, listed_count, home)
            return
        while node:
            parent = nodes[node].parent
            self.descend(rule, nodes[parent].right if node == parent + 1 else parent + 1)
            node = parent

    cdef inline void descend(self, Rule* rule, int32_t index) noexcept nogil:
        cdef Py_ssize_t width = self.tree.width
        cdef const double* block = self.probe.block
        cdef const double* middle = block + self.count // 2
        cdef const double* box
        cdef const Node* node
        cdef double bounds[LANES]
        cdef int waiting = 0
        cdef unsigned active
        cdef bint goes_left
        while True:
            active = 0
            if not skips(rule, index):
                box = self.tree.boxes + 2 * width * index
                if self.plain:
                    active = admits(rule, index, squares_to_box(block, box, box + width, width))
                else:
                    self.probe.bound(box, bounds)
                    active = admits(rule, index, load(bounds))
            if active:
                node = self.tree.nodes + index
                if node.leaves > 1:
                    goes_left = node.column < 0 or middle[node.column * LANES] < node.split
                    self.stack[waiting] = node.right if goes_left else index + 1
                    index = index + 1 if goes_left else node.right
                    waiting += 1
                    continue
                if self.plain:
                    self.visit_plain(rule, node.first_leaf, active)
                else:
                    self.visit_leaf(rule, node.first_leaf, active)
            if not waiting:
                return
            waiting -= 1
            index = self.stack[waiting]

    cdef inline void visit_plain(self, Rule* rule, Py_ssize_t leaf, unsigned active) noexcept nogil:
        # Few lanes reach most leaves, so each first looks at the whole leaf alone.
        cdef int width = self.tree.width, lane
        cdef const double* block = self.probe.block
        cdef const double* points = self.probe.references + leaf * LANES * width
        cdef unsigned near = 0
        while active:
            lane = first_lane(active)
            active &= active - 1
            near |= screens(rule, lane, leaf, squares_to_point(points, block + lane, width))
        while near:
            lane = first_lane(near)
            near &= near - 1
            accept(rule, leaf * LANES + lane, squares_to_point(block, points + lane, width))

    cdef void visit_leaf(self, Rule* rule, Py_ssize_t leaf, unsigned active) noexcept nogil:
        cdef int32_t references[LANES]
        cdef int slot
        for slot in range(LANES):
            references[slot] = leaf * LANES + slot
        self.visit(rule, references, min(<Py_ssize_t>LANES, self.tree.size - leaf * LANES), active)

    cdef void visit_listed(self, Rule* rule, const int32_t* listed, Py_ssize_t total, int32_t home) noexcept nogil:
        cdef int32_t references[LANES]
        cdef Py_ssize_t index
        cdef int count = 0
        for index in range(total):
            references[count] = listed[index]
            count += listed[index] // LANES != home
            if count == LANES or index == total - 1:
                self.visit(rule, references, count, self.probe.loaded)
                count = 0

    cdef inline void visit(self, Rule* rule, const int32_t* references, int count, unsigned active) noexcept nogil:
        cdef uint16_t wanted[LANES]
        cdef int slot
        for slot in range(count):
            wanted[slot] = wants(rule, references[slot], active)
        self.probe.measure(references, count, wanted, rule.cutoffs)
        for slot in range(count):
            accept(rule, references[slot], load(self.probe.tile + slot * LANES))
