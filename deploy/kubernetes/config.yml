apiVersion: v1
kind: ConfigMap
metadata:
  name: docferry
data:
  # Each key of the secret `docferry` is a file beside this one.
  config.yml: |
    elasticsearch:
      url: https://elasticsearch:9200
      username: docferry
      password: ${file:elasticsearch-password}
    tika:
      url: http://docferry-tika:9998
    serve:
      host: 0.0.0.0
      # All copies need the same two secrets, or each would refuse the others' sessions.
      token: ${file:operator-token}
      session_secret: ${file:session-secret}
    sources:
      wiki:
        type: custom
        token: ${file:wiki-token}
        readers: ["domain:example.com"]
