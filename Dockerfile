# docker build --build-arg ACCELERATOR=cpu|cuda|tpu [--build-arg EXTRAS=chess] --tag kosumi:cpu .
# Your own recipes and code go in own/, which becomes /own. Its requirements.txt is installed.
# The base image needs only python3, of version 3.11 as constraints.txt is, with its venv module.
ARG BASE_IMAGE=python:3.11-slim

FROM ${BASE_IMAGE} AS build
ARG ACCELERATOR=cpu
ARG EXTRAS=
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /source
RUN case "$ACCELERATOR" in cpu | cuda | tpu) ;; \
    *) echo "ACCELERATOR is '$ACCELERATOR'. Choose cpu, cuda or tpu." >&2; exit 2 ;; esac

# The dependencies come before the source, so that an edit does not download gigabytes again.
COPY pyproject.toml constraints.txt ./
RUN python3 -c 'import sys, tomllib; \
project = tomllib.load(sys.stdin.buffer)["project"]; \
extra = [each for name in sys.argv[1:] if name not in ("cpu", "") \
for each in project["optional-dependencies"][name]]; \
print(*project["dependencies"], *extra, sep="\n")' "$ACCELERATOR" s3 $EXTRAS \
    <pyproject.toml >requirements.txt \
    && python3 -m venv /opt/kosumi \
    && /opt/kosumi/bin/pip install --constraint constraints.txt --requirement requirements.txt
COPY . .
RUN /opt/kosumi/bin/pip install --no-deps . \
    && mkdir -p own && chmod -R a+rX own \
    && if [ -f own/requirements.txt ]; then \
    /opt/kosumi/bin/pip install --constraint constraints.txt --requirement own/requirements.txt; fi

FROM ${BASE_IMAGE}
# A new named volume takes its owner from the folder that it covers.
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /tmp kosumi \
    && install --directory --owner kosumi --group kosumi /runs
COPY --from=build /opt/kosumi /opt/kosumi
COPY --from=build /source/own /own
# Outside the run, Kosumi writes only under /tmp. GKE mounts the GPU's driver in /usr/local/nvidia.
ENV PATH=/opt/kosumi/bin:/usr/local/bin:/usr/bin:/bin \
    XDG_CACHE_HOME=/tmp/cache \
    LD_LIBRARY_PATH=/usr/local/nvidia/lib64 \
    PYTHONUNBUFFERED=1
# A number, because Kubernetes cannot tell from a name that the user is not root.
USER 10001:10001
WORKDIR /
ENTRYPOINT ["kosumi"]
CMD ["--help"]
