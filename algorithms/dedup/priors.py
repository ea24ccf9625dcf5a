"""The numbers of deduplication that were set by judgement, each with its reason.

Those that a kernel needs when it is compiled stand at the top of its module. So do most that define the
inputs of the fitted network, which cannot change without training it again.
"""

# Finding candidates

# Neighbours of each record, and more from its own source, which show what its non-matches look like.
# The network was trained on lists of these lengths.
NEIGHBOURS, OWN_NEIGHBOURS = 10, 2
# Rows that the searches of a whole table may read, so that a large table's time grows only with its size.
SEARCH_WORK = 40_000_000
# Rows that one search reads. Fewer would not fill a list of neighbours, and more seldom change it.
MIN_BUDGET, MAX_BUDGET = 40, 1000
# Up to this many records, every 4-gram is a key. Larger tables keep a sample, to save time and memory.
ALL_GRAMS_RECORDS = 15_000
# Past this many, no gram is rare enough to be worth its memory.
MAX_GRAM_RECORDS = 200_000
# Records that show which fields' values are common. It is enough to see a value that 1 in 1,000 hold.
LAYOUT_SAMPLE = 5000
# Pairs of fields that are keys together. Each costs an entry in the index for every record.
MAX_JOINED = 8

# Estimation

# Values of a column that its kind is inferred from, which gives shares to within about 3%.
PROFILED = 300
# Records whose neighbours EM counts. More would cost time, and barely change the shares.
MAX_SEEDS = 3000
# A wide table has fewer seeds, to bound the memory of their comparisons, but enough to hold some matches.
SEED_VALUES, MIN_SEEDS = 30_000, 200
# The nearest neighbours of a seed are its likely matches, so their own neighbours are looked up too.
PARTNERS = 2
# Pairs that weigh less than this in a count are skipped, for speed.
MIN_COUNTED_WEIGHT = 1e-4
# From this many records on, time matters more than the last matches, so unlike neighbours are not compared.
MIN_SCREENED = 100_000
# The share of matches that this screening may lose.
SCREENED_MATCHES = 0.003
# Where the sample holds few matches, the screen tends to this likeness, with this pseudo-count.
PRIOR_LIKENESS, PRIOR_MATCHES = 0.3, 20
# The refined prior learned from tables up to this size. It fades out as the estimates gain evidence.
SHORT_TABLE = 300
# It also learned from tables of nothing but long texts. This is the feature `length` at 150 letters.
LONG_TEXT = 0.95

# Scoring and merging

# Under these log-odds on its own, no neighbourhood makes a pair a match, so it is not scored further.
MIN_PLAUSIBLE_LOG_ODDS = -7.0
# Records that are equal in every field match with a probability of at least 0.95.
EQUAL_LOG_ODDS = 3.0
# That holds only if they fill this share of a usual record's fields. Two bare surnames prove nothing.
MIN_FILLED_SHARE = 0.5
# Merge what is more likely than not, which makes the fewest wrong pairs.
DEFAULT_THRESHOLD = 0.5
# Merges that are less likely are left out of the tree, which would otherwise join nearly every record.
MIN_PROBABILITY = 0.05
# A merge that is likelier than this is not worth a person's time.
SURE = 0.95
# An edit that leaves less of a value alike, as from `M` to `F`, is explained as a different value.
MIN_EDIT_SIMILARITY = 0.5
# Fields with less evidence than this, in log-odds, are credited with only a part of what they say together.
MIN_CREDITED_EVIDENCE = 1

# Records that come later

# A neighbour's entity is grouped again from these log-odds on. A lower limit would slow every write.
REGROUP_LOG_ODDS = -5.0
# Entities with one `match_on` key that a look-up tries. `must_agree` can split a key into thousands.
MAX_RULED = 32
# Holders of one `match_on` key that would make a write slow if all were scored again.
MIN_CROWD = 500

# Learning from answers

# Records whose pairs show what answers would change. Scoring more would make each answer slow.
MAX_SURVEYED = 20_000
# Pairs near the threshold that stand for them all, when features are scaled and questions are valued.
SAMPLED_PAIRS = 1000
# Those nearest to even odds are learned from. More would be slow, and add little to a linear correction.
MAX_ANSWERS = 2000
# Standard deviations of the correction's prior. Log-odds are more often shifted than wrongly ranked.
SHIFT_DEVIATION, SLOPE_DEVIATION = 1.5, 0.3
# The share of answers that are taken to be slips, so that no one answer can spoil the correction.
WRONG_ANSWERS = 0.05
# Decimals that are kept of the correction, since the last bits of matrix products depend on the machine.
CORRECTION_DIGITS = 4
# Expectation propagation updates all answers at once, which oscillates unless it takes many short steps.
SWEEPS, DAMPING = 25, 0.4
# A pair's nearness to even odds is taken at log-odds divided by this, since a correction can move it far.
NEARNESS_TEMPERATURE = 2

# Answers that only report mistakes (see `correction.Learner._stand_ins`)

# The prior odds that people chose the pairs themselves. To mistake that for review is the costlier error.
VOLUNTEERED_ODDS = 10
# The least share of review's questions that are askable, against half of the pairs that people choose.
ASKABLE_SHARE = 0.8
# An answer counts as a report in full if the model gave the other answer this probability.
SURPRISING = 0.1
# Right results that someone is taken to have passed over for each mistake reported.
PASSED_OVER = 6
# Pairs that stand in for those, which is enough to cover the usual kinds of match.
STAND_INS = 100
# The answers' imbalance is raised to this power, so that it counts only when nearly all go one way.
IMBALANCE_POWER = 3
# A stand-in that resembles the reported mistakes is likely one too. In each of some rounds, it is weighed
# again by a power of its probability.
REWEIGHINGS, FADING = 4, 4

# Choosing questions

# A page is filled even if all is sure. Past the upper limit, answers should come before more are chosen.
MIN_QUESTIONS, MAX_QUESTIONS = 10, 100
# Valuing questions is quadratic, so it takes only the most doubtful pairs, and those that settle the most.
DOUBTFUL_POOL, WEIGHTY_POOL = 300, 100
# A linear correction is trusted only near the threshold, so a question's worth is this power of its doubt.
FOCUS = 6
# The variance by which answers typically move log-odds. Pairs much further from the threshold will not flip.
MOVE_VARIANCE = 2
# The worth of a pair that is not askable, while the answers are balanced and once they all go one way.
# Only then does it matter that they can be told from reports of mistakes.
UNASKABLE_WORTH, LOPSIDED_WORTH = 0.3, 1e-6
# An answer may well settle the other pairs between its two entities, so their worth is divided by this.
REPEAT_PENALTY = 1000
