"""Times rapidstats, which has no build for Python 3.15, in the peers' own environment.

python rapidstats_times.py ARRAYS.npz METRIC RESAMPLES CLOCK prints the best seconds and the result.
"""

import json
import sys
import time

import numpy as np
import rapidstats

file, metric, resamples, clock = sys.argv[1:]
truth, output = np.load(file).values()
tools = rapidstats.Bootstrap(int(resamples), seed=0) if int(resamples) else rapidstats.metrics
now, times = getattr(time, clock), []
while len(times) < 2 or (sum(times) < 0.8 and len(times) < 200):
    start = now()
    if metric == "roc_auc":
        result = tools.roc_auc(truth, output)
    else:
        result = tools.confusion_matrix(truth, output).fbeta
    times.append(now() - start)
    if times[0] > 3:  # so long that warming up changes nothing
        break
print(json.dumps([min(times), result[::2] if int(resamples) else result]))
