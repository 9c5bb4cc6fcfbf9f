"""Held-out AUC of scikit-learn's default logistic regression. Usage: held-out-auc.py TABLE.csv, with the columns fold and passed."""
import sys

import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

table = pd.read_csv(sys.argv[1])
features = pd.get_dummies(table.drop(columns=["fold", "passed"]), dtype=float)
model = make_pipeline(SimpleImputer(), StandardScaler(), LogisticRegression(max_iter=1000))
chances = cross_val_predict(model, features, table.passed, cv=PredefinedSplit(table.fold), method="predict_proba")
print(roc_auc_score(table.passed, chances[:, 1]))
