"""`gltrace report`: one self-contained HTML page about a trace. Only `replayed` needs a driver."""
