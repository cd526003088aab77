"""From the homes' labels to the feeder's estimated load, by counting the homes with each label.

Days lie side by side in these arrays, so that one instruction handles many of them.
"""

import numpy as np

from stratfed.arrays import Flags, Floats, Ints
from stratfed.compiled import compiled, inner


@inner()
def count_labels(labels: Ints, present: Flags, counts: Ints) -> None:
    """Write counts (clusters, days) of the present homes' labels, from (homes, days)."""
    clusters, days = counts.shape
    for row in range(clusters):
        for day in range(days):
            counts[row, day] = 0
    for home in range(len(labels)):
        for row in range(clusters):
            label = np.int16(row)
            for day in range(days):
                counts[row, day] += (labels[home, day] == label) & present[home, day]


@inner()
def sum_rows(
    model: Floats, shift_kw: Floats, counts: Ints, chosen_days: Ints, base_kw: Floats
) -> None:
    """Write each chosen day's estimate to a row of `base_kw`: its homes' rows, and a shift."""
    clusters, slots = model.shape
    for case in range(len(chosen_days)):
        for slot in range(slots):
            base_kw[case, slot] = shift_kw[slot]
    # Four rows at a time: a pass over the slots costs about as much for four as for one.
    last = clusters - 1  # which stands in for any after it, with a count of zero
    for top in range(0, clusters, 4):
        a, b = model[top], model[min(top + 1, last)]
        c, d = model[min(top + 2, last)], model[min(top + 3, last)]
        for case in range(len(chosen_days)):
            day = np.uint64(chosen_days[case])
            in_a, in_b = _count(counts, top, day), _count(counts, top + 1, day)
            in_c, in_d = _count(counts, top + 2, day), _count(counts, top + 3, day)
            for slot in range(slots):
                first_two_kw = in_a * a[slot] + in_b * b[slot]
                base_kw[case, slot] += first_two_kw + in_c * c[slot] + in_d * d[slot]


@inner(inlined=True)
def _count(counts: Ints, row: int, day: np.uint64) -> float:
    return float(counts[row, day]) if row < len(counts) else 0.0


@compiled()
def totals_by_slot(models: Floats, labels: Ints, present: Flags) -> Floats:
    """(models, slots, days): the total of the rows that each day's labels point to, in kW.

    `models` is (models, clusters, slots), `labels` (models, homes, days), `present` (homes, days).
    """
    model_count, clusters, slots = models.shape
    days = present.shape[1]
    counts = np.empty((clusters, days), np.int16)
    totals = np.zeros((model_count, slots, days))
    for model in range(model_count):
        count_labels(labels[model], present, counts)
        for slot in range(slots):
            for row in range(clusters):
                value = models[model, row, slot]
                for day in range(days):
                    totals[model, slot, day] += value * counts[row, day]
    return totals


@compiled()
def days_with_each_label(labels: Ints, present: Flags, clusters: int) -> Floats:
    """(models, homes, clusters), from labels (models, homes, days). Absent days do not count."""
    model_count, homes, days = labels.shape
    counts = np.empty((model_count, homes, clusters))
    for model in range(model_count):
        for home in range(homes):
            for row in range(clusters):
                label = np.int16(row)
                count = np.int16(0)
                for day in range(days):
                    is_counted = (labels[model, home, day] == label) & present[home, day]
                    count = np.int16(count + is_counted)
                counts[model, home, row] = count
    return counts
