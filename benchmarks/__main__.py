"""Every benchmark in turn, or those named: python -m benchmarks search metrics"""

import subprocess
import sys

SPEED = "search families scheduler budgets scaling cluster interfaces metrics reading"
MODEL = "quality text forecasts predicting serving report"
VALIDITY = "validity promises decisions slices comparing monitoring"
ALL = f"{SPEED} {MODEL} {VALIDITY}".split()

if unknown := set(sys.argv[1:]) - set(ALL):
    sys.exit(f"There is no benchmark {unknown.pop()}. Choose from: {', '.join(ALL)}")
failed = []
for name in sys.argv[1:] or ALL:
    print(f"\n# {name}\n", flush=True)
    if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"]).returncode:
        failed.append(name)
sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
