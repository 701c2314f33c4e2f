# Makes refereev1/ from protos/. Run `clients/check.sh generate`.
version: v2
clean: true
inputs:
  - directory: ../../protos
managed:
  enabled: true
  override:
    - file_option: go_package
      value: referee/refereev1
plugins:
  - local: [go, tool, protoc-gen-go]
    out: refereev1
    opt: module=referee/refereev1
  - local: [go, tool, protoc-gen-go-grpc]
    out: refereev1
    opt: module=referee/refereev1
