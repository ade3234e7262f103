version: v2
lint:
  use:
    - STANDARD
    - COMMENT_ENUM
    - COMMENT_ENUM_VALUE
    - COMMENT_FIELD
    - COMMENT_MESSAGE
    - COMMENT_RPC
    - COMMENT_SERVICE
  # SeaweedMQ chose these names.
  ignore:
    - messaging_pb
    - schema_pb
breaking:
  use:
    - FILE
  # Only Weir's own processes speak these.
  ignore:
    - weir/relay
