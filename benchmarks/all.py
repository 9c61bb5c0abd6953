"""Run every benchmark of speed and memory that needs only a CPU and the `dev` extra.

python benchmarks/all.py
"""

import subprocess
import sys
from pathlib import Path

SCRIPTS = ("speed.py", "exported.py", "scan_cpu.py", "networks_training.py")

if __name__ == "__main__":
    for script in SCRIPTS:
        print(f"\n{script}", flush=True)
        subprocess.run([sys.executable, Path(__file__).with_name(script)], check=True)
