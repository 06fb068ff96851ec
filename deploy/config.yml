# docferry's configuration inside compose.yml.
elasticsearch:
  url: http://elasticsearch:9200
  username: docferry
  password: ${DOCFERRY_PASSWORD}
kibana:
  url: http://kibana:5601
  public_url: http://127.0.0.1:5601
tika:
  url: http://tika:9998
serve:
  host: 0.0.0.0
  token: ${DOCFERRY_TOKEN}
sources:
  documents:
    type: folder
    path: /documents
