# What each field did in each slot of time, as a sorted list, which takes records in any order and at any step.

cdef enum:
    # Old slots are forgotten each time that this many have been added.
    SLOTS_AT_ONCE = 64


cdef packed struct Cell:
    float mean
    uint16_t spread  # how far a value was from the mean at most, as the upper half of a float


cdef packed struct Slot:
    int32_t number  # its cells follow, one for each field


cdef struct Profile:
    char* slots
    Py_ssize_t size
    Py_ssize_t room
    Py_ssize_t stride
    int seconds  # of a slot
    int reach  # slots this many seconds old are not needed
    int max_size


# The values of the slot that is still open.
cdef struct Summary:
    int count
    double total
    double low
    double high


cdef inline void include_value(Summary* summary, double value) noexcept nogil:
    summary.low = min(summary.low, value) if summary.count else value
    summary.high = max(summary.high, value) if summary.count else value
    summary.total, summary.count = summary.total + value, summary.count + 1


cdef inline Slot* slot_at(const Profile* profile, Py_ssize_t at) noexcept nogil:
    return <Slot*>(profile.slots + at * profile.stride)


cdef inline double spread_of(const Cell* cell) noexcept nogil:
    cdef uint32_t bits = <uint32_t>cell.spread << 16
    cdef float spread = 0
    memcpy(&spread, &bits, 4)
    return spread


cdef inline void close_summary(Summary* summary, Cell* cell) noexcept nogil:
    # The cell has a mean already if records came late.
    cdef uint32_t bits = 0
    cdef float spread
    if summary.count:
        if not isnan(cell.mean):
            include_value(summary, cell.mean)
        cell.mean = summary.total / summary.count
        spread = max(summary.high - cell.mean, cell.mean - summary.low)
        memcpy(&bits, &spread, 4)
        cell.spread = max(cell.spread, <uint16_t>(bits >> 16))
    summary.total = summary.count = 0


cdef inline Py_ssize_t _place(const Profile* profile, int64_t number) noexcept nogil:
    # The place of the first slot that has this number or a later one.
    cdef Py_ssize_t low = 0, size = profile.size, half
    while size > 1:
        half = size // 2
        low += half * (slot_at(profile, low + half - 1).number < number)
        size -= half
    return low + 1 if size and slot_at(profile, low).number < number else low


cdef inline const Cell* cells_near(const Profile* profile, int64_t time, double step) noexcept nogil:
    # The cells of this time's slot, or else of the nearest within half a step. NULL if there is none.
    cdef int64_t number = whole(time, profile.seconds)
    cdef Py_ssize_t at = _place(profile, number)
    if at == profile.size or (at and slot_at(profile, at - 1).number + slot_at(profile, at).number > 2 * number):
        at -= 1
    if at < 0 or llabs(slot_at(profile, at).number - number) * profile.seconds > step / 2:
        return NULL
    return <Cell*>(slot_at(profile, at) + 1)


cdef double highest_around(const Profile* profile, const Cell* cells, int field, int slots) noexcept nogil:
    # A field's highest mean, in the slot of these cells and within so many slots of it.
    cdef Py_ssize_t here = (<char*>cells - profile.slots) // profile.stride, at
    cdef double highest = NAN
    for at in range(max(0, here - slots), min(profile.size, here + slots + 1)):
        if llabs(slot_at(profile, at).number - slot_at(profile, here).number) <= slots:
            highest = fmax(highest, (<Cell*>(slot_at(profile, at) + 1))[field].mean)
    return highest


cdef inline Cell* open_slot(Profile* profile, int64_t number, int width) except NULL nogil:
    cdef Py_ssize_t at = _place(profile, number), field
    if at < profile.size and slot_at(profile, at).number == number:
        return <Cell*>(slot_at(profile, at) + 1)
    # When to forget depends on the size and not the room, so that a restored profile does the same.
    if profile.size % SLOTS_AT_ONCE == 0:
        _forget(profile, number)
        at = _place(profile, number)
    if profile.size == profile.room:
        make_room(profile, max(profile.size + 1, min(max(2 * profile.size, SLOTS_AT_ONCE), profile.max_size)))
    memmove(slot_at(profile, at + 1), slot_at(profile, at), (profile.size - at) * profile.stride)
    profile.size += 1
    slot_at(profile, at).number = number
    cdef Cell* cells = <Cell*>(slot_at(profile, at) + 1)
    for field in range(width):
        cells[field].mean, cells[field].spread = NAN, 0
    return cells


cdef inline void _forget(Profile* profile, int64_t now) noexcept nogil:
    # Age is not measured from the very last slots, nor from any after `now`: a wrong clock may have made them.
    cdef Py_ssize_t old, newest
    if profile.size > SLOTS_AT_ONCE:
        newest = min(now, slot_at(profile, profile.size - SLOTS_AT_ONCE).number)
        old = _place(profile, newest - profile.reach // profile.seconds)
        old = max(old, profile.size + SLOTS_AT_ONCE - profile.max_size)
        profile.size -= old
        memmove(profile.slots, slot_at(profile, old), profile.size * profile.stride)


cdef inline int make_room(Profile* profile, Py_ssize_t room) except -1 nogil:
    cdef void* slots = realloc(profile.slots, max(room, 1) * profile.stride)
    if not slots:
        raise MemoryError
    profile.slots, profile.room = <char*>slots, room
    return 0


cdef bytes profile_bytes(const Profile* profile):
    return profile.slots[:profile.size * profile.stride] if profile.size else b""


cdef int restore_profile(Profile* profile, bytes stored) except -1:
    profile.size = len(stored) // profile.stride
    make_room(profile, profile.size)
    memcpy(profile.slots, <const char*>stored, profile.size * profile.stride)
    return 0
