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
# It is the most central share of them, which even many outliers do not reach. The ellipsoid starts there too.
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
# Its last fit is to this share of the records, so that the outliers stay out.
FITTED_SHARE = 0.8
# It is fitted this many times, as most of the gain is in the first steps.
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

# The model of tails must be trained again after a change in any of these.

# Ranks give the p-value as far as this one. Beyond it they are too noisy.
LAST_RANK = 5
# Beyond this share, a group that lies apart is a part of the data and not a fault in it.
MAX_CLUMP = 0.06
# Records that are also far from each other are no kind of record, so there may be more of them.
MAX_SCATTERED = 0.12
# A value is left out of the tail that judges it if fewer healthy values than this are expected as far out.
MAX_EXPECTED = 0.025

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
