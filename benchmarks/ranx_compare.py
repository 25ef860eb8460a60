"""Compare two runs with ranx's randomisation test: ranx_compare.py PEERS_FOLDER A B."""

import importlib
import json
import sys
from pathlib import Path

from ranx import Qrels, Run, compare

sys.path.insert(0, sys.argv[1])
peers = importlib.import_module("peers")
(truth, a), (_, b) = (peers.as_trec(peers.read_with_pandas(Path(path))) for path in sys.argv[2:])
metrics = ["hit_rate@1", "hit_rate@5", "hit_rate@10", "ndcg@10", "mrr@10"]
report = compare(Qrels(truth), [Run(a, name="a"), Run(b, name="b")], metrics, stat_test="fisher")
first = {name: scores["hit_rate@1"] for name, scores in report.results.items()}
print(json.dumps({"acc@1_difference": float(first["b"] - first["a"])}))
