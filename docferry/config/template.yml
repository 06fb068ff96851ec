# docferry's configuration. `docferry check` tests it.
# ${NAME} is read from the environment, and ${file:PATH} from a file. Relative paths start at this file.

# Without this section, a search node is installed and started on this machine.
# elasticsearch:
#   url: https://es.example.com:9200
#   api_key: ${ELASTIC_API_KEY}

# kibana:
#   url: https://kibana.example.com

# Without this section, a Tika server is installed and started on this machine.
# tika:
#   url: http://tika.example.com:9998

sources:
  documents:
    type: folder
    path: ./documents
    # exclude: ["*.tmp", "/archive/"]     # secrets, recycle bins and system files are left out anyway
    # readers: ["domain:example.com"]     # who finds these files, in place of the folder's own permissions

  # After adding this source, sign in with: docferry auth box
  # box:
  #   type: dropbox
  #   app_key: ${DROPBOX_APP_KEY}

  # Name a service account's key, or leave that line out and run: docferry auth drive
  # drive:
  #   type: google_drive
  #   credentials_file: drive.json

  # intranet:
  #   type: web
  #   start_urls: [https://intranet.example.com/]
  #   readers: ["domain:example.com"]

  # The types microsoft_365, smb and s3 each need an extra, and have a guide in the manual.

  # A script fills this source, through Workplace Search's custom source API.
  # wiki:
  #   type: custom
  #   token: ${WIKI_TOKEN}
  #   readers: ["domain:example.com"]

# Lets people sign in to the page of `docferry serve`.
# serve:
#   public_url: https://search.example.com
#   oidc:
#     issuer: https://accounts.google.com
#     client_id: ${OIDC_CLIENT_ID}
#     client_secret: ${OIDC_CLIENT_SECRET}
#     domains: [example.com]

# The groups and Unix ids that each person has, besides their email address.
# identities:
#   someone@example.com: ["group:finance@example.com", "uid:1001", "gid:100"]
