"""From imagery to roofs: find each building, read its graph, close the graph into faces."""
