# The forest so far: its edges, and the component that each point is in. Components are numbered from 0.


@cython.final
cdef class Components:
    cdef readonly Py_ssize_t count, edge_count
    cdef readonly object ends, surrogates
    cdef object memory
    cdef Py_ssize_t size
    cdef int32_t* of_point
    cdef Member* sets
    cdef int32_t* roots
    cdef int32_t* numbers
    cdef int32_t* edge_ends
    cdef double* edge_surrogates

    def __init__(self, Py_ssize_t size):
        cdef Py_ssize_t point
        self.size = self.count = size
        self.ends, self.surrogates = np.empty((2, size), np.int32), np.empty(size)
        self.edge_ends, self.edge_surrogates = <int32_t*>address(self.ends), <double*>address(self.surrogates)
        self.memory = np.empty(5 * size + LANES, np.int32)
        self.sets = <Member*>address(self.memory)
        self.roots = <int32_t*>(self.sets + size)
        self.numbers, self.of_point = self.roots + size, self.roots + 2 * size
        for point in range(size, size + LANES):
            self.of_point[point] = 0

    cdef void begin(self, const int32_t* targets, const double* weights) noexcept nogil:
        # Joins each point to its target, which may be itself. These edges close no cycle.
        cdef int32_t* roots = self.of_point
        cdef int32_t point, parent, moved = 1
        for point in range(self.size):
            roots[point] = targets[point]
            self.add_edge(point, targets[point], weights[point], targets[point] != point)
        while moved:
            moved = 0
            for point in range(self.size):
                parent = roots[point]
                roots[point] = roots[parent]
                moved |= parent ^ roots[point]
        self.renumber(roots)

    cdef void join(self, const int32_t* chosen, const int32_t* targets, const double* weights) noexcept nogil:
        # Joins each component's chosen point, or none for -1, to its target, unless a tie has closed a cycle.
        cdef Member* sets = self.sets
        cdef int32_t component, point, one, other
        for component in range(self.count):
            sets[component].link = component
        for component in range(self.count):
            point = chosen[component]
            if point >= 0:
                one, other = find(sets, component), find(sets, self.of_point[targets[point]])
                sets[max(one, other)].link = min(one, other)
                self.add_edge(point, targets[point], weights[point], one != other)
        for component in range(self.count):
            self.roots[component] = find(sets, component)
        self.renumber(self.roots)

    cdef inline void add_edge(self, int32_t a, int32_t b, double surrogate, bint kept) noexcept nogil:
        self.edge_ends[self.edge_count], self.edge_ends[self.size + self.edge_count] = a, b
        self.edge_surrogates[self.edge_count] = surrogate
        self.edge_count += kept

    cdef void renumber(self, const int32_t* roots) noexcept nogil:
        cdef int32_t* numbers = self.numbers
        cdef int32_t* of_point = self.of_point
        cdef int32_t component, point, count = 0
        for component in range(self.count):
            numbers[component] = count
            count += roots[component] == component
        for component in range(self.count):
            numbers[component] = numbers[roots[component]]
        for point in range(self.size):
            of_point[point] = numbers[of_point[point]]
        self.count = count

    cdef int32_t largest(self) noexcept nogil:
        # Estimated from one point of each leaf.
        cdef int32_t* sizes = self.numbers
        cdef int32_t component, leaf, largest = 0
        for component in range(self.count):
            sizes[component] = 0
        for leaf in range(self.size // LANES):
            component = self.of_point[leaf * LANES]
            sizes[component] += 1
            if sizes[component] > sizes[largest]:
                largest = component
        return largest
