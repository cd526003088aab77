"""One of Flower's own aggregation functions as an aggregator, and as a remedy."""

from flwr.server.strategy.aggregate import aggregate_krum

import stratfed


def krum(reports, weights):
    """The report nearest to its neighbours, if a fifth of the homes may be lying.

    From reports (homes, rows, slots) and weights (homes,) to the model (rows, slots).
    """
    # Flower takes each client's list of arrays with its number of examples, which Krum ignores.
    results = [([report], 1) for report in reports]
    (model,) = aggregate_krum(results, num_malicious=len(reports) // 5, to_keep=0)
    return model


KRUM = stratfed.Remedy("krum", {"centre.aggregator": krum}, "Four homes in five are honest.")
