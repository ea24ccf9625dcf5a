"""A k-d tree whose leaves hold 16 points. The widest side splits at its middle, rounded to whole leaves."""

from libc.math cimport INFINITY, NAN, isnan

from isopleth.algorithms.distances.kernel cimport LANES
from isopleth.algorithms.indexes.memory cimport address, aligned
from isopleth.algorithms.indexes.simd.blocks cimport Blocks, lane_of
from isopleth.algorithms.lanes cimport every, lane_count, lanes, least, less, load, lowest, most, mul, pick, store

import numpy as np

cdef enum:
    LEAVES_PER_TASK = 256


cdef double step_over(const double* keys, Py_ssize_t leaves, double sign, double* edge, Py_ssize_t need) noexcept nogil:
    # Moves `edge` up through the values of `sign * keys` until `need` of them are at or below it.
    cdef lanes nearest, values
    cdef Py_ssize_t leaf, beyond
    while True:
        nearest, beyond = every(INFINITY), 0
        for leaf in range(leaves):
            values = mul(load(keys + leaf * LANES), every(sign))
            beyond += lane_count(less(every(edge[0]), values))
            nearest = least(nearest, pick(every(edge[0]), values, values, every(INFINITY)))
        if beyond <= need:
            return sign * edge[0]
        edge[0] = lowest(nearest)


cdef inline Py_ssize_t count_below(const double* keys, Py_ssize_t leaves, double value) noexcept nogil:
    cdef Py_ssize_t leaf, count = 0
    for leaf in range(leaves):
        count += lane_count(less(load(keys + leaf * LANES), every(value)))
    return count


cdef class Splitter:
    """Sorts points into the leaves. Each split moves them, in order, to the other of two buffers."""

    cdef KdTree tree
    cdef list arrays
    cdef Py_ssize_t stride
    cdef double* keys[2]
    cdef int32_t* rows[2]
    cdef int32_t* order
    cdef int32_t* moves
    cdef const double* slopes
    cdef const double* caps

    def __init__(self, KdTree tree, Blocks keys, slopes, caps):
        cdef Py_ssize_t point, column
        self.tree = tree
        # The odd cache line keeps the columns from competing for the same cache sets.
        self.stride = tree.leaves * LANES + 8
        buffer = np.empty(2 * self.stride * tree.width + 8)
        indices = np.empty(3 * self.stride, np.int32)
        self.arrays = [buffer, indices, slopes, caps]
        self.keys[0] = <double*>aligned(buffer)
        self.keys[1] = self.keys[0] + self.stride * tree.width
        self.rows[0] = <int32_t*>address(indices)
        self.rows[1], self.moves = self.rows[0] + self.stride, self.rows[0] + 2 * self.stride
        self.order = <int32_t*>address(tree.order)
        self.slopes, self.caps = <const double*>address(slopes), <const double*>address(caps)
        with nogil:
            for column in range(tree.width):
                for point in range(self.stride):
                    self.keys[0][column * self.stride + point] = self.keys[1][column * self.stride + point] = NAN
                    if point < tree.size:
                        self.keys[0][column * self.stride + point] = lane_of(keys.coordinates, tree.width, point)[
                            column * LANES
                        ]
            for point in range(tree.size):
                self.rows[0][point] = point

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
        cdef Py_ssize_t point, leaf = self.tree.nodes[node].first_leaf
        self.tree.node_of_leaf[leaf] = node
        for point in range(leaf * LANES, min((leaf + 1) * LANES, self.tree.size)):
            self.order[point] = self.rows[side][point]

    cdef bint choose_side(self, Node* node, int side) noexcept nogil:
        cdef lanes low, high, values
        cdef double widest = 0, bottom, top, width
        cdef const double* keys
        cdef Py_ssize_t column, leaf
        for column in range(self.tree.width):
            keys = self.keys[side] + column * self.stride + <Py_ssize_t>node.first_leaf * LANES
            low, high = every(INFINITY), every(-INFINITY)
            for leaf in range(node.leaves):
                values = load(keys + leaf * LANES)
                low, high = least(values, low), most(values, high)
            bottom, top = lowest(low), -lowest(mul(high, every(-1)))
            width = min((top - bottom) * self.slopes[column], self.caps[column])
            if width > widest:
                widest, node.column, node.split = width, column, bottom / 2 + top / 2
        return widest > 0

    cdef void split(self, int32_t index, int side) noexcept nogil:
        cdef Node* node = self.tree.nodes + index
        cdef Py_ssize_t start = <Py_ssize_t>node.first_leaf * LANES
        cdef Py_ssize_t count = min(<Py_ssize_t>node.leaves * LANES, self.tree.size - start)
        cdef Py_ssize_t left_leaves = node.leaves // 2, below, point
        cdef int32_t* moves = self.moves + start
        cdef const double* keys
        cdef double edge
        node.column, node.split = -1, 0
        if self.choose_side(node, side):
            keys = self.keys[side] + node.column * self.stride + start
            below = count_below(keys, node.leaves, node.split)
            left_leaves = min(max((below + LANES // 2) // LANES, 1), node.leaves - 1)
            if below < left_leaves * LANES:
                edge = node.split
                node.split = step_over(keys, node.leaves, 1, &edge, count - left_leaves * LANES)
            elif below > left_leaves * LANES:
                edge = -node.split
                node.split = step_over(keys, node.leaves, -1, &edge, left_leaves * LANES)
            plan_moves(keys, count, node.split, left_leaves * LANES, count_below(keys, node.leaves, node.split), moves)
        else:
            for point in range(count):
                moves[point] = point
        self.move(start, count, side)
        node.right = index + 2 * left_leaves
        self.tree.nodes[index + 1] = Node(node.first_leaf, left_leaves, index, -1, -1, 0)
        self.tree.nodes[node.right] = Node(node.first_leaf + left_leaves, node.leaves - left_leaves, index, -1, -1, 0)

    cdef void move(self, Py_ssize_t start, Py_ssize_t count, int side) noexcept nogil:
        cdef const int32_t* moves = self.moves + start
        cdef const int32_t* rows = self.rows[side] + start
        cdef int32_t* new_rows = self.rows[1 - side] + start
        cdef const double* keys
        cdef double* new_keys
        cdef Py_ssize_t column, point
        for point in range(count):
            new_rows[moves[point]] = rows[point]
        for column in range(self.tree.width):
            keys = self.keys[side] + column * self.stride + start
            new_keys = self.keys[1 - side] + column * self.stride + start
            for point in range(count):
                new_keys[moves[point]] = keys[point]


cdef void plan_moves(
    const double* keys, Py_ssize_t count, double split, int32_t left_count, int32_t below, int32_t* moves
) noexcept nogil:
    # The first keys that equal the split fill the left side up.
    cdef int32_t ties = left_count - below, left = 0, goes_left, takes_tie
    cdef Py_ssize_t point
    for point in range(count):
        takes_tie = (keys[point] == split) & (ties > 0)
        ties -= takes_tie
        goes_left = (keys[point] < split) | takes_tie
        moves[point] = (left & -goes_left) | ((left_count + point - left) & (goes_left - 1))
        left += goes_left


cdef class KdTree:
    """`order` lists the points of `keys`, which lack no value, leaf by leaf.

    A column's width counts as `min(extent * slope, cap)`. The tree is ready to search after `enclose`.
    """

    def __init__(self, Blocks keys, slopes, caps, progress):
        self.size, self.width = keys.size, keys.width
        self.leaves = max((self.size + LANES - 1) // LANES, 1)
        self.order = np.empty(self.size, np.int32)
        self.arrays = [np.empty(2 * self.leaves * sizeof(Node), np.uint8), np.empty(self.leaves, np.int32)]
        self.nodes, self.node_of_leaf = <Node*>address(self.arrays[0]), <int32_t*>address(self.arrays[1])
        self.nodes[0] = Node(0, self.leaves, -1, -1, -1, 0)
        run, tasks = Splitter(self, keys, slopes, caps).run, [(0, 0)]
        while tasks:
            tasks = [task for children in progress.map(run, tasks) for task in children]

    def enclose(self, Blocks points, margins):
        """Put boxes around the points, now in `order`. A missing coordinate leaves its side unbounded."""
        cdef const double* margin = <const double*>address(margins)
        cdef Py_ssize_t index, column, width = self.width
        cdef double* box
        cdef const double* left
        cdef const double* right
        heights = np.zeros(2 * self.leaves, np.int32)
        cdef int32_t* height = <int32_t*>address(heights)
        self.arrays.append(np.empty(4 * self.leaves * width))
        self.boxes = <double*>address(self.arrays[2])
        with nogil:
            for index in range(2 * self.leaves - 2, -1, -1):
                box = self.boxes + 2 * width * index
                if self.nodes[index].leaves == 1:
                    enclose_leaf(points, self.nodes[index].first_leaf, margin, box)
                    continue
                left, right = box + 2 * width, self.boxes + 2 * width * self.nodes[index].right
                height[index] = 1 + max(height[index + 1], height[self.nodes[index].right])
                for column in range(width):
                    box[column] = min(left[column], right[column])
                    box[width + column] = max(left[width + column], right[width + column])
        self.depth = height[0]

    def homes(self, Blocks queries):
        """The leaf that each query falls in."""
        result = np.empty(queries.size, np.int32)
        cdef int32_t* homes = <int32_t*>address(result)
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
                homes[point] = node.first_leaf
        return result


cdef void enclose_leaf(Blocks points, Py_ssize_t leaf, const double* margins, double* box) noexcept nogil:
    cdef const double* values
    cdef double low, high, total
    cdef int column, lane, count = min(<Py_ssize_t>LANES, points.size - leaf * LANES)
    for column in range(points.width):
        values = points.coordinates + (leaf * points.width + column) * LANES
        low, high, total = INFINITY, -INFINITY, 0
        for lane in range(count):
            low, high, total = min(low, values[lane]), max(high, values[lane]), total + values[lane]
        box[column] = -INFINITY if isnan(total) else low - margins[column]
        box[points.width + column] = INFINITY if isnan(total) else high + margins[column]
