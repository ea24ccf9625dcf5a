# Gathers queries into groups, and takes the groups through the tree. Where references are bulky, several
# groups go together, one block of leaves at a time, so that each block is fetched from memory once.

include "group.pxi"

cdef enum:
    MAX_GROUPS = 16


@cython.final
cdef class Traversal:
    cdef KdTree tree
    cdef list kept
    cdef void* groups[MAX_GROUPS]
    cdef int32_t searched[MAX_GROUPS]
    cdef int count, capacity
    cdef int32_t spread, block_leaves

    def __init__(self, index, Pairing pairing, Py_ssize_t queries):
        self.tree, self.spread = index.tree, index.spread
        self.capacity = min(MAX_GROUPS, (queries + LANES - 1) // LANES) if index.block_leaves else 1
        self.block_leaves = index.block_leaves if self.capacity > 1 else self.tree.leaves
        self.kept = [QueryGroup(self.tree, pairing) for _ in range(self.capacity)]
        for position, group in enumerate(self.kept):
            self.groups[position] = <void*>group

    cdef inline bint add(self, int32_t query, int32_t home_leaf) noexcept nogil:
        # False if there is no room. Queries share a group if their homes are at most `spread` leaves apart.
        cdef void* last = self.groups[max(self.count - 1, 0)]
        if not self.count or (<QueryGroup>last).count == LANES or home_leaf - (<QueryGroup>last).home_leaves[0] > self.spread:
            if self.count == self.capacity:
                return False
            last = self.groups[self.count]
            (<QueryGroup>last).count = 0
            self.count += 1
        (<QueryGroup>last).add(query, home_leaf)
        return True

    cdef void search(self) noexcept nogil:
        cdef unsigned unfinished = 0
        cdef int32_t node = 0
        cdef int group
        for group in range(self.count):
            self.searched[group] = (<QueryGroup>self.groups[group]).climb(self.block_leaves)
            if self.searched[group]:
                unfinished |= 1 << group
                node = self.searched[group] if 2 * group <= self.count or not node else node
        if node:
            self.sweep(node, unfinished)
        while node:
            self.sweep(sibling(self.tree.nodes, node), unfinished)
            node = self.tree.nodes[node].parent

    cdef void sweep(self, int32_t index, unsigned groups) noexcept nogil:
        cdef const Node* node = self.tree.nodes + index
        cdef int group
        cdef bint left_first
        for group in range(self.count):
            if not groups >> group & 1:
                continue
            if node.leaves <= self.block_leaves:
                if index != self.searched[group]:
                    (<QueryGroup>self.groups[group]).descend(index)
            elif not (<QueryGroup>self.groups[group]).lanes_for(index, (<QueryGroup>self.groups[group]).euclidean, self.tree.width):
                groups ^= 1 << group
        if groups and node.leaves > self.block_leaves:
            left_first = (<QueryGroup>self.groups[first_lane(groups)]).goes_left(node)
            self.sweep(index + 1 if left_first else node.right, groups)
            self.sweep(node.right if left_first else index + 1, groups)
