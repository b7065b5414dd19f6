dbs:
  - path: ${DATABASE}
    replica:
      # Such as s3://bucket/evidenced, or file:///mnt/other-disk/evidenced.
      url: ${REPLICA}
      sync-interval: 1s
