# A judged record as it is stored. `rows.py` describes the same bytes to numpy.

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
    BY_RHYTHM  # only in verdicts that an earlier release stored
    BY_COMBINATION
    BY_DISTANCE
    BY_SPREAD
    BY_STUCK
    BY_TOGETHER
    BY_PEERS

# Where a key stands after a record. RECOVERED and NEW_NORMAL mark the record that ends an episode.
cdef enum:
    CALM
    PENDING  # an episode that has not lasted `min_duration` yet
    ALERTING
    RECOVERING  # it has alerted, and this record gave no more evidence
    RECOVERED
    NEW_NORMAL
    UNSTATED  # only in verdicts that an earlier release stored


cdef packed struct Head:
    int64_t time
    double neg_log_p
    float compared
    int32_t episode  # the latest to have begun
    uint32_t unseen  # a bit for each text field whose value is a reason
    uint8_t status
    uint8_t alert
    uint8_t cause
    uint8_t phase


cdef packed struct Reading:
    double value
    double expected
    double lower
    double upper
    float effect  # what the cause measured
    uint8_t cause


# In a monitor with counters, the readings are followed by each field as it was sent.
cdef packed struct Sent:
    double value
