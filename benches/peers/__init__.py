"""The same jobs as an expert would do them with other tools."""
