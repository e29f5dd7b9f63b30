# What the tests' CSI driver needs, for a node that has no Python.
FROM docker.io/library/debian:12-slim
RUN apt-get update && apt-get install -y --no-install-recommends python3-grpcio python3-protobuf
