import subprocess
import sys

import doubler

assert doubler.double([1.0, 2.0]).numpy().tolist() == [2.0, 4.0]
assert "libtcmalloc" in subprocess.check_output(
    [sys.executable, "-c", "print(open('/proc/self/maps').read())"], text=True
)
