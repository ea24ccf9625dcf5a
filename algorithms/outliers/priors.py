"""The hand-set numbers of the outlier scores of a table."""

import math

# --- Samples and rates ---

# By default one healthy record in a thousand is flagged.
DEFAULT_RATE = 0.001
# Fewer records than this show no tail, and get no scores.
MIN_RECORDS = 5
# Tails are fitted to a sample of this size, so that a fit costs the same for any larger table.
MAX_CALIBRATED = 8192
# Neighbours are looked up among this many records, so that a score does too.
MAX_REFERENCES = 2048
# The false discovery rate of n records is at least this over n, since they can hardly support a p-value under
# 1 / n ** 2.
SHORT_TABLE_ALLOWANCE = 5

# --- Columns ---

# This many records are enough to tell what kind of column it is.
INSPECTED_RECORDS = 256
# A column's spread leaves out one part in this many at each end, where the outliers are.
SPREAD_PARTS = 10
# A column is not tested if its whole range in the distance is under this share of the usual spread.
NEGLIGIBLE_SHARE = 0.01
# Flags count as numbers if the median record has this many raised. Otherwise one rare flag would be an
# outlier.
MIN_RAISED_FLAGS = 2
# Among this many records, a field with one exception still counts as constant.
MIN_FOR_EXCEPTION = 100
# The prior odds that a field which looks constant can vary. They flag a change after 15 records.
ODDS_OF_VARYING = 0.05

# --- Detectors ---

# A record's gap is its mean distance to this many neighbours, so that a pair of outliers cannot hide each
# other.
NEIGHBOURS = 5
# The core is chosen among this many records, which bounds the cost.
CORE_CANDIDATES = 512
# It is the most central share of them, which even many outliers do not reach.
CORE_SHARE = 0.6
# The distance to the core takes more neighbours than the outliers that may slip into it.
CORE_NEIGHBOURS = 8
# How central a record is comes from its distances to this many others.
LANDMARKS = 256
# They are taken in draws of this size: so few that a draw seldom holds an outlier.
SUBSAMPLE = 4
# Numbers are read together only if this share of the records have them all.
MIN_COMPLETE = 0.7
# The ellipsoid is fitted to at most this many records, which bounds the cost.
MAX_ELLIPSOID_ROWS = 2048
# It takes at most this many numbers, as its cost grows with their square. The kernel has the same bound.
MAX_WHITENED = 128
# It needs this many records for each number, or the covariance is mostly noise.
ROWS_PER_WHITENED = 8
# It is fitted to this share of the records, so that the outliers stay out.
FITTED_SHARE = 0.8
# That share is chosen this many times, as most of the gain is in the first steps.
CONCENTRATION_STEPS = 3
# Directions with less than this share of the mean variance are not magnified further.
RIDGE = 0.01
# The leave-one-out correction takes a record's leverage as at most this, so that it stays finite.
MAX_LEVERAGE = 0.75

# --- Combining the detectors ---

# The gap is noisy, and the sum over numbers ignores how they go together, so each gets this share of a test.
MINOR_SHARE = 0.5
# The share of records with a p-value this small gives the effective number of independent tests.
OVERLAP_P = 0.05
# The pseudo-count of the prior that the detectors are independent.
PRIOR_RECORDS = 300

# --- Tails ---

# The tail is fitted to the largest values: this many times the square root of the sample's size.
TAIL_ROOTS = 4
# In a short sample it takes at most this share, so that the threshold is not among the lowest values.
MAX_TAIL_SHARE = 0.7
# Ranks give the p-value as far as this one. Beyond it they are too noisy.
LAST_RANK = 5
# The curvature of a Gaussian tail is at most this, since its formula fails for a threshold near the median.
MAX_CURVATURE = 0.5
# The shape of the gamma prior of a power law's index, on squared values.
INDEX_SHAPE = 6
# Its rate. The index is then about 2, where Student's t with 3 degrees of freedom has 1.5.
INDEX_RATE = 3.0
# The smallest inverse scale of a power law, in median excesses. It is almost Gaussian in the sample.
MIN_BEND = 0.015
# The largest, which is a power law from the threshold on.
MAX_BEND = 15
# A power law bends a Gaussian tail with this multiple of the curvature, since bending flattens it again.
POWER_LAW_CURVATURE = 2
# Fewer values cannot rule out a power law, which would explain any outlier. So its prior odds shrink with the
# square of the size.
SHORT_SAMPLE = 60
# Where values are negative, a log-normal tail starts this many median excesses below them all.
LOG_NORMAL_SHIFT = 3

# --- Outliers inside the training sample ---

# Beyond this share, a group that lies apart is a part of the data and not a fault in it.
MAX_CLUMP = 0.06
# Records that are also far from each other are no kind of record, so there may be more of them.
MAX_SCATTERED = 0.12
# Values with negatives are measured from below the one that this share exceed, so that one low outlier does
# not matter.
ORIGIN_QUANTILE = 0.9
# The largest k values are held against the value whose rank is this many times k, which is outside their
# group.
ANCHOR_RANKS = 2
# They are apart if a power law expects only a tenth of the values above that one to get as far.
APART_LOG_ODDS = math.log(10)
# That law is fitted from that rank down to this many times k, clear of the values that it tests.
FLOOR_RANKS = 6
# It goes down to this rank at least, so that it rests on several values.
MIN_FLOOR = 12
# It never takes in more than this share, as the lowest values are no part of a tail.
MAX_FLOOR_SHARE = 0.8
# It starts at most this many thirds of the way down, so that some values are left to fit.
MAX_ANCHOR_THIRDS = 2
# This many values need only a share of those log odds, since the tail of the rest then tests them fairly.
LONE_VALUES = 2
# That share of the log odds.
LONE_SHARE = 0.5
# Values stay out if the tail of the rest expects no more than this share of them to be healthy.
MAX_EXPECTED = 0.005
# A group is evidence in itself, so from this size on that share grows in proportion.
GROUP_SIZE = 10
# It grows by this factor at most.
MAX_GROUP_FACTOR = 6

# --- Small groups that the sample misses ---

# A record with a higher score is scored again, against the small groups.
DOUBTFUL_SCORE = 2.0
# A record with a higher score is kept as a neighbour for that. It is about the score that is flagged by
# default.
STRANGE_SCORE = 3.0
# This many members tell whether a cluster is remote: the fewest whose median ignores one.
PROBES = 3
# This many members stand for a remote cluster, which bounds the cost.
MAX_MEMBERS = 256

# --- Reasons ---

# A record has at most this many reasons, which a reader takes in at once.
MAX_REASONS = 3
# A field is named if it adds at least this share of what the leading field adds.
MIN_OF_LEADER = 0.4
# Only records with a p-value over a tenth are shown as what was expected.
USUAL_NEG_LOG_P = math.log(10)
# The nearest is found among this many of them, which bounds the cost.
MAX_EXEMPLARS = 1024
