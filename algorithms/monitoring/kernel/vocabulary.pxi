# The values that a text field has had, and the chance of a new one, after Good and Turing.

cdef enum:
    # A field with more values than this starts again, and so is never sure that a new one is rare.
    MAX_WORDS = 512
    # This many values that were outliers are not counted among the rare ones, so that they hide no other.
    EXCUSED_WORDS = 3
    COMMON = 255


cdef struct Vocabulary:
    int64_t count
    int size
    int excused
    uint32_t hashes[MAX_WORDS]
    uint8_t counts[MAX_WORDS]
    # The values that were outliers in the open episode stay so until it ends.
    uint8_t is_strange[MAX_WORDS]
    double strangeness  # their evidence
    int64_t sightings
    double first_at  # as the key's age
    double last_at


cdef double learn_word(Vocabulary* words, uint32_t word, double wanted, const Clock* clock) noexcept nogil:
    # Gives the evidence. Values seen once tell how often a new one comes; each further sighting halves that.
    cdef double rare = 0, found
    cdef int at
    words.count += 1
    for at in range(words.size):
        if words.hashes[at] == word:
            words.counts[at] += words.counts[at] < COMMON
            return _sight_strange(words, clock) if words.is_strange[at] else 0
    for at in range(words.size):
        rare += ldexp(1, 1 - words.counts[at])
    # With no rare values at all, a hundred records or so are still needed to call the list complete.
    found = max(0.0, -log(rare / words.count + (4.0 / words.count) ** 4))
    if words.size == MAX_WORDS:
        words.size = words.count = 0
    words.hashes[words.size], words.counts[words.size], words.is_strange[words.size] = word, 1, found >= wanted
    if found >= wanted and words.excused < EXCUSED_WORDS:
        words.counts[words.size], words.excused = COMMON, words.excused + 1
    words.size += 1
    if found >= wanted:
        words.strangeness = max(words.strangeness, found)
        _sight_strange(words, clock)
    return found


cdef double _sight_strange(Vocabulary* words, const Clock* clock) noexcept nogil:
    if not words.sightings:
        words.first_at = clock.age
    words.last_at, words.sightings = clock.age, words.sightings + 1
    return words.strangeness


cdef double longest_lull(const Vocabulary* words, const Clock* clock) noexcept nogil:
    # A new value may be in only a share of the records, here by Laplace's rule. It has gone once so long an
    # absence would be no chance.
    if words.sightings < 2 or not clock.step:
        return 0
    cdef double records = max((words.last_at - words.first_at) / clock.step, words.sightings - 1.0)
    return clock.step * RECOVERY_EVIDENCE / -log(1 - words.sightings / (records + 2))


cdef void accept_words(Vocabulary* words) noexcept nogil:
    if words.sightings:
        memset(words.is_strange, 0, MAX_WORDS)
        words.strangeness = words.sightings = 0
