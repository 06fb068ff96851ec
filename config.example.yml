# Copy this to config.yml, and keep the sources that you have. docs/configuration.md explains every setting.
# ${NAME} is read from the environment, and ${file:PATH} from a file. Relative paths start at this file.

# Left out: a search node is installed and started on this machine.
# elasticsearch:
#   url: https://es.example.com:9200
#   api_key: ${ELASTIC_API_KEY}

# Left out: a Tika server is installed and started on this machine.
# tika:
#   url: http://tika.example.com:9998

extraction:
  max_file_size: 100MB
  max_text_size: 2MB
  timeout: 2m

sources:
  handbook:
    type: folder
    path: ./docferry/samples

  # box:
  #   type: dropbox
  #   app_key: ${DROPBOX_APP_KEY}
  #   app_secret: ${DROPBOX_APP_SECRET}
  #   refresh_token: ${DROPBOX_REFRESH_TOKEN}

  # drive:
  #   type: google_drive
  #   credentials_file: drive.json
