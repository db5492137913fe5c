# The image of a release, which job.yaml can run too.
# Its context holds the `fluxquake` program and `cache`, which has all that the runs need.
ARG BASE=debian:stable-slim
FROM $BASE
# The OCI client does not start without system certificates, even for plain HTTP.
RUN command -v git && test -s /etc/ssl/certs/ca-certificates.crt || \
    (apt-get update && apt-get install -y --no-install-recommends git ca-certificates && rm -r /var/lib/apt/lists)
COPY fluxquake /usr/local/bin/
COPY --chown=65534:65534 cache /cache
ENV FLUXQUAKE_CACHE=/cache
USER 65534:65534
