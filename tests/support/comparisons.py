from segmentation.comparison.results import to_json
from segmentation.comparison.study import compare


def compare_json(corpus, options):
    """The comparison as users' scripts get it, so that a test also holds the JSON's keys."""
    return to_json(compare(corpus, options))
