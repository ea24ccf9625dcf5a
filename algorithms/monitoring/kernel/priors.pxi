# The detector's hand-set numbers. Those that it shares with Python code are in `monitoring/priors.py`.
# "The noise" is a field's mean absolute error, and "evidence" is -log p.

from isopleth.algorithms.monitoring import priors

cdef int GAP_STEPS = priors.GAP_STEPS
cdef int BRIDGED_RECORDS = priors.BRIDGED_RECORDS
cdef int MIN_VOTES = priors.MIN_VOTES
cdef int MIN_PEER_OUTLIERS = priors.MIN_PEER_OUTLIERS


# --- The false alarm rate ---

# By default a healthy key has one false alarm in this many weeks.
cdef double WEEKS_PER_FALSE_ALARM = 10
# The default rate is no lower, since a tail cannot be extrapolated much further.
cdef double MIN_DEFAULT_RATE = 1e-6
# It is no higher either, or one daily record in 70 would be an outlier.
cdef double MAX_DEFAULT_RATE = 1e-3
# A field's scores overlap. This is the log of how many independent tests they amount to.
cdef double LOG_TESTS_PER_FIELD = 1.5


# --- Time ---

cdef enum:
    # Without times, each record counts as this many seconds.
    UNTIMED_STEP = 60
    # A shorter pause is never a gap, however short the step.
    MIN_GAP_SECONDS = 300
    # A week and a day: only then has every weekday been compared with an earlier day.
    FIRST_WEEK = 8 * 86400


# --- The baseline ---

# The level remembers a day. The trend, the noise and the trust in the seasons remember this many times as long.
cdef double SLOW_MEMORY = 3
# A difference of this many times the noise is real. Smaller ones do not widen the forecast, and one value
# counts for no more than this in a mean.
cdef double DISTINCT = 4
# A difference within this many times the noise is ordinary.
cdef double NEAR = 2.0
# Until the data say otherwise, noise grows as this power of the forecast, as that of counts does.
cdef double PRIOR_NOISE_POWER = 0.5
# The ridge penalty that holds the noise's slope to that prior, in units of the squared noise.
cdef double PRIOR_NOISE_WEIGHT = 10
# The noise at a low forecast is at least this share of the mean noise, so that the band never closes.
cdef double MIN_SHAPE = 0.2
# The values regress on the seasons with some slope. Noise moves it, so within this of 0 or 1 it counts as that.
cdef double TRUST_MARGIN = 0.2
# At the first season, earlier errors keep this share of a memory, as later ones are smaller.
cdef double UNSEASONED_MEMORY = 0.125


# --- Seasons ---

cdef enum:
    # Seasons are resolved to this many seconds. Finer slots would cost memory for every key.
    SLOT_SECONDS = 300
    # The weekly effect is the median of this many weeks: the fewest that outvote one incident.
    WEEKS = 3
    # A monthly effect must have come this many times before its absence is a fault.
    MONTHS = 2
    # A daily job may start this many slots early or late.
    JITTER_SLOTS = 2
    # What goes on for this many days is a lasting change, not an event of each month.
    MAX_MONTHLY_DAYS = 4
    # This many unexplained hours are kept for monthly effects, which bounds a key's memory.
    MAX_MONTHLY_HOURS = 512
    # A weekly effect that is too small to tell from noise in one slot shows in a mean of this many.
    LAST_WEEK_SLOTS = 8

# A monthly effect rests on one or two values, so it is known only to this share of its size.
cdef double MONTHLY_ERROR = 0.15
# A job's height varies, so a forecast this share above an earlier run still counts as that job.
cdef double JOB_MARGIN = 0.5


# --- A key's first week ---

cdef enum:
    # The first day's caution lasts this much longer, while the seasons earn trust.
    TRUST_SECONDS = 3 * 3600
    # Without a zone, the weekend may begin or end this many seconds from UTC's.
    WEEKEND_SLACK = 8 * 3600
    # A healthy daily cycle may change a metric by as much as its whole value in this time.
    RISE_SECONDS = 1800

# A weekend may be as low as this share of a weekday. An outage falls further.
cdef double QUIET_WEEKEND = 0.1


# --- A change of the clocks, where no zone is given ---

cdef enum:
    # This many changes are remembered, which covers the months that seasons look back.
    KEPT_CHANGES = 3
    # The time constant of the sums of misfits, so that only recent errors start a trial.
    EVIDENCE_SECONDS = 6 * 3600
    # A shifted clock is tried for most of a day, so that one late job is not taken for it.
    TRIAL_SECONDS = 20 * 3600

# A shifted clock must save this much misfit, which noise does not.
cdef double MIN_GAIN = 15
# It must also save this share of the real clock's misfit.
cdef double SAVED_SHARE = 0.3
# A squared error of this many variances is noise, and is taken off the misfit.
cdef double NOISE_MISFIT = 2.0
# One value adds at most this much, so that a spike does not decide.
cdef double MAX_MISFIT = 23.0


# --- Scores ---

cdef enum:
    # The recent values are this many, so that their median ignores a burst of half as many.
    MAX_RECENT = 31
    # A jump is measured from the median of this many values, which follows a wandering metric.
    JUMP_RECORDS = 7
    # A step is the mean of this many values: more than a blip, and still quick.
    STEP_RECORDS = 4
    # The memory of the moving average that finds a moderate shift.
    SHIFT_RECORDS = 12
    # The memory of the moving average that finds a small shift or a slow leak.
    DRIFT_RECORDS = 48
    # The memory of the mean change between records, which needs more values than a level does.
    ROUGHNESS_RECORDS = 24
    # A run of equal values counts as at least this long, so that a few repeats are never a surprise.
    MIN_RUN = 8

# A mean counts as at most this multiple of a quicker score, so that it ends with the fault.
cdef double MAX_LAG_RATIO = 2
# A move that ends this near the baseline, as a share of its length, is the end of a burst.
cdef double RETURN_SHARE = 0.15
# For the spread, a change counts as at most this many jump thresholds, so that a spike is no spread.
cdef double MAX_CHANGE = 1.5


# --- Which scores are tested ---

cdef enum:
    # A key needs this many records before its tails say anything.
    MIN_RECORDS = 20
    # Before that, a t-test on this many values can show a blatant outlier.
    MIN_EARLY_RECORDS = 4
    # A score that has a memory is tested once its tail has this many blocks.
    MIN_BLOCKS = 8

# However sure the t-test is, a long tail that has not shown yet can reach this many standard deviations.
cdef double BLATANT = 12
# A change of level counts from this share of the forecast, held between 1 and NEAR times the noise.
cdef double MIN_RELATIVE_SHIFT = 0.1
# Steps and rough spells come in clusters, so they have fewer independent peaks. They count this much less.
cdef double CLUSTER_MARGIN = 1.3
# A field rests at one value, as an error count does, if this share of its values repeat.
cdef double RESTING_REPEATS = 0.5
# One unit of a count is no surprise, unless the field repeats itself more often than this.
cdef double MOSTLY_REPEATS = 0.9
# So a count must be off by this many units: two, less rounding.
cdef double MIN_UNITS = 1.9
# An ordinary first change of a constant field is one part in this many of its value.
cdef double CONSTANT_PRECISION = 1000
# An outlier's reason is `season` if the season's part of the forecast is this share of the error.
cdef double SEASON_SHARE = 0.5


# --- Tails ---

cdef enum:
    # The records in a block, for a score that has next to no memory.
    QUICK_BLOCK = 16
    # The block of a moving average is this many times its memory, so that peaks are nearly independent.
    BLOCK_MEMORIES = 2
    # Blocks start as single records, and grow by one for this many, so that a young key has peaks.
    RECORDS_PER_GROWTH = 24
    # In an episode, blocks are this many times as long, so that one incident leaves few peaks.
    EPISODE_STRETCH = 4
    # It also waits for at most one part in this many of the key's history, so that a young key learns.
    EXCURSION_PARTS = 8
    # The threshold is at most the peak of this rank, so that two incidents hide no third.
    MIN_RANK = 3
    # It is at least the peak of this rank, which is enough peaks for a shape.
    MAX_RANK = 30
    # This many peaks are kept, so that some are in reserve when others expire.
    MAX_PEAKS = 40
    # From this many records on, the highest peak bounds the tail, and fields are compared.
    MATURE_RECORDS = 300

# This share of the blocks are above the threshold.
cdef double TAIL_SHARE = 0.03
# The tails of single values start lower, where fewer of their peaks are incidents.
cdef double VALUE_TAIL_SHARE = 0.06
# Peaks beyond this multiple of the threshold are incidents, and say nothing about the shape.
cdef double INCIDENT_RATIO = 2.5
# A peak is kept as at most this multiple, so that grave incidents raise the threshold only in steps.
cdef double MAX_PEAK_RATIO = 10
# The prior of the Pareto shape, and its least value: most metrics have a light tail.
cdef double LIGHT_SHAPE = 0.1
# The pseudo-count of that prior, in peaks. Small incidents among the peaks make their tail look too heavy.
cdef double PRIOR_PEAKS = 10
# This over the number of blocks is added to the shape, so that a young key is cautious.
cdef double MARGIN_BLOCKS = 6
# Beyond the highest peak, p falls at least as this power of the score, since metrics have ceilings.
cdef double END_POWER = 8
# The time constant with which a threshold sinks once its peaks have expired.
cdef double SINKING_RECORDS = 2000
# Where no tail has been fitted, p falls as this power of the score, which is cautious.
cdef double UNFITTED_POWER = 2.0
# A score that has always been 0 may be meant to be. Its first exception gets this much more evidence.
cdef double FIRST_EXCEPTION = 2.0


# --- Several fields ---

# The step size of the normalised least mean squares that predict each field from the others.
cdef double LEARNING_RATE = 0.1
# A jump counts there as at most this many usual changes, so that one spike does not upset the weights.
cdef double MAX_STANDARD_JUMP = 10
# Beyond this many fields, some are bound to fit the model badly.
cdef double FEW_FIELDS = 4
# The largest jump of a record, in thresholds, is seldom above this if all its fields fit well.
cdef double TAME_JUMP = 1.5
# Where it often is, one field alone needs this much more evidence for each log unit of the excess.
cdef double CAUTION = 40


# --- Episodes ---

cdef enum:
    # A fault that would not show, as during a noisy job, is taken to go on for this long at most.
    MAX_HIDDEN_SECONDS = 3600
    # An episode ends after this many healthy records at the least, however long the step.
    MIN_RECOVERY_RECORDS = 2

# A shift or a wider spread goes on while it has this share of the evidence that it took.
cdef double HOLD = 0.5
# The log-likelihood ratio at which a shift, or a new text value, is taken to be over.
cdef double RECOVERY_EVIDENCE = 16
# In that test a fault's size is known only to one part in this many, so that one healthy value does not end it.
cdef double FAULT_PRECISION = 10
# A fault goes on while the value stays this near the recent ones, as a share of its error.
cdef double UNMOVED_SHARE = 0.25
# A fault would not show if it left less than this share of its residual.
cdef double HIDDEN_SHARE = 0.5
# It must also leave less than this many usual peaks.
cdef double HIDDEN_PEAKS = 2.0


# --- Lasting changes ---

cdef enum:
    # A change is the new normal once it has lasted through a whole daily cycle.
    ACCEPTANCE_SECONDS = 86400
    # It must also have lasted this many steps, which at a daily step is a week.
    MIN_ACCEPTANCE_STEPS = 7
    # For this long from the start of a change, the old normal may come back without an alert.
    REVERSIBLE_SECONDS = 4 * 86400

# A change that comes and goes must be present for this many times as long.
cdef double INTERMITTENT_FACTOR = 2.0
# The mean of all moves counts as at most this multiple of the latest, so that a wild start does not.
cdef double MAX_MEAN_MOVE = 1.5


# --- Counters and texts ---

cdef enum:
    # A key's first records, this many, tell whether a field is a counter.
    COUNTER_TRIAL = 12
    # A counter may fall this often among them, as by a restart.
    MAX_TRIAL_FALLS = 1
    # This many totals are kept: enough to find the one before a record that is a little late.
    KEPT_TOTALS = 8
    # A text field with more values than this starts again, and so is never sure that a new one is rare.
    MAX_WORDS = 512
    # This many values that were outliers are not counted among the rare ones, so that they hide no other.
    EXCUSED_WORDS = 3

# With no rare values, the chance of a new one is this over the number of records, to a power.
cdef double COMPLETE_RECORDS = 4.0
# That power. With it, a hundred records or so are needed before a new value alerts.
cdef double COMPLETE_POWER = 4.0
