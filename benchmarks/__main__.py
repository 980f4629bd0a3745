import platform
import sys
from importlib import import_module

NAMES = (
    *("serving", "throughput", "record", "footprint", "fairness", "soak", "steps", "scale", "growth", "hostile"),
    *("tasks", "evaluation", "record_model", "cost", "gate", "horizon", "words"),
    *("mail", "office", "wording", "skills", "repo", "bridge", "calendar_gym"),
)

if unknown := set(sys.argv[1:]) - set(NAMES):
    sys.exit(f"There is no benchmark {min(unknown)}. Choose from: {' '.join(NAMES)}")
print(f"Python {platform.python_version()} on {platform.machine()}")
for name in sys.argv[1:] or NAMES:
    module = import_module(f"benchmarks.{name}")
    print(f"\n{name}: {module.__doc__}")
    for label, figure in module.run():
        print(f"  {label:<58} {figure}", flush=True)
