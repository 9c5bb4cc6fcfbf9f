"""Usage: variables-polars.py EVENTS_CSV ROSTER_CSV. Prints the best CPU seconds for the 20 variables, reading excluded."""
import sys
import time

import polars as pl

DAY, START = 86400, 1704672000
CUTOFF = START + 77 * DAY
events, roster = pl.read_csv(sys.argv[1]), pl.read_csv(sys.argv[2])
at, value, kind, row, pause = (pl.col(name) for name in ("time", "value", "type", "row", "pause"))


def build():
    students = roster.lazy().with_row_index("row")
    continues = (row == row.shift()).fill_null(False)
    # Polars is fastest with one integer sort key, and with all row-wise work done before grouping.
    ordered = (
        events.lazy().filter(at < CUTOFF).join(students, on="student").drop("student")
        .with_columns(pl.col("type", "resource").cast(pl.Categorical))
        .sort(row.cast(pl.Int64) * 2**32 + at)
        .with_columns(pause=pl.when(continues).then(at.diff()), opensDay=~continues | ((at // DAY).diff() != 0))
        .with_columns(
            isPost=kind == "post", isTalk=kind.is_in(["reply", "message"]), postValue=pl.when(kind == "post").then(value),
            opensSession=(pause > 1800).fill_null(True), shortPause=pl.when(pause <= 1800).then(pause),
            isEarly=at.is_between(START, START + 14 * DAY, closed="left"), week=(at - START) // (7 * DAY) - 5,
        )
    )
    totals = ordered.group_by("row").agg(
        events=pl.len(), posts=pl.sum("isPost"), talk=pl.sum("isTalk"), postShare=pl.mean("isPost"),
        total=value.sum(), postMean=pl.mean("postValue"), top=value.max(), spread=value.std(),
        days=pl.sum("opensDay"), resources=pl.n_unique("resource"),
        first=(at.min() - START) / DAY, idle=(CUTOFF - at.max()) / DAY,
        gapMean=pause.mean() / 3600, gapSd=pause.std() / 3600, gapMedian=pause.median() / 3600, gapMax=pause.max() / 3600,
        sessions=pl.sum("opensSession"), minutes=pl.sum("shortPause") / 60, early=pl.mean("isEarly"), trend=pl.sum("week") / 110,
    )
    return students.join(totals, on="row", how="left", maintain_order="left").collect()


seconds = []
for _ in range(3):
    before = time.process_time()
    build()
    seconds.append(time.process_time() - before)
print(min(seconds))
