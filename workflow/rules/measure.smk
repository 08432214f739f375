# Anonymizes the clips, and measures each domain.


# Extracts the poses of a batch of clips of one domain.
use rule check as poses with:
    benchmark:
        BENCHMARK
    wildcard_constraints:
        stage="poses",
    priority: 2


# Finds the person masks of a batch of videos.
use rule check as detect with:
    benchmark:
        BENCHMARK
    wildcard_constraints:
        stage="detect",
    priority: 2


# Takes the walker's silhouettes from those masks.
use rule check as outline with:
    wildcard_constraints:
        stage="outline",


# Measures the walker's pixels and the background, for the recognizers that see them.
use rule check as look with:
    benchmark:
        BENCHMARK
    wildcard_constraints:
        stage="look",


# Learns what an anonymizer needs, from people who are not tested as unseen.
use rule check as fit with:
    benchmark:
        BENCHMARK
    wildcard_constraints:
        stage="fit",


# Anonymizes a batch of clips with one method.
use rule check as anonymize with:
    benchmark:
        BENCHMARK
    wildcard_constraints:
        stage="anonymize",
    priority: 2


# Finds the small and the tilted people in a batch of originals, for the anonymizers to cover.
use rule check as scan with:
    benchmark:
        BENCHMARK
    wildcard_constraints:
        stage="scan",


# Searches a batch of originals harder, for the people whom the detectors missed.
use rule check as search with:
    benchmark:
        BENCHMARK
    wildcard_constraints:
        stage="search",


# Finds the frames of a batch of anonymized clips that still show the original person.
use rule check as expose with:
    benchmark:
        BENCHMARK
    wildcard_constraints:
        stage="expose",


# Measures one anonymizer's keypoint displacement and frame coverage.
use rule check as pair with:
    wildcard_constraints:
        stage="pair",


# Draws one anonymizer's contact sheet.
use rule check as contact with:
    wildcard_constraints:
        stage="contact",
