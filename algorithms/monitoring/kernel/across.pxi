# Two scores across the fields of a record, both from their jumps.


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


cdef struct Across:
    Tail together  # of the second largest relative jump of a record
    Tail largest
    double caution  # the evidence that one field needs beyond the usual, on its own


cdef double _relative_jump(const Field* field, const Rules* rules, const Reading* reading) noexcept nogil:
    # In multiples of the threshold of its tail.
    cdef double jump = field.scorer.scores[JUMP], threshold = field.tails[JUMP][jump < 0].threshold
    if isnan(field.value) or not threshold or rules.direction * jump < 0:
        return 0
    return fabs(jump) / threshold if fabs(field.value - reading.expected) >= rules.min_deviation else 0


cdef double test_together(
    Across* across, const Field* fields, int width, const Rules* rules, Reading* readings, double critical
) noexcept nogil:
    # The evidence that two fields jumped at once. Faults spread, and noise mostly does not.
    cdef double first = 0, second = 0, found = 0, jump, narrowness = min(1.0, FEW_FIELDS / width)
    cdef TailSettings settings = TAIL_SETTINGS[JUMP]
    cdef int at
    for at in range(width):
        jump = _relative_jump(fields + at, rules, readings + at)
        first, second = max(first, jump), max(second, min(first, jump))
    if across.together.seen >= MIN_BLOCKS * settings.block and across.together.threshold and second > 1:
        found = evidence(&across.together, second)
    for at in range(width if found >= critical else 0):
        if not readings[at].cause and _relative_jump(fields + at, rules, readings + at) >= second:
            readings[at].cause = BY_TOGETHER
    observe(&across.largest, first, &settings, False, rules.memory)
    # Among many fields, the joint peaks are mostly incidents, and tell little of the healthy tail.
    settings.prior_peaks /= narrowness * narrowness
    observe(&across.together, second, &settings, found >= critical, rules.memory)
    if across.largest.seen >= MIN_BLOCKS * settings.block:
        across.caution = CAUTION * (1 - narrowness) * log(max(1.0, across.largest.threshold / TAME_JUMP))
    return found
