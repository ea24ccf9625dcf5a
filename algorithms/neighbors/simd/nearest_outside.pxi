# The search for each query's lightest edge to another component, under mutual reachability.
# What it prunes also gives a lower bound of that edge, which saves most points a search in later rounds.

cdef enum:
    MIXED = -1  # a node with points of several components
    EMPTY = -2  # a node with no point that can have an edge
    SEVERAL = -3  # a group with queries of several components


cdef struct Rule:
    double cutoffs[LANES]
    double own_cores[LANES]
    double own_components[LANES]
    double weights[LANES]
    double lower_bounds[LANES]
    double leaf_bounds[LANES][LANES]
    int32_t targets[LANES]
    int32_t sole_component
    double slack
    const double* cores
    const int32_t* components
    const double* node_cores
    const int32_t* node_components


cdef inline lanes infinite_if_same(lanes components, double component, lanes weights) noexcept nogil:
    return pick(magnitude(sub(components, every(component))), every(0.5), every(INFINITY), weights)


cdef inline lanes mutual_reachability(Rule* rule, lanes distances, double core, double component) noexcept nogil:
    cdef lanes weights = maximum(maximum(distances, load(rule.own_cores)), every(core))
    return infinite_if_same(load(rule.own_components), component, weights)


cdef inline bint skip_node(Rule* rule, int32_t node) noexcept nogil:
    return rule.node_components[node] == rule.sole_component


cdef inline unsigned filter_node(Rule* rule, int32_t node, lanes bound) noexcept nogil:
    cdef lanes weights = mutual_reachability(rule, bound, rule.node_cores[node], rule.node_components[node])
    store(rule.lower_bounds, minimum(load(rule.lower_bounds), pick(weights, load(rule.cutoffs), every(INFINITY), weights)))
    return less(weights, load(rule.cutoffs))


cdef inline unsigned filter_leaf(Rule* rule, int lane, Py_ssize_t leaf, lanes distances) noexcept nogil:
    cdef lanes weights = maximum(maximum(distances, load(rule.cores + leaf * LANES)), every(rule.own_cores[lane]))
    weights = infinite_if_same(load_whole(rule.components + leaf * LANES), rule.own_components[lane], weights)
    store(rule.leaf_bounds[lane], minimum(load(rule.leaf_bounds[lane]), weights))
    return less(weights, every(rule.cutoffs[lane]))


cdef inline unsigned filter_pair(Rule* rule, int32_t reference, unsigned active) noexcept nogil:
    cdef lanes weights = mutual_reachability(rule, every(0), rule.cores[reference], rule.components[reference])
    return active & less(weights, load(rule.cutoffs))


cdef inline void accept(Rule* rule, int32_t reference, lanes distances) noexcept nogil:
    cdef lanes weights = mutual_reachability(rule, distances, rule.cores[reference], rule.components[reference]), shared
    cdef unsigned better = less(weights, load(rule.cutoffs))
    cdef int lane
    if not better:
        return
    store(rule.weights, where(better, weights, load(rule.weights)))
    store(rule.cutoffs, minimum(weights, load(rule.cutoffs)))
    while better:
        lane = first_lane(better)
        better &= better - 1
        rule.targets[lane] = reference
        # A component needs only its lightest edge, so this one tightens the cutoffs of its other queries.
        shared = magnitude(sub(load(rule.own_components), every(rule.own_components[lane])))
        shared = pick(shared, every(0.5), every(rule.weights[lane] * rule.slack), every(INFINITY))
        store(rule.cutoffs, minimum(load(rule.cutoffs), shared))


include "traversal.pxi"
