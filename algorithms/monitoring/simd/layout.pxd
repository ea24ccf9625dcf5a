from libc.stdint cimport int32_t, int64_t, uint8_t

# What is measured of each field of a record. All but VALUE are stored beside it.
cdef enum:
    LEVEL  # the mean of the last 16 values, less this one
    JUMP  # the value, less the median of the three before
    ROUGHNESS  # the logarithm of the mean step over the last 32 values
    DAY  # the value, less the nearest seen at this time of day
    DAY_MEAN  # over the last 12 records
    WEEK
    WEEK_MEAN
    NOVELTY  # the value, less the nearest ever seen
    PATTERN  # how far the last 24 values are from the most similar earlier stretch
    VALUE
    SIGNALS

# How far a whole record is from the nearest earlier one: by its fields, and by the caller's distance.
cdef enum:
    TOGETHER
    COMPARED
    WHOLE_SIGNALS

# The codes and structs below are stored; `rows.py` describes the same bytes to numpy.
cdef enum:
    NORMAL
    OUTLIER
    INSUFFICIENT_DATA
    UNSCORED

cdef enum:
    NO_CAUSE
    BY_VALUE
    BY_LEVEL
    BY_SEASON
    BY_RHYTHM
    BY_COMBINATION
    BY_DISTANCE

cdef enum:
    GAUGE
    COUNTER  # its value is a rate, and the row ends with every field as it was sent
    NO_COUNTER  # it was taken for one, but this key's first records fell


cdef struct Head:
    int64_t time
    double neg_log_p
    float signals[WHOLE_SIGNALS]
    int32_t episode  # the latest to have begun
    uint8_t status
    uint8_t alert
    uint8_t cause
    uint8_t run  # records since a gap in time or a sudden outlier, this one included, up to 255


cdef struct Field:
    double value
    double expected
    float signals[VALUE]
    uint8_t cause
    uint8_t kind


cdef inline Field* fields_of(Head* row) noexcept nogil:
    return <Field*>(row + 1)
