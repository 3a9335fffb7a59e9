"""The time from the start of a count of regions to the message that its kernel is compiled."""

import json
import logging
import os
import sys
import time

import exactnn as xn
from benchmarks import workloads


class Stop(logging.Handler):
    def emit(self, record):
        print(time.perf_counter() - start, flush=True)
        os._exit(0)


shape, seed = json.loads(sys.argv[1])
net, count = xn.Network.from_layers(workloads.floats(shape, seed)), xn.count_regions
logging.getLogger("exactnn").addHandler(Stop())
start = time.perf_counter()
count(net, [(-1, 1)] * shape[0], workers=1)
