# Makes src/gen/ from protos/. Run `clients/check.sh generate`.
version: v2
clean: true
inputs:
  - directory: ../../protos
plugins:
  - local: node_modules/.bin/protoc-gen-es
    out: src/gen
    opt: [target=ts, import_extension=js]
