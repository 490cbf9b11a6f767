"""The fewest deleted rows that an audit finds to break a scaled k-means, on ten real tables.

python benchmarks/deletions.py
"""

from tables import TEN, table_and_pipeline

import advgame

for name in TEN:
    table, pipeline = table_and_pipeline(name)
    found = advgame.audit(pipeline, table, threat="remove")
    print(f"{name}: {found.budget}, by {found.attack}", flush=True)
