"""A k-d tree whose leaves hold 16 points. The widest side splits at its middle, rounded to whole leaves."""

cimport cython
from libc.math cimport INFINITY, NAN
from libc.stdint cimport uint16_t

from isopleth.algorithms.core.kernel cimport LANES
from isopleth.algorithms.core.memory cimport address, aligned, prefetch
from isopleth.algorithms.neighbors.simd.blocks cimport Blocks, lane_of
from isopleth.algorithms.core.lanes cimport (
    deal, every, lane_count, lanes, less, load, lowest, maximum, minimum, mul, pick, where,
)

from functools import partial

import numpy as np

from isopleth.algorithms.core.progress import spans


cdef extern from *:
    int leading_zeros "__builtin_clz"(unsigned) nogil

cdef enum:
    LEAVES_PER_TASK = 384
    GATHERED_PER_TASK = 1 << 16


cdef double step_over(const double* coordinates, Py_ssize_t leaves, double sign, double* edge, Py_ssize_t need) noexcept nogil:
    # Moves `edge` up through the values of `sign * coordinates` until at most `need` of them are above it.
    cdef lanes nearest, values
    cdef Py_ssize_t leaf, beyond
    while True:
        nearest, beyond = every(INFINITY), 0
        for leaf in range(leaves):
            values = mul(load(coordinates + leaf * LANES), every(sign))
            beyond += lane_count(less(every(edge[0]), values))
            nearest = minimum(nearest, pick(every(edge[0]), values, values, every(INFINITY)))
        if beyond <= need:
            return sign * edge[0]
        edge[0] = lowest(nearest)


cdef inline Py_ssize_t count_below(const double* coordinates, Py_ssize_t leaves, double value) noexcept nogil:
    cdef Py_ssize_t leaf, count = 0
    for leaf in range(leaves):
        count += lane_count(less(load(coordinates + leaf * LANES), every(value)))
    return count


cdef void plan_moves(const double* coordinates, Py_ssize_t leaves, double split, Py_ssize_t ties, uint16_t* masks) noexcept nogil:
    # The lanes that go left: those under the split, and the first `ties` that equal it.
    cdef Py_ssize_t leaf
    cdef lanes values
    cdef unsigned under, equal
    for leaf in range(leaves):
        values = load(coordinates + leaf * LANES)
        under = less(values, every(split))
        equal = 0xFFFF & ~under & ~less(every(split), values)
        equal &= -(ties > 0)
        while lane_count(equal) > ties:
            equal ^= 1u << (31 - leading_zeros(equal))
        ties -= lane_count(equal)
        masks[leaf] = under | equal


@cython.final
cdef class TreeBuilder:
    """Sorts points into the leaves. Each split moves them, in order, to the other of two buffers.

    A buffer has a column for each coordinate and one for the points' numbers. NaN fills the last leaf up.
    """

    cdef KdTree tree
    cdef list arrays
    cdef Py_ssize_t stride
    cdef double* coordinates[2]
    cdef int32_t* order
    cdef uint16_t* masks
    cdef const double* slopes
    cdef const double* caps

    def __init__(self, KdTree tree, slopes, caps):
        cdef Py_ssize_t point, column
        self.tree = tree
        # The odd cache line keeps the columns from competing for the same cache sets.
        self.stride = tree.leaves * LANES + 8
        buffer, masks = np.empty(2 * self.stride * (tree.width + 1) + 8), np.empty(tree.leaves, np.uint16)
        self.arrays = [buffer, masks, slopes, caps]
        self.coordinates[0] = <double*>aligned(buffer)
        self.coordinates[1] = self.coordinates[0] + self.stride * (tree.width + 1)
        self.order, self.masks = <int32_t*>address(tree.order), <uint16_t*>address(masks)
        self.slopes, self.caps = <const double*>address(slopes), <const double*>address(caps)
        for column in range(tree.width + 1):
            for point in range(tree.size, self.stride):
                self.coordinates[0][column * self.stride + point] = NAN

    def gather(self, list matrices, rows, tuple span):
        cdef const int32_t* chosen = <const int32_t*>address(rows)
        cdef double* target = self.coordinates[0]
        cdef const double* source
        cdef Py_ssize_t point, column, columns, start = span[0], stop = span[1]
        for matrix in matrices:
            source, columns = <const double*>address(matrix), matrix.shape[1]
            with nogil:
                for point in range(start, stop):
                    prefetch(source + chosen[min(point + 24, stop - 1)] * columns)
                    for column in range(columns):
                        target[column * self.stride + point] = source[chosen[point] * columns + column]
            target += columns * self.stride
        for point in range(start, stop):
            target[point] = point

    def run(self, tuple task):
        """Finish a small subtree, or split a large one once and return its children."""
        cdef int32_t node, side
        cdef int32_t waiting[LEAVES_PER_TASK + 1][2]
        cdef int count = 1
        cdef Node* nodes = self.tree.nodes
        node, side = task
        if nodes[node].leaves > LEAVES_PER_TASK:
            with nogil:
                self.split(node, side)
            return [(node + 1, 1 - side), (nodes[node].right, 1 - side)]
        waiting[0][0], waiting[0][1] = node, side
        with nogil:
            while count:
                count -= 1
                node, side = waiting[count][0], waiting[count][1]
                if nodes[node].leaves == 1:
                    self.settle(node, side)
                else:
                    self.split(node, side)
                    waiting[count][0], waiting[count + 1][0] = nodes[node].right, node + 1
                    waiting[count][1] = waiting[count + 1][1] = 1 - side
                    count += 2
        return []

    cdef void settle(self, int32_t node, int side) noexcept nogil:
        # Writes a finished leaf's points into the order.
        cdef Py_ssize_t point, leaf = self.tree.nodes[node].first_leaf
        self.tree.node_of_leaf[leaf] = node
        for point in range(leaf * LANES, min((leaf + 1) * LANES, self.tree.size)):
            self.order[point] = <int32_t>self.coordinates[side][self.tree.width * self.stride + point]

    cdef bint choose_side(self, Node* node, int side) noexcept nogil:
        # Sets the node's column and split. False if its points do not differ in any column.
        cdef lanes low, high, values
        cdef double widest = 0, bottom, top, width
        cdef const double* coordinates
        cdef Py_ssize_t column, leaf
        for column in range(self.tree.width):
            coordinates = self.coordinates[side] + column * self.stride + <Py_ssize_t>node.first_leaf * LANES
            low, high = every(INFINITY), every(-INFINITY)
            for leaf in range(node.leaves):
                values = load(coordinates + leaf * LANES)
                low, high = minimum(values, low), maximum(values, high)
            bottom, top = lowest(low), -lowest(mul(high, every(-1)))
            width = min((top - bottom) * self.slopes[column], self.caps[column])
            if width > widest:
                widest, node.column, node.split = width, column, bottom / 2 + top / 2
        return widest > 0

    cdef void split(self, int32_t index, int side) noexcept nogil:
        cdef Node* node = self.tree.nodes + index
        cdef Py_ssize_t start = <Py_ssize_t>node.first_leaf * LANES
        cdef Py_ssize_t count = min(<Py_ssize_t>node.leaves * LANES, self.tree.size - start)
        cdef Py_ssize_t left_leaves = node.leaves // 2, below, leaf
        cdef uint16_t* masks = self.masks + node.first_leaf
        cdef const double* coordinates
        cdef double edge
        node.column, node.split = -1, 0
        if self.choose_side(node, side):
            coordinates = self.coordinates[side] + node.column * self.stride + start
            below = count_below(coordinates, node.leaves, node.split)
            left_leaves = min(max((below + LANES // 2) // LANES, 1), node.leaves - 1)
            if below < left_leaves * LANES:
                edge = node.split
                node.split = step_over(coordinates, node.leaves, 1, &edge, count - left_leaves * LANES)
            elif below > left_leaves * LANES:
                edge = -node.split
                node.split = step_over(coordinates, node.leaves, -1, &edge, left_leaves * LANES)
            below = count_below(coordinates, node.leaves, node.split)
            plan_moves(coordinates, node.leaves, node.split, left_leaves * LANES - below, masks)
        else:
            for leaf in range(node.leaves):
                masks[leaf] = 0xFFFF if leaf < left_leaves else 0
        self.move(node, left_leaves, side)
        node.right = index + 2 * left_leaves
        self.tree.nodes[index + 1] = Node(node.first_leaf, left_leaves, index, -1, -1, 0)
        self.tree.nodes[node.right] = Node(node.first_leaf + left_leaves, node.leaves - left_leaves, index, -1, -1, 0)

    cdef void move(self, const Node* node, Py_ssize_t left_leaves, int side) noexcept nogil:
        cdef const uint16_t* masks = self.masks + node.first_leaf
        cdef const double* source
        cdef double* target
        cdef Py_ssize_t column, leaf, left, start = <Py_ssize_t>node.first_leaf * LANES, leaves = node.leaves
        for column in range(self.tree.width + 1):
            source = self.coordinates[side] + column * self.stride + start
            target, left = self.coordinates[1 - side] + column * self.stride + start, 0
            for leaf in range(leaves):
                deal(masks[leaf], source + leaf * LANES, target + left, target + (left_leaves + leaf) * LANES - left)
                left += lane_count(masks[leaf])


cdef class KdTree:
    """`order` lists the `rows` of the `matrices`, which lack no value, leaf by leaf.

    A node splits on the column with the largest `min(extent * slope, cap)`. Call `enclose` before a search.
    """

    def __init__(self, list matrices, rows, slopes, caps, progress):
        self.size, self.width = len(rows), len(slopes)
        self.leaves = max((self.size + LANES - 1) // LANES, 1)
        self.order = np.empty(self.size, np.int32)
        self.arrays = [np.empty(2 * self.leaves * sizeof(Node), np.uint8), np.empty(self.leaves, np.int32)]
        self.nodes, self.node_of_leaf = <Node*>address(self.arrays[0]), <int32_t*>address(self.arrays[1])
        self.nodes[0] = Node(0, self.leaves, -1, -1, -1, 0)
        splitter, tasks = TreeBuilder(self, slopes, caps), [(0, 0)]
        matrices = [np.ascontiguousarray(matrix, np.float64) for matrix in matrices]
        progress.map(partial(splitter.gather, matrices, rows), spans(self.size, GATHERED_PER_TASK))
        while tasks:
            tasks = [task for children in progress.map(splitter.run, tasks) for task in children]

    def enclose(self, Blocks points, const double[::1] margins):
        """Put boxes around the points, now in `order`. A missing coordinate leaves its side unbounded."""
        cdef Py_ssize_t index, column, width = self.width
        cdef double* box
        cdef const double* left
        cdef const double* right
        self.arrays.append(np.empty(4 * self.leaves * width))
        self.boxes = <double*>address(self.arrays[2])
        with nogil:
            for index in range(2 * self.leaves - 2, -1, -1):
                box = self.boxes + 2 * width * index
                if self.nodes[index].leaves == 1:
                    enclose_leaf(points, self.nodes[index].first_leaf, &margins[0], box)
                    continue
                left, right = box + 2 * width, self.boxes + 2 * width * self.nodes[index].right
                for column in range(width):
                    box[column] = min(left[column], right[column])
                    box[width + column] = max(left[width + column], right[width + column])

    def home_leaves(self, Blocks queries):
        """The leaf that each query falls in."""
        result = np.empty(queries.size, np.int32)
        cdef int32_t* home_leaves = <int32_t*>address(result)
        cdef const double* query
        cdef const Node* node
        cdef Py_ssize_t point
        with nogil:
            for point in range(queries.size):
                query, node = lane_of(queries.coordinates, self.width, point), self.nodes
                while node.leaves > 1:
                    if node.column < 0 or query[node.column * LANES] < node.split:
                        node += 1
                    else:
                        node = self.nodes + node.right
                home_leaves[point] = node.first_leaf
        return result


cdef void enclose_leaf(Blocks points, Py_ssize_t leaf, const double* margins, double* box) noexcept nogil:
    cdef unsigned used = (1 << min(<Py_ssize_t>LANES, points.size - leaf * LANES)) - 1
    cdef lanes values, unbounded = every(-INFINITY)
    cdef int column
    for column in range(points.width):
        values = load(points.coordinates + (leaf * points.width + column) * LANES)
        # `maximum` turns NaN into its second argument.
        box[column] = lowest(where(used, maximum(values, unbounded), every(INFINITY))) - margins[column]
        values = maximum(mul(values, every(-1)), unbounded)
        box[points.width + column] = margins[column] - lowest(where(used, values, every(INFINITY)))
