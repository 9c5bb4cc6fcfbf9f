"""Usage: afm.py LOG.csv. Prints the best CPU seconds of scikit-learn's fastest solver for this work.

With one skill column, that is the fit alone, on a ready design matrix. With several, as in a search, it is
the time per model, recounting opportunities and building the matrix included.
scikit-learn has no bounds and one penalty for all weights, so its model is the nearest that it offers.
"""
import sys
import time

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix
from sklearn.linear_model import LogisticRegression

log = pd.read_csv(sys.argv[1])
student, correct = log.student.to_numpy(), log.correct.to_numpy()
models = [log[name].to_numpy() for name in log if name.startswith("skill")]


def build_design(skill):
    rows, students, skills = len(skill), student.max() + 1, skill.max() + 1
    earlier = pd.Series(skill).groupby(student * skills + skill).cumcount().to_numpy()
    columns = np.column_stack([student, students + skill, students + skills + skill])
    values = np.column_stack([np.ones(rows), np.ones(rows), earlier])
    return csr_matrix((values.ravel(), columns.ravel(), 3 * np.arange(rows + 1)))


def fit(design):
    LogisticRegression(solver="newton-cholesky", fit_intercept=False).fit(design, correct)


def best_seconds(work, repeats):
    seconds = []
    for _ in range(repeats):
        before = time.process_time()
        work()
        seconds.append(time.process_time() - before)
    return min(seconds)


if len(models) == 1:
    ready = build_design(models[0])
    print(best_seconds(lambda: fit(ready), 50))
else:
    print(best_seconds(lambda: [fit(build_design(skill)) for skill in models], 5) / len(models))
