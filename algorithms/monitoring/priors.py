"""The hand-set numbers of monitors and peer checks. The detector's own are in `kernel/priors.pxi`."""

# --- A key's history ---

# The default window is five weeks, so that it holds a monthly event.
DEFAULT_WINDOW_SECONDS = 35 * 86_400
# It holds at least this many records, so that a key with a coarse step shows its tail.
DEFAULT_RECORDS = 4096
# A key's place in time is taken from this many records, so that a few wrong times do not move it.
TIMING_RECORDS = 32
# A pause of more steps than this is a gap in the data, and not a few lost records.
GAP_STEPS = 10
# A chart breaks its line at a shorter pause, so that lost records show.
CHART_GAP_STEPS = 5
# The fewest values whose median outvotes a wrong one: of a key's intervals, of its days, or of its peers.
MIN_VOTES = 3
# An episode ends after this long in health, so that a flapping fault pages once.
RECOVERY_SECONDS = 15 * 60
# A fault that has not alerted yet goes on across this many healthy or missing records.
BRIDGED_RECORDS = 2

# --- Monitors with a distance ---

# Scales and vocabularies come from this many first records of a key, and then stay as they are.
LEARNED_FROM = 16
# A number is up or down from its median over this many records before it.
DIRECTION_RECORDS = 15

# --- The band of a peer check ---

# Without `min_duration`, a series must leave the band this often, so that a blip is no fault.
MIN_PEER_OUTLIERS = 3
# The DBSCAN radius, in standard deviations. The band reaches about twice as far from the median.
RADIUS = 2.3
# A core value is within this many radii of the median, so that a chain of strays does not stretch the band.
MAX_CORE_RADII = 2
# The MAD of n peers is too small by a factor of about (n - this) / n.
MAD_BIAS = 1.4
# The radius grows by this over the number of peers, since a few say little about their spread.
FEW_PEERS_MARGIN = 2.5
# The spread may swell with the load, so it is also taken over about this many neighbouring values.
LOCAL_VALUES = 200
# This quantile of the typical peer's deviations is the size of an ordinary burst.
BURST_QUANTILE = 0.99
# The band covers this multiple of such a burst, so that a bursty metric is not flagged.
BURST_MARGIN = 1.7
# The middle of the range, at which the band is as the numbers above make it.
DEFAULT_SENSITIVITY = 0.5
# A sensitivity of 0 or 1 widens or narrows the band by this factor.
SENSITIVITY_RANGE = 3

# --- Kinds of host in a peer check ---

# A group with a smaller share of the fleet is a few strays, not a kind.
MIN_KIND_SHARE = 0.1
# Kinds are found from this many times, which bounds the cost.
SAMPLED_TIMES = 72
# A series is described by its median in this many stretches of time, so that kinds may differ in shape.
STRETCHES = 6
# HDBSCAN's `min_samples` for those descriptions: its usual default.
KIND_MIN_SAMPLES = 5
# Two groups are apart at a time if their gap is this multiple of their summed spreads.
KIND_GAP = 2
# They are two kinds if apart at this share of the times. Otherwise the smaller has a shared fault.
APART_SHARE = 0.8
# A group with this share of the fleet is too large to be a fault.
LARGE_KIND_SHARE = 1 / 3
# So two such groups need to be apart at only this share of the times.
LARGE_APART_SHARE = 1 / 3
# A minority that lies well outside the others' band at this share of the times is held to that band.
FAR_SHARE = 0.1
