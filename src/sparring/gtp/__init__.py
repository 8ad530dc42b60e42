"""The Go Text Protocol (GTP), version 2: being an engine, and controlling one."""
