#!/bin/sh
# cluster.sh PORT POOLER_PORT: runs PostgreSQL and PgBouncer on loopback, and prints their folder.
# When standard input ends, however the tests do, it stops both and removes the folder.
set -eu

for folder in /usr/lib/postgresql/*/bin /usr/sbin; do PATH=$PATH:$folder; done
home=$(mktemp -d)
server='' pooler=''
stop() {
  [ -z "$pooler" ] || kill -KILL "$pooler"
  [ -z "$server" ] || kill -QUIT "$server"
  wait
  rm -rf "$home"
}
trap 'set +e; stop' EXIT
trap 'exit 2' HUP INT TERM PIPE
cd "$home"

certificate() {
  name=$1 subject=$2
  shift 2
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 \
    -subj "/CN=$subject" -keyout "$name.key" -out "$name.crt" "$@" 2>>log
}
signed() { certificate "$@" -CA root.crt -CAkey root.key -addext basicConstraints=CA:FALSE; }
certificate root 'Test root'
certificate stranger 'Another root'
signed server localhost
signed client badge

initdb --no-sync --username=admin --auth=trust --encoding=UTF8 --locale=C data >>log
cat >data/pg_hba.conf <<END
local     all all                  trust
host      all admin  127.0.0.1/32  trust
hostssl   all badge  127.0.0.1/32  cert
hostnossl all secure 127.0.0.1/32  reject
hostssl   all plain  127.0.0.1/32  reject
host      all all    127.0.0.1/32  scram-sha-256
END
postgres -D data -p "$1" -h 127.0.0.1 -k "$home" -N 200 -F -c shared_buffers=16MB \
  -c autovacuum=off -c dynamic_shared_memory_type=mmap -c ssl=on -c ssl_ca_file="$home/root.crt" \
  -c ssl_cert_file="$home/server.crt" -c ssl_key_file="$home/server.key" >>log 2>&1 &
server=$!

cat >pooler.ini <<END
[databases]
by_session = host=127.0.0.1 port=$1 user=admin dbname=postgres pool_mode=session
by_transaction = host=127.0.0.1 port=$1 user=admin dbname=postgres pool_mode=transaction
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = $2
unix_socket_dir =
auth_type = any
END
pgbouncer pooler.ini >>log 2>&1 &
pooler=$!

until pg_isready -q -h "$home" -p "$1" -U admin && grep -q 'process up' log; do
  kill -0 "$server" "$pooler" || { cat log >&2 && exit 2; }
  sleep 0.1
done
psql -Xq -h "$home" -p "$1" -U admin -d postgres -c "
  CREATE ROLE app LOGIN PASSWORD 'open/sesame'; CREATE ROLE other LOGIN PASSWORD 'open/sesame';
  CREATE ROLE secure LOGIN PASSWORD 'open/sesame'; CREATE ROLE plain LOGIN PASSWORD 'open/sesame';
  CREATE ROLE badge LOGIN"
echo "$home"
cat >/dev/null
