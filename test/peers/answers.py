"""Writes Python's part of answers/. From this folder: python answers.py [topic ...]"""
import json, random, subprocess, sys
from datetime import datetime, timezone
from importlib.metadata import version
import numpy as np, pandas as pd

printed = json.loads(subprocess.check_output(["npx", "tsx", "data.ts"]))
tables = {name: pd.DataFrame(columns) for name, columns in printed["tables"].items()}
course = tables["course"]


def answer(*packages):
    """Runs a function that yields (name, case), and writes the file named after it."""
    def write(cases):
        if sys.argv[1:] and cases.__name__ not in sys.argv[1:]: return
        def brief(case):
            plain = json.dumps(case, default=lambda array: array.tolist(), allow_nan=False)
            return json.dumps(json.loads(plain, parse_float=lambda text: float(f"{float(text):.10g}")), separators=",:")
        peer = ", ".join(f"{name} {version(name)}" for name in packages)
        body = ",\n".join(f'"{name}":{brief(case)}' for name, case in cases())
        with open(f"answers/{cases.__name__}.json", "w") as file: file.write(f'{{"peer":"{peer}","cases":{{\n{body}\n}}}}\n')
    return write


@answer("causal-learn")
def discovery():
    from causallearn.search.ConstraintBased.FCI import fci
    from causallearn.search.ConstraintBased.PC import pc
    from causallearn.search.FCMBased.lingam import DirectLiNGAM
    from causallearn.search.PermutationBased.BOSS import boss
    from causallearn.search.ScoreBased.GES import ges

    def edges(graph, names):
        left, right = {-1: "-", 1: "<", 2: "o"}, {-1: "-", 1: ">", 2: "o"}
        marks = graph.graph
        return [f"{names[i]} {left[marks[i, j]]}-{right[marks[j, i]]} {names[j]}" for i, j in zip(*np.nonzero(np.triu(marks)))]

    for name, table in tables.items():
        names, discrete = list(table), name.startswith("categories")
        if name.startswith(("gaussian", "categories", "confounded")):
            data = (table.apply(lambda column: pd.factorize(column)[0]) if discrete else table).to_numpy()
            test = "gsq" if discrete else "fisherz"
            yield f"fci {name}", edges(fci(data, test, 0.01, show_progress=False)[0], names)
        if name.startswith(("gaussian", "categories")):
            yield f"pc {name}", edges(pc(data, 0.01, test, uc_rule=1, uc_priority=2, show_progress=False).G, names)
            yield f"ges {name}", edges(ges(data, "local_score_BDeu" if discrete else "local_score_BIC")["G"], names)
        if name.startswith("gaussian"):
            random.seed(0)
            yield f"boss {name}", edges(boss(data, parameters={"lambda_value": 2}, verbose=False), names)
        if name.startswith("skewed"):
            model = DirectLiNGAM()
            model.fit(table)
            yield f"directLingam {name}", [f"{names[j]} --> {names[i]}" for i, j in zip(*np.nonzero(model.adjacency_matrix_))]


@answer("statsmodels", "dowhy")
def adjustment():
    import statsmodels.formula.api as smf
    from dowhy import CausalModel
    from statsmodels.treatment.treatment_effects import TreatmentEffect

    covariates = "prior + track + works"
    propensity = smf.logit(f"tutored ~ {covariates}", course).fit(disp=0, tol=1e-13)
    effect = TreatmentEffect(smf.ols(f"exam ~ {covariates}", course), course.tutored.to_numpy(), results_select=propensity)
    for target, group in {"everyone": "all", "treated": 1}.items():
        yield f"weighting {target}", {"estimate": effect.ipw(False, group)[0]}
        yield f"standardization {target}", {"estimate": effect.ra(False, group)[0]}
    yield "doublyRobust everyone", {"estimate": effect.aipw(False)[0]}
    margins = smf.logit(f"passed ~ tutored + {covariates}", course).fit(disp=0, tol=1e-13).get_margeff(dummy=True).summary_frame()
    yield "risk difference", {"estimate": margins.loc["tutored", "dy/dx"], "se": margins.loc["tutored", "Std. Err."]}

    model = CausalModel(course, "tutored", "exam", common_causes=["prior", "hours", "distance"])
    estimand = model.identify_effect(proceed_when_unidentifiable=True)
    found = model.refute_estimate(
        estimand, model.estimate_effect(estimand, "backdoor.linear_regression"), "add_unobserved_common_cause",
        simulation_method="linear-partial-R2", benchmark_common_causes=["hours"], plot_estimate=False,
        effect_fraction_on_treatment=[1, 3], effect_fraction_on_outcome=[1, 3])
    yield "sensitivity", {
        "partialR2": found.stats["r2yt_w"], "robustnessValue": found.stats["robustness_value"],
        "robustnessValueAlpha": found.stats["robustness_value_alpha"],
        "bounds": found.benchmarking_results[["r2tu_w", "r2yu_tw", "bias_adjusted_estimate", "bias_adjusted_se"]].to_numpy()}


@answer("dowhy")
def counterfactuals():
    import networkx as nx
    from dowhy import gcm

    edges = [("prior", "hours"), ("hours", "practice"), ("tutored", "practice"), ("practice", "exam"), ("prior", "exam"), ("hours", "exam")]
    model = gcm.InvertibleStructuralCausalModel(nx.DiGraph(edges))
    for node in model.graph:
        has_parents = model.graph.in_degree(node) > 0
        model.set_causal_mechanism(node, gcm.AdditiveNoiseModel(gcm.ml.create_linear_regressor()) if has_parents else gcm.EmpiricalDistribution())
    data = course[list(model.graph)].astype(float)
    gcm.fit(model, data)
    for name, query in {
        "set a cause": {"set": {"tutored": 1}}, "set a mediator": {"set": {"practice": 4}}, "shift a cause": {"shift": {"prior": 0.5}},
        "shift one and hold another": {"shift": {"hours": 2}, "set": {"practice": 3}},
    }.items():
        changes = {node: lambda _, to=to: to for node, to in query.get("set", {}).items()}
        changes |= {node: lambda value, by=by: value + by for node, by in query.get("shift", {}).items()}
        yield name, {"edges": edges, "query": query, "expected": gcm.counterfactual_samples(model, changes, data.head(4)).to_dict("list")}


@answer("scipy")
def plans():
    from scipy.optimize import Bounds, LinearConstraint, milp

    # The unknowns are shifts of hours and of quizzes. An hour adds 0.5 quizzes, and so 2 points in all.
    for goal in (44, 50, 55.5):
        for weight in (0.7, 2):
            reached, quizzes = LinearConstraint([2, 2], goal - 41), LinearConstraint([0.5, 1], ub=8 - 2)
            plan = milp([1, weight], constraints=[reached, quizzes], integrality=[0, 1], bounds=Bounds(0, [7 - 4, np.inf]))
            yield f"reach {goal}, a quiz costing {weight}", {"goal": goal, "weight": weight, "cost": plan.fun}


@answer("polars")
def variables():
    import polars as pl

    start, cutoff = (datetime(2024, month, day, tzinfo=timezone.utc) for month, day in [(1, 8), (2, 5)])
    time, kind, score = pl.col("time"), pl.col("type"), pl.col("score")
    log = pl.DataFrame(printed["tables"]["events"], strict=False).with_columns(time.str.to_datetime(time_zone="UTC")).filter(time < cutoff).sort("time")
    day, gap = (time - start).dt.total_milliseconds() / 864e5, time.diff().dt.total_milliseconds() / 6e4
    local = time.dt.convert_time_zone("Europe/Athens")
    dates = local.dt.date().unique().sort().cast(pl.Int32)
    for formula, expression in {
        "count()": pl.len(), "count(type == 'post')": (kind == "post").sum(), "share(score > 60)": (score > 60).mean(),
        "sum(score)": score.sum(), "mean(score, type == 'quiz')": score.filter(kind == "quiz").mean(), "sd(score)": score.std(),
        "median(score)": score.median(), "quantile(score, 0.9)": score.quantile(0.9, "linear"), "max(score) - min(score)": score.max() - score.min(),
        "first(score)": score.drop_nulls().first(), "last(score)": score.drop_nulls().last(), "entropy(type)": kind.unique_counts().entropy(2),
        "share(0 <= day() < 14)": day.is_between(0, 14, "left").mean(), "min(daysLeft())": 28 - day.max(),
        "mean(gapMinutes())": gap.mean(), "sessions(30)": (gap > 30).sum() + 1, "distinct(date())": dates.len(),
        "mean(hour())": local.dt.hour().mean(), "share(weekday() >= 6)": (local.dt.weekday() >= 6).mean(),
        "streak()": (dates - pl.int_range(dates.len())).rle().struct.field("len").max(),
        "count(type == 'view' and next(type) == 'quiz')": ((kind == "view") & (kind.shift(-1) == "quiz")).sum(),
        "mean(score - previous(score))": score.diff().mean(),
    }.items():
        yield formula, log.group_by("student").agg(value=expression).sort("student")["value"].to_list()


@answer("hmmlearn")
def bkt():
    from hmmlearn.hmm import CategoricalHMM

    def hmm(prior, learn, guess, slip, forget):
        model = CategoricalHMM(2, n_features=2, init_params="", n_iter=2000, tol=1e-9, implementation="scaling")
        model.startprob_ = np.array([1 - prior, prior])
        model.transmat_ = np.array([[1 - learn, learn], [forget, 1 - forget]])
        model.emissionprob_ = np.array([[1 - guess, guess], [slip, 1 - slip]])
        return model

    for forget in (0, 0.05):
        for skill, log in tables["tracing"].groupby("skill"):
            sequences = log[["correct"]].to_numpy(), log.groupby("student", sort=False).size().to_numpy()
            model = hmm(0.4, 0.1, 0.25, 0.15, forget).fit(*sequences)
            (_, learn), (forgets, _) = model.transmat_
            yield f"fit {skill}, forget {forget}", {"skill": skill, "forget": forget > 0, "logLikelihood": model.score(*sequences), "parameters": {
                "prior": model.startprob_[1], "learn": learn, "guess": model.emissionprob_[0, 1], "slip": model.emissionprob_[1, 0], "forget": forgets}}
        parameters, answers = dict(prior=0.3, learn=0.15, guess=0.2, slip=0.1, forget=forget), [0, 1, 0, 0, 1, 1, 0, 1, 1, 1]
        model, column = hmm(**parameters), lambda values: np.array(values)[:, None]
        score = lambda values: model.score(column(values)) if values else 0
        yield f"trace, forget {forget}", {"parameters": parameters, "answers": answers, "logLikelihood": score(answers),
            "pCorrect": [np.exp(score(answers[:step] + [1]) - score(answers[:step])) for step in range(len(answers))],
            "knownGivenAnswer": [model.predict_proba(column(answers[:step + 1]))[-1, 1] for step in range(len(answers))]}


@answer("scikit-learn")
def learning():
    from sklearn import metrics
    from sklearn.linear_model import LogisticRegression
    from sklearn.mixture import GaussianMixture

    blobs, log = tables["blobs"], tables["practice"]
    points = blobs[["x", "y", "z"]].to_numpy()
    for covariance in ("full", "tied", "diag", "spherical"):
        model = GaussianMixture(3, covariance_type=covariance, n_init=20, tol=1e-12, max_iter=5000, reg_covar=0, random_state=0).fit(points)
        order = np.argsort(-model.weights_)
        yield f"mixture {covariance}", {"logLikelihood": model.score(points) * len(points), "bic": model.bic(points), "aic": model.aic(points),
            "weights": model.weights_[order], "means": model.means_[order], "memberships": model.predict_proba(points[:4])[:, order]}
    yield "silhouette", {"mean": metrics.silhouette_score(points, blobs.guess), "values": metrics.silhouette_samples(points, blobs.guess)[:8]}
    yield "partitions", {name: score(blobs.group, blobs.guess) for name, score in {"ari": metrics.adjusted_rand_score,
        "nmi": metrics.normalized_mutual_info_score, "homogeneity": metrics.homogeneity_score, "completeness": metrics.completeness_score}.items()}
    yield "predictions", {name: score(blobs.correct, blobs.pCorrect) for name, score in {
        "auc": metrics.roc_auc_score, "rmse": metrics.root_mean_squared_error, "logLoss": metrics.log_loss}.items()}

    def ridge(*blocks):
        """Takes (columns, penalty) pairs. Dividing a column by the root of its penalty leaves a unit ridge."""
        x = np.hstack([columns / penalty**0.5 for columns, penalty in blocks])
        model = LogisticRegression(fit_intercept=False, solver="newton-cholesky", tol=1e-12).fit(x, log.correct)
        weights = np.split(model.coef_[0], np.cumsum([columns.shape[1] for columns, _ in blocks]))
        return [weight / penalty**0.5 for weight, (_, penalty) in zip(weights, blocks)], model.predict_proba(x)[:, 1]

    student, skill, item = (pd.get_dummies(log[name]).to_numpy(float) for name in ("student", "skill", "item"))
    history = log.groupby(["student", "skill"]).correct
    successes = (history.cumsum() - log.correct).to_numpy()[:, None]
    failures = history.cumcount().to_numpy()[:, None] - successes
    (intercept, success, failure), predicted = ridge((skill, 0.01), (skill * successes, 0.01), (skill * failures, 0.01))
    yield "pfa", {"intercept": intercept, "success": success, "failure": failure, "predicted": predicted[:12]}
    (ability, easiness, level), _ = ridge((student, 1), (item, 0.25), (np.ones((len(log), 1)), 0.01))
    yield "rasch", {"ability": ability, "difficulty": -easiness - level}
