"""Screening: find at least 95% of the malignant tumours, with the fewest false alarms.

Recall alone is won by flagging everyone. So recall is a constraint, and precision ranks.
"""

from sklearn.datasets import load_breast_cancer

from fitrank import Benchmark

tumours = load_breast_cancer(as_frame=True)
table = tumours.data.assign(diagnosis=tumours.target_names[tumours.target])

results = Benchmark(
    data=table,
    target="diagnosis",
    positive="malignant",
    preprocessing="auto",
    models=["logistic_regression", "naive_bayes", "knn"],
    evaluation={"primary_metric": "precision", "metrics": ["recall", "specificity"]},
    decision={"threshold": {"recall": 0.95}},
).run()

print(results)
print(results.curve("precision_recall").query("recall >= 0.95").head())
