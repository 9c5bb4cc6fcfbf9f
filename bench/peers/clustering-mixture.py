"""Usage: clustering-mixture.py POINTS.csv default|given|restarts. Prints scikit-learn's best CPU seconds."""
import sys
import time
import warnings

import numpy as np
from sklearn.mixture import GaussianMixture

warnings.simplefilter("ignore")
points = np.loadtxt(sys.argv[1], delimiter=",")
settings = {
    "default": {"n_components": 8},
    "given": {
        "n_components": 8,
        "weights_init": np.repeat(0.125, 8),
        "means_init": points[:8],
        "precisions_init": np.stack([np.identity(points.shape[1])] * 8),
        "init_params": "random_from_data",
        "max_iter": 50,
        "tol": 0,
    },
    "restarts": {"n_components": 4, "n_init": 50, "max_iter": 500, "tol": 1e-6},
}[sys.argv[2]]


def seconds():
    start = time.process_time()
    GaussianMixture(random_state=0, **settings).fit(points)
    return time.process_time() - start


print(min(seconds() for _ in range(3)))
