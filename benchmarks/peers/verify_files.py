"""Our verdict on two files, its time once the kernels are loaded, and the peak memory."""

import json
import sys
import time

import exactnn as xn
from benchmarks.harness import peak_megabytes
from benchmarks.warming import warm
from exactnn.runtime.kernels import Kernel

network, claim, limit, workers = json.loads(sys.argv[1])
Kernel.mode = "compiled"
warm()
start = time.perf_counter()
found = xn.verify(xn.load(network), xn.load_property(claim), timeout=limit, workers=workers)
figures = {"seconds": round(time.perf_counter() - start, 3), "megabytes": round(peak_megabytes())}
print(json.dumps({"answer": found.result} | figures))
