# The values that a text field has had, and the chance of a new one, after Good and Turing.

cdef enum:
    # Counts stop here.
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


cdef double learn_word(Vocabulary* words, uint32_t word, double critical, const Clock* clock) noexcept nogil:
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
    found = max(0.0, -log(rare / words.count + (COMPLETE_RECORDS / words.count) ** COMPLETE_POWER))
    if words.size == MAX_WORDS:
        words.size = words.count = 0
    words.hashes[words.size], words.counts[words.size], words.is_strange[words.size] = word, 1, found >= critical
    if found >= critical and words.excused < EXCUSED_WORDS:
        words.counts[words.size], words.excused = COMMON, words.excused + 1
    words.size += 1
    if found >= critical:
        words.strangeness = max(words.strangeness, found)
        _sight_strange(words, clock)
    return found


cdef double _sight_strange(Vocabulary* words, const Clock* clock) noexcept nogil:
    if not words.sightings:
        words.first_at = clock.age
    words.last_at, words.sightings = clock.age, words.sightings + 1
    return words.strangeness


cdef double longest_lull(const Vocabulary* words, const Clock* clock) noexcept nogil:
    # The seconds for which a new value must be absent to count as gone. It may come in only a share of the
    # records, which Laplace's rule estimates, so shorter absences are chance.
    if words.sightings < 2 or not clock.step:
        return 0
    cdef double records = max((words.last_at - words.first_at) / clock.step, words.sightings - 1.0)
    return clock.step * RECOVERY_EVIDENCE / -log(1 - words.sightings / (records + 2))


cdef void accept_words(Vocabulary* words) noexcept nogil:
    if words.sightings:
        memset(words.is_strange, 0, MAX_WORDS)
        words.strangeness = words.sightings = 0
