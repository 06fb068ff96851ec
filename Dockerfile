FROM python:3.12.7-slim-bookworm

RUN apt-get update \
    && apt-get install --yes --no-install-recommends antiword cabextract libarchive-tools libimage-exiftool-perl \
        libmwaw-tools libstaroffice-tools libwpd-tools libwps-tools \
    && rm -r /var/lib/apt/lists

# The heif extra opens HEIC pictures, and brings GPL libraries. To leave it out, pass the others with --build-arg.
ARG EXTRAS=heif,mcp,microsoft,s3,semantic,smb,workers
COPY . /source
RUN pip install --no-cache-dir "/source[$EXTRAS]" \
    && rm -r /source \
    && useradd --uid 10001 --create-home docferry

# The cluster holds all state, so the image needs no volume, and no Java.
ENV DOCFERRY_LOCAL_SERVICES=off
USER 10001
WORKDIR /etc/docferry
EXPOSE 8700
ENTRYPOINT ["docferry"]
CMD ["serve"]
