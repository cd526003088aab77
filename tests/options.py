"""Scenario options that every driver must agree on, for three homes and eight slots."""

from pathlib import Path

import numpy as np

PLUGINS = Path(__file__).parents[1] / "docs/examples/plugins.py"
rng = np.random.default_rng(0)
root = rng.normal(size=(8, 8)) / 10
WEIGHTS = rng.uniform(0.5, 2, 8).tolist()
FEW_DRAWS = {"noise__draws": 2}

OPTIONS = {
    "home scope": {"centre__scope": "home"},
    "variance": {"noise__std_kw": [0.3, 0, 0.1], **FEW_DRAWS},
    "diagonal covariance": {"noise__covariance_kw2": WEIGHTS, **FEW_DRAWS},
    "full covariance": {"noise__covariance_kw2": (root @ root.T).tolist(), **FEW_DRAWS},
    "quantised": {"noise__step_kw": 0.25},
    "per representative": {
        "noise__per_representative": True,
        "noise__mean_kw": rng.normal(size=(3, 4, 8)).tolist(),
    },
    "held out": {"data__held_out": 0.3},
    "reclustering": {"centre__aggregator": "recluster"},
    "rounds": {"model__rounds": 3, "noise__std_kw": [0, 0.1, 0], **FEW_DRAWS},
    "charger": {"clients__charger_kw": 0.6},
    "charger, home scope": {"clients__charger_kw": [0.6, 1, 2], "centre__scope": "home"},
    "windows": {"clients__window": ["18:00-07:00", "09:00-17:30", "00:00-24:00"]},
    "alpha": {"centre__alpha": 2},
    "alpha, two tariffs": {"centre__alpha": [1, 2, 0], "clients__price_mix": ["paper", WEIGHTS]},
    "weighted 3-norm": {"centre__norm": 3, "centre__weights": WEIGHTS, "centre__delta": -1},
    "weighted peak": {"centre__weights": WEIGHTS, "centre__delta": 0},
    "whole bill": {"clients__delta": [1, 0, -1]},
    "homes' norms": {"clients__norm": [2, "inf", 1], "clients__delta": 1, "centre__alpha": 0.5},
    "median": {"centre__aggregator": "median"},
    "trimmed mean": {"centre__aggregator": "trimmed-mean", "centre__trim": 0.4},
    "clipping": {"centre__aggregator": "clipping"},
    "calibration": {"centre__calibrate": True, "centre__metering_error": 0.02},
    "calibration, held out": {"centre__calibrate": True, "data__held_out": 0.5},
    "calibration, home scope": {"centre__calibrate": True, "centre__scope": "home"},
    "leave-one-out": {"centre__leave_one_out": True, "centre__scope": "home"},
    "leave-one-out, median": {
        "centre__leave_one_out": True,
        "centre__scope": "home",
        "centre__aggregator": "median",
        "noise__std_kw": 0.1,
        **FEW_DRAWS,
    },
    "blocks": {"model__blocks": 3, "centre__aggregator": "recluster", "centre__calibrate": True},
    "own aggregator": {"centre__aggregator": f"{PLUGINS}:midrange"},
    "own model": {"model__kind": f"{PLUGINS.with_name('pca.py')}:FederatedPCA"},
    "own noise": {"noise__function": f"{PLUGINS}:scaling"},
    "own cost": {"clients__cost": f"{PLUGINS}:demand_charge"},
}
LIES = {"noise__mean_kw": rng.uniform(-1, 1, (3, 8)).tolist()}
