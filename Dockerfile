FROM python:3.11 AS build
RUN python -m venv /opt/isopleth
COPY . /source
RUN /opt/isopleth/bin/pip install --no-cache-dir --constraint /source/constraints.txt "/source[semantic]"

FROM python:3.11-slim
RUN useradd --create-home --uid 10001 isopleth && install --directory --owner isopleth /data /models
COPY --from=build /opt/isopleth /opt/isopleth
ENV PATH=/opt/isopleth/bin:$PATH ISOPLETH_DATA_DIR=/data HF_HOME=/models
USER 10001
WORKDIR /home/isopleth
EXPOSE 8000
CMD ["isopleth", "serve", "--host", "0.0.0.0"]
