#!/usr/bin/env bash
# Runs the SQL tests on real PostgreSQL and Spark, installing either if it is missing. Both listen on loopback only.
#
# Usage: scripts/test-engines.sh [postgres | spark] [vitest options]
# SPARK_ENV is the conda environment of Spark and Java. Default: ~/.cache/ilp-causal/spark
set -euo pipefail
cd "$(dirname "$0")/.."

engines=(postgres spark)
if [[ ${1:-} == postgres || ${1:-} == spark ]]; then
  engines=("$1")
  shift
fi

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# PostgreSQL refuses to run as root.
as_server() {
  if ((EUID == 0)); then (cd / && runuser -u postgres -- "$@"); else "$@"; fi
}

install_postgres() {
  compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null && return
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends postgresql-common
  # The tests make their own cluster, so the package need not create and start one.
  as_root sed -i 's/^#\? *create_main_cluster.*/create_main_cluster = false/' /etc/postgresql-common/createcluster.conf
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends postgresql
}

stop_postgres() {
  # pg_ctl signals the process id that this cluster's folder records.
  if [[ -f $cluster/data/postmaster.pid ]]; then as_server "$bin/pg_ctl" stop -s -D "$cluster/data" -m immediate; fi
  rm -rf "$cluster"
}

prepare_postgres() {
  install_postgres
  bin=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -1)
  cluster=$(mktemp -d)
  trap stop_postgres EXIT
  PGPASSWORD=$(node -p 'crypto.randomUUID()')
  echo "$PGPASSWORD" >"$cluster/password"
  if ((EUID == 0)); then chown -R postgres "$cluster"; fi
  # A linguistic collation, as most servers have, so that a query which leans on byte order fails.
  as_server "$bin/initdb" -D "$cluster/data" -U postgres -A scram-sha-256 --pwfile "$cluster/password" \
    -E UTF8 --locale C.UTF-8 --locale-provider icu --icu-locale en --no-sync >/dev/null
  ENGINES_POSTGRES_PORT=$(node -e 'const server = net.createServer().listen(0, "127.0.0.1", () => {
    console.log(String(server.address().port));
    server.close();
  })')
  as_server "$bin/pg_ctl" start -s -w -D "$cluster/data" -l "$cluster/log" \
    -o "-c listen_addresses=127.0.0.1 -c port=$ENGINES_POSTGRES_PORT -c unix_socket_directories= -c fsync=off"
  export PGPASSWORD ENGINES_POSTGRES_PORT ENGINES_PSQL=$bin/psql
}

# The tests start Spark as their own child, which ends with them.
prepare_spark() {
  local home=${SPARK_ENV:-${XDG_CACHE_HOME:-$HOME/.cache}/ilp-causal/spark}
  if [[ ! -x $home/bin/spark-submit ]]; then
    if ! command -v micromamba >/dev/null; then
      echo "Installing Spark needs micromamba. Install it, or set SPARK_ENV to an environment with pyspark and Java." >&2
      exit 1
    fi
    micromamba create -q -y -p "$home" --override-channels -c conda-forge pyspark=4.1 openjdk=17
  fi
  export JAVA_HOME=$home/lib/jvm PYSPARK_PYTHON=$home/bin/python SPARK_LOCAL_IP=127.0.0.1
}

for engine in "${engines[@]}"; do "prepare_$engine"; done
npx vitest run --root . --config test/engines/vitest.config.ts "${engines[@]/%/.engine}" "$@"
