# Empty on purpose. Pods wait until it has both keys, which a later apply leaves alone:
#
#   printf '{"stringData": {"id": "%s", "secret": "%s"}}' "$AWS_ACCESS_KEY_ID" "$AWS_SECRET_ACCESS_KEY" |
#     kubectl -n kosumi patch secret s3 --patch-file /dev/stdin
apiVersion: v1
kind: Secret
metadata:
  name: s3
type: Opaque
