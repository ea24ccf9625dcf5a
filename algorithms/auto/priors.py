"""The hand-set numbers behind the choices that are made for the caller.

Those that shape the features of the cut's fitted model stay beside those features: changing one means
training the model again.
"""

# A table's make-up, such as its templates or groups, is judged on this many records, which bounds the cost.
INSPECTED_RECORDS = 1024

# --- The automatic distance ---

# Numbers whose spreads are within this factor probably share a unit, and are compared in it.
MAX_SPREAD_RATIO = 10
# That spread leaves out one part in this many at each end, so that wild values do not decide.
SPREAD_PARTS = 20
# More numbers than this share one term, which is quicker to search.
MAX_NUMBER_TERMS = 32
# People can take in this many classes. A field with no more values divides the records into broad ones.
FEW_VALUES = 12
# As in Gower's distance, a mismatch there counts as a number's whole range: about three typical distances.
FEW_CATEGORIES_SCALE = 1 / 3
# Nearly all names differ, even between neighbours, so at full weight they would blur every other field.
NAME_WEIGHT = 0.25
# Long texts that are not prose are compared by runs of this many characters, which survive a typo.
LONG_TEXT_GRAM = 3

# --- Log lines ---

# Each inspected text is cut to this length, which bounds the cost.
SAMPLED_CHARACTERS = 1000
# So few texts, each repeated, are a list such as of plans or products, and their numbers tell them apart.
MAX_LISTED = 50
# Shorter texts are codes or names.
MIN_MEAN_WORDS = 2
# Fewer lines may share a template by chance.
MIN_LINES_PER_TEMPLATE = 3
# Addresses and product names have templates too, but with fewer fixed words, and no time of day.
MIN_FIXED_WORDS = 3

# --- Names and categories that would only break up groups ---

# A name is inspected in this many records: enough for a median.
NAME_QUERIES = 128
# They are compared with this many, so that their neighbours are about as near as in the table.
NAME_REFERENCES = 32_768
# Values within this share of the typical distance are alike.
ALIKE_SHARE = 1 / 3
# A field is a category, not a name, if most records are alike in it to this share of the table.
CATEGORY_SHARE = 1 / 200
# Such fields together add this share of the distance between neighbours, so that they only break ties.
NAMES_SHARE = 0.25
# A group has at least the square root of the sample's size over this, so that clumps do not count.
GROUP_ROOT_PARTS = 2
# Groups are clear if they are still apart at this many typical core distances.
CLEAR_GAP = 2
# An effect of this many standard deviations is no chance, even among many tests.
CHANCE_DEVIATIONS = 4

# --- The distance for outliers ---

# A record that has only its constant fields says nothing, so they weigh little. Their scale makes up for it.
CONSTANT_WEIGHT = 0.001
# Their scale is this share of a category's, so that a change in one leads the reasons.
CONSTANT_LEAD = 0.75
# The z-scores of fewer records are bounded, unlike those of fresh ones, and would hide a long tail.
MIN_STANDARDIZED = 30

# --- Defaults of the density methods ---

# A record and five neighbours, as in the hdbscan library's default.
DEFAULT_MIN_SAMPLES = 6
# The neighbours of a level-set tree: enough to keep a cluster's graph connected.
DEFAULT_K = 10
# From this many records to a distinct point, duplicates take up so many neighbours that k grows.
MIN_REPEATS_FOR_K = 2
# Where k grows with duplicates, it stays under the number of records over this, so that clusters can still
# part.
RECORDS_PER_K = 8
# Duplicates may hide clusters once this share of the records have a core distance of 0.
DUPLICATED_SHARE = 0.05
# They hide none if the clusters hold this share of the records, which takes empty gaps between them.
HELD_SHARE = 0.95
# Otherwise min_samples covers the duplicates of this many cells of a grid. More cost time.
GRID_CELLS = 24
# It stays under the number of records over this, so that clusters can still part.
RECORDS_PER_GRID_SAMPLE = 60
# An island, which is a cluster smaller than min_samples, has at least this many records.
MIN_ISLAND = 3
# It is this many times farther from the rest than its records are apart.
ISLAND_GAP = 2.5
# Islands count if they hold this share of the records. Chance makes a tenth on a line, and fewer elsewhere.
ISLAND_SHARE = 0.25
# Then min_samples is this quantile of their sizes, so that few are lost.
ISLAND_QUANTILE = 0.1
# DBSCAN's eps is the knee of this many core distances, which bounds the cost.
KNEE_SAMPLE = 2000
# A dense unit of CLIQUE holds this multiple of what chance would put there.
CLIQUE_FACTOR = 2

# --- When vectors get a layout ---

# Fewer distinct points show neither their dimension, nor clusters without the help of their copies.
MIN_POINTS_FOR_SHAPE = 60
# Vectors of this many numbers are probably embeddings.
MIN_LAYOUT_WIDTH = 48
# Density has little contrast in neighbourhoods of more dimensions than this.
MANY_DIMENSIONS = 3.5
# The dimension is measured from each of these neighbours to the next, as the rim of a small group spoils one
# span.
DIMENSION_RANKS = 3, 12, 48
# It is measured at this many points: enough for a majority.
DIMENSION_SAMPLE = 200

# --- The cut of a density tree ---

# A branch matters as its share of the records to this power, so that small clusters are not outvoted.
# Training uses it too.
SHARE_POWER = 0.75
# Each `min_cluster_size` that is tried is this multiple of the last. Finer steps cost time.
SIZE_STEP = 1.3
# The sizes go down to this share of the smallest likely branch, so that it lasts long enough to be chosen.
MIN_SIZE_SHARE = 0.5
# A group is surely a cluster if its gap is this multiple of both its own radii and the mean distance.
REMOTE_GAP = 2
# Records are noise from this probability on: a labelled stray misleads more than a member that is called
# noise.
NOISE_PROBABILITY = 0.4
# A new record may be this many times as remote as the last fitted member before it is noise.
NOISE_MARGIN = 1.5

# --- The cut of a weighted table ---

# Clusters are looked for among at most this many points, which bounds the cost.
MAX_UNWEIGHTED_POINTS = 200_000
# Weights show the density if they agree this well between neighbours. Otherwise they vary by chance.
MAX_WEIGHT_CORRELATION = 0.5
# If at most this many records have copies, and they form no groups, each may be a cluster by itself.
MAX_PILES = 100
# Two cuts are as good if they differ in this share of a typical cluster.
NEGLIGIBLE_MISMATCH = 0.01

# --- Tables of a few repeated records ---

# This many distinct records are separate things, not the cells of a grid.
TOO_FEW_FOR_A_GRID = 6
# If they typically have this many duplicates, each is a cluster.
MIN_DUPLICATES = 5

# --- The number of clusters, and mean shift's bandwidth ---

# A group of fewer records shows no density.
MIN_GROUP = 5
# Every count up to this is tried, as one more cluster matters there.
EVERY_COUNT = 20
# Each further count, and each bandwidth, is this multiple of the last. Finer steps cost time.
SEARCH_STEP = 1.15
# The density cut that guides the choice sees about this many numbers, as it is quick in few dimensions.
DENSITY_COORDINATES = 32_000
# The gap statistic draws this many uniform samples: enough for a standard error.
GAP_REFERENCES = 5
# A linkage tree is cut into at most this many clusters, which bounds the cost.
MAX_LINKAGE_CLUSTERS = 100
# Each bandwidth is tried on at most this many points, which bounds the cost.
TRIAL_CLIMBERS = 500
# The narrowest bandwidth is this share of the gap between neighbours, which neither kernel reaches across.
FIRST_BANDWIDTH_SHARE = 0.25
# At most this many are tried, which spans a factor of 4,000.
MAX_BANDWIDTHS = 60
# For one cluster the bandwidth is this multiple of the last one tried, so that strays join too.
ONE_CLUSTER_MARGIN = 2
# An adaptive bandwidth is measured against this many points, which bounds the cost.
BANDWIDTH_SAMPLE = 1000
# It is at least this share of the median one, so that duplicates do not get 0.
MIN_LOCAL_WIDTH = 0.05
