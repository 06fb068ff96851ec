# Elasticsearch, Kibana, Tika and docferry on one machine. docs/kibana.md says how to start it.
name: docferry

services:
  elasticsearch:
    image: elasticsearch:8.19.21
    restart: unless-stopped
    environment:
      discovery.type: single-node
      xpack.security.enabled: "true"
      xpack.security.http.ssl.enabled: "false" # Nothing but this network and the loopback port reaches it.
      ELASTIC_PASSWORD: ${ELASTIC_PASSWORD:?set it in .env}
      ES_JAVA_OPTS: -Xms1g -Xmx1g
    ports: ["127.0.0.1:9200:9200"]
    volumes: ["data:/usr/share/elasticsearch/data"]
    healthcheck:
      test: ["CMD-SHELL", 'curl -fsS -u "elastic:$$ELASTIC_PASSWORD" "localhost:9200/_cluster/health?wait_for_status=yellow"']
      interval: 10s
      retries: 30

  users:
    image: elasticsearch:8.19.21
    depends_on:
      elasticsearch: {condition: service_healthy}
    environment:
      ELASTIC_PASSWORD: ${ELASTIC_PASSWORD:?set it in .env}
      KIBANA_PASSWORD: ${KIBANA_PASSWORD:?set it in .env}
      DOCFERRY_PASSWORD: ${DOCFERRY_PASSWORD:?set it in .env}
    volumes: ["./deploy/create-users.sh:/create-users.sh:ro"]
    entrypoint: ["bash", "/create-users.sh", "http://elasticsearch:9200"]

  kibana:
    image: kibana:8.19.21
    restart: unless-stopped
    depends_on:
      users: {condition: service_completed_successfully}
    environment:
      ELASTICSEARCH_HOSTS: http://elasticsearch:9200
      ELASTICSEARCH_USERNAME: kibana_system
      ELASTICSEARCH_PASSWORD: ${KIBANA_PASSWORD:?set it in .env}
    ports: ["127.0.0.1:5601:5601"]

  tika:
    image: apache/tika:3.3.2.0-full # With Tesseract.
    restart: unless-stopped

  docferry:
    build: .
    restart: unless-stopped
    depends_on:
      users: {condition: service_completed_successfully}
      tika: {condition: service_started}
    environment:
      DOCFERRY_PASSWORD: ${DOCFERRY_PASSWORD:?set it in .env}
      DOCFERRY_TOKEN: ${DOCFERRY_TOKEN:?set it in .env}
    ports: ["127.0.0.1:8700:8700"]
    volumes:
      - ./deploy/config.yml:/etc/docferry/config.yml:ro
      - ${DOCUMENTS:-./docferry/samples}:/documents:ro
    healthcheck:
      test: ["CMD", "python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8700/healthz')"]

volumes:
  data:
