"""The time to compile the cell engine, with exactnn's compiler for steps or with numba's own."""

import json
import sys
import time

import exactnn as xn
from exactnn.runtime import step_compiler
from exactnn.runtime.kernels import Kernel

if json.loads(sys.argv[1]):
    step_compiler.TESTED_ON.clear()
Kernel.mode = "compiled"
net, start = xn.puzzles.star(), time.process_time()
count = xn.count_regions(net)
print(json.dumps({"regions": count, "seconds": time.process_time() - start}))
