# The API's JSON types, for the type checker.
version: v2
inputs:
  - directory: ../proto
plugins:
  - local: protoc-gen-es
    out: generated
    opt: [target=dts, json_types=true, import_extension=js]
