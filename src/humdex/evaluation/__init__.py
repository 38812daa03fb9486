"""How well, and how fast, a method finds the songs of a task."""

from humdex.cache import cache_folder
from humdex.evaluation.corpora import build_task
from humdex.evaluation.metrics import Difference, Estimate, mean_reciprocal_rank, rank_of, top_rate
from humdex.evaluation.running import Evaluation, QueryResult, evaluate, read_queries, run_queries
from humdex.evaluation.tasks import Task

__all__ = [
    "Difference",
    "Estimate",
    "Evaluation",
    "QueryResult",
    "Task",
    "build_task",
    "cache_folder",
    "evaluate",
    "mean_reciprocal_rank",
    "rank_of",
    "read_queries",
    "run_queries",
    "top_rate",
]
