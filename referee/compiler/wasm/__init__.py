"""The WebAssembly back end. docs/module.md specifies what it writes."""
