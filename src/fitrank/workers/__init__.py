"""Running a function somewhere, with a timeout: here, in other processes, or on a cluster."""

lazy from fitrank.workers.child import revision
lazy from fitrank.workers.cluster import ClusterPool
lazy from fitrank.workers.local import LocalPool, ThisProcess, usable_cores
lazy from fitrank.workers.messages import Unsendable
lazy from fitrank.workers.pool import Pool, Setup
lazy from fitrank.workers.process import Lost, is_warm, warm_up
