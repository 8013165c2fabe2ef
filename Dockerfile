FROM python:3.13-slim

COPY pyproject.toml README.md /src/
COPY graphcf /src/graphcf
RUN pip install --no-cache-dir "/src[serve,postgres,excel,fast]" \
    && rm -r /src \
    && useradd --create-home --uid 1000 graphcf \
    && install -d -o graphcf /data

USER graphcf
WORKDIR /data
EXPOSE 8000
ENTRYPOINT ["graphcf"]
CMD ["--help"]
