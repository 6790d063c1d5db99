FROM python:3.12-slim AS build
WORKDIR /source
RUN python -m venv /opt/studio
COPY . .
# The lock file only pins versions here: none of the development tools is installed.
RUN /opt/studio/bin/pip install --no-cache-dir --constraint requirements/dev.lock ".[builtin,cluster]"

FROM python:3.12-slim
RUN apt-get update && apt-get install -y --no-install-recommends bubblewrap && rm -rf /var/lib/apt/lists/*
RUN useradd --create-home studio && install -d -o studio /data /traces
COPY --from=build /opt/studio /opt/studio
ENV PATH=/opt/studio/bin:$PATH STUDIO_HOME=/data PYTHONUNBUFFERED=1
USER studio
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["ladder-studio"]
CMD ["serve", "--host", "0.0.0.0", "--no-browser"]
