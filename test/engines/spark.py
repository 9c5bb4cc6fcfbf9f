"""Answers requests on standard input with a local Spark, one line of JSON each, until the input ends."""

import datetime
import decimal
import json
import re
import sys

from pyspark.sql import SparkSession, functions

TYPES = {"text": "string", "float8": "double", "timestamptz": "timestamp", "timestamp": "timestamp_ntz"}

spark = (
    SparkSession.builder.master("local[1]")
    .config("spark.driver.host", "127.0.0.1")
    .config("spark.driver.bindAddress", "127.0.0.1")
    .config("spark.ui.enabled", "false")
    # The run is too short for the optimizing compiler to pay.
    .config("spark.driver.extraJavaOptions", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
    .config("spark.ui.showConsoleProgress", "false")
    # On small tables, generating code and replanning take longer than the work.
    .config("spark.sql.codegen.wholeStage", "false")
    .config("spark.sql.adaptive.enabled", "false")
    .config("spark.sql.shuffle.partitions", "2")
    .config("spark.sql.session.timeZone", sys.argv[1])
    .getOrCreate()
)
spark.sparkContext.setLogLevel("OFF")
# A query that is being planned cannot be cancelled, so the caller needs the JVM's process id.
print(spark.sparkContext._gateway.proc.pid, flush=True)


def load(name, types, path):
    cells = spark.read.schema("cells array<string>").json(path).repartition(2).localCheckpoint()
    columns = [
        functions.col("cells")[index].cast(TYPES.get(kind, kind)).alias(column)
        for index, (column, kind) in enumerate(types)
    ]
    cells.select(columns).createOrReplaceTempView("`" + name.replace("`", "``") + "`")


def plain(cell):
    if isinstance(cell, decimal.Decimal):
        return float(cell)
    return cell.astimezone(datetime.timezone.utc).isoformat() if isinstance(cell, datetime.datetime) else str(cell)


def answer(request):
    if "sql" not in request:
        return load(**request)
    result = spark.sql(request["sql"])
    return [dict(zip(result.columns, row)) for row in result.collect()]


for line in sys.stdin:
    try:
        reply = json.dumps({"rows": answer(json.loads(line))}, default=plain, allow_nan=False)
    except Exception as error:
        reply = json.dumps({"error": re.sub(r"\n\tat .*", "", str(error))})
    print(reply, flush=True)
spark.stop()
