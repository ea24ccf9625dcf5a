# Two scores across the fields of a record, both from their jumps.

# The step size of the normalised least mean squares (Widrow) that predict each field from the others.
cdef double LEARNING_RATE = 0.1
# A jump counts as at most this many usual changes there.
cdef double MAX_STANDARD_JUMP = 10
# Two fields that jump at once count as this multiple of the lesser jump: faults spread, and noise does not.
cdef double TOGETHER_FACTOR = 1.5


cdef void score_combination(Field* fields, int width, double* weights, double* jumps, bint learn) noexcept nogil:
    # `weights` is width x width, with zeros on its diagonal. `jumps` is scratch.
    cdef double norm = 1 + width, error
    cdef double* row
    cdef int at, other
    for at in range(width):
        jumps[at] = 0
        if not isnan(fields[at].value) and fields[at].scorer.usual_roughness:
            error = fields[at].scorer.scores[JUMP] / fields[at].scorer.usual_roughness
            jumps[at] = clip(error, -MAX_STANDARD_JUMP, MAX_STANDARD_JUMP)
        norm += jumps[at] * jumps[at]
    for at in range(width):
        if not isnan(fields[at].value):
            row, error = weights + at * width, jumps[at]
            for other in range(width):
                error -= row[other] * jumps[other]
            fields[at].scorer.scores[COMBINATION] = error
            if learn:
                for other in range(width):
                    row[other] += LEARNING_RATE * error / norm * jumps[other]
                row[at] = 0


cdef double relative_jump(const Field* field, const Rules* rules, const Reading* reading) noexcept nogil:
    # In multiples of the threshold of its tail.
    cdef double jump = field.scorer.scores[JUMP], threshold = field.tails[JUMP][jump < 0].threshold
    if isnan(field.value) or not threshold or rules.direction * jump < 0:
        return 0
    return fabs(jump) / threshold if fabs(field.value - reading.expected) >= rules.min_deviation else 0


cdef double score_together(const Field* fields, int width, const Rules* rules, const Reading* readings) noexcept nogil:
    # The second largest relative jump.
    cdef double first = 0, second = 0, jump
    cdef int at
    for at in range(width):
        jump = relative_jump(fields + at, rules, readings + at)
        first, second = max(first, jump), max(second, min(first, jump))
    return second
